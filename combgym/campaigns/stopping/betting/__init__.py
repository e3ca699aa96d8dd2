"""The rule "betting": that of version 1 files, and of campaigns too large for the rule "joint".

A campaign that changed its rule would spend δ twice, so these verdicts must stay as they are.
"""

from combgym.campaigns.stopping.betting.ranking import Pairs
from combgym.campaigns.stopping.betting.routing import Box

__all__ = ["Box", "Pairs"]
