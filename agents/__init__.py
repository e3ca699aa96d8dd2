"""Agents for combinatorial semi-bandits. Each is `Agent(env_or_problem, *, seed, **options)`."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agents.base import Agent as Agent
    from agents.exploration.base import IdentificationAgent as IdentificationAgent
    from agents.exploration.bayes_challenger import BayesChallenger as BayesChallenger
    from agents.exploration.clucb import CLUCB as CLUCB
    from agents.exploration.combgame import CombGame as CombGame
    from agents.exploration.csar import CSAR as CSAR
    from agents.exploration.soft_challenger import SoftChallenger as SoftChallenger
    from agents.exploration.uniform import Uniform as Uniform
    from agents.options import inherit_options as inherit_options
    from agents.policy import Policy as Policy
    from agents.regret.base import RegretAgent as RegretAgent
    from agents.regret.bg_cts import BGCTS as BGCTS
    from agents.regret.cts import CTS as CTS
    from agents.regret.cts import CTSGreedy as CTSGreedy
    from agents.regret.cucb import CUCB as CUCB
    from agents.regret.escb import ESCB as ESCB
    from agents.regret.ftpl import FTPL as FTPL
    from agents.regret.hybrid_ftrl import HybridFTRL as HybridFTRL
    from agents.regret.index_policy import index_policy as index_policy
    from agents.regret.kl_cucb import KLCUCB as KLCUCB
    from agents.regret.lin_ts import LinTS as LinTS
    from agents.regret.lin_ucb import LinUCB as LinUCB
    from agents.regret.ols_ucb import OLSUCB as OLSUCB
    from agents.regret.random import Random as Random
    from agents.regret.slate_ts import SlateTS as SlateTS
    from agents.saving.reading import load as load
    from agents.sb3 import SB3 as SB3
    from agents.statistics import ArmStatistics as ArmStatistics
    from combgym.identification.stopping import StoppingRule as StoppingRule

# Each loads on first use, so that one agent does not pay for another's imports.
_HOMES = {
    "BayesChallenger": "agents.exploration.bayes_challenger",
    "Agent": "agents.base",
    "ArmStatistics": "agents.statistics",
    "IdentificationAgent": "agents.exploration.base",
    "RegretAgent": "agents.regret.base",
    "index_policy": "agents.regret.index_policy",
    "inherit_options": "agents.options",
    "BGCTS": "agents.regret.bg_cts",
    "CLUCB": "agents.exploration.clucb",
    "CombGame": "agents.exploration.combgame",
    "CSAR": "agents.exploration.csar",
    "SoftChallenger": "agents.exploration.soft_challenger",
    "StoppingRule": "combgym.identification.stopping",
    "Uniform": "agents.exploration.uniform",
    "CTS": "agents.regret.cts",
    "CTSGreedy": "agents.regret.cts",
    "CUCB": "agents.regret.cucb",
    "ESCB": "agents.regret.escb",
    "KLCUCB": "agents.regret.kl_cucb",
    "LinTS": "agents.regret.lin_ts",
    "LinUCB": "agents.regret.lin_ucb",
    "SlateTS": "agents.regret.slate_ts",
    "OLSUCB": "agents.regret.ols_ucb",
    "HybridFTRL": "agents.regret.hybrid_ftrl",
    "FTPL": "agents.regret.ftpl",
    "Policy": "agents.policy",
    "Random": "agents.regret.random",
    "SB3": "agents.sb3",
    "load": "agents.saving.reading",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'agents' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
