"""Agent files of versions 1 and 2, whose linear models on fixed features had no intercept.

Their Gaussian families state σ, even a default of 1, and keep it. What version 3 adds to the state
is in `optional_fields`.
"""

from typing import Any


def upgrade(document: dict[str, Any]) -> None:
    """Give the agent the options under which it goes on as it would have."""
    arguments, state = document.get("arguments"), document.get("state")
    if not (isinstance(arguments, dict) and isinstance(state, dict)):
        return  # `load` refuses it
    has_options = document.get("built_in", True) or "prior_scale" in arguments
    if has_options and "posterior.factor" in state:
        arguments["intercept"] = False
