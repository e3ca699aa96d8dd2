"""Action spaces in which every action is feasible, for policies that know no structure."""

import weakref
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from combgym.checks import reals, whole
from combgym.envs.env import bandit_of
from combgym.envs.wrappers.decoding import best_sets, oracle_scores, sets_at, sets_within
from combgym.envs.wrappers.twins import HasVectorTwin, VectorTwin
from combgym.indices import mask_of
from combgym.oracles import MaskedOracle
from combgym.streams import stream
from combgym.structures.base import ENUMERATION_LIMIT

# Kept apart from the wrappers, whose attributes tell one stored experiment from another.
_oracles: weakref.WeakKeyDictionary[Any, MaskedOracle] = weakref.WeakKeyDictionary()


class VectorScoreActions(VectorTwin):
    """`ScoreActions` for a vector environment."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self.single_action_space = spaces.Box(-1, 1, (self.bandits.problem.n_units,), np.float32)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._rng = stream(None, "ties")

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        result = self.env.reset(seed=seed, options=options)
        if seeds := [each for each in np.ravel(seed) if each is not None]:
            self._rng = stream(seeds[0], "ties")
        return result

    def step(self, actions: Any) -> Any:
        structure = self.bandits.problem.structure
        actions = self.bandits.problem.by_unit("The action", actions, axis=1)
        uniforms = self._rng.random((self.num_envs, structure.n))
        return self.env.step(best_sets(structure, actions, uniforms, _available(self.bandits)))


class VectorDiscreteActions(VectorTwin):
    """`DiscreteActions` for a vector environment."""

    def __init__(self, env: VectorEnv, limit: int = ENUMERATION_LIMIT) -> None:
        super().__init__(env)
        self._sets = self.bandits.problem.structure.enumerate(whole("limit", limit))
        self.single_action_space = spaces.Discrete(len(self._sets))
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def step(self, actions: Any) -> Any:
        n_units = self.bandits.problem.n_units
        return self.env.step(sets_at(self._sets, n_units, actions, self.num_envs))

    def action_masks(self) -> np.ndarray:
        """For each environment, whether the coming round allows each set."""
        return sets_within(self._sets, super().action_masks()[:, 1::2])


class ScoreActions(HasVectorTwin, gymnasium.ActionWrapper, gymnasium.utils.RecordConstructorArgs):
    """The action is a score from -1 to 1 for each unit, and the best available set is played.

    It wraps a single environment, or one from `combgym.make_vec`.
    """

    _twin = VectorScoreActions

    def __init__(self, env: gymnasium.Env) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self)
        gymnasium.ActionWrapper.__init__(self, env)
        self._structure = bandit_of(env).problem.structure
        self.action_space = spaces.Box(-1, 1, (self._structure.n,), np.float32)

    def action(self, action: Any) -> np.ndarray:
        n, action = self._structure.n, bandit_of(self).problem.by_unit("The action", action)
        scores = oracle_scores(self._structure, reals("The action", np.atleast_1d(action), n))
        # Policies clip their scores to the box, so ties are common.
        if (oracle := _oracles.get(self)) is None:
            oracle = _oracles[self] = MaskedOracle(self._structure, self.np_random)
        if oracle.rng is not self.np_random:  # `reset` has replaced it
            oracle.rng = self.np_random
        if (available := _available(self.unwrapped)) is not None:
            oracle.restrict(available)
        return mask_of(oracle.best(scores), n)


class DiscreteActions(
    HasVectorTwin, gymnasium.ActionWrapper, gymnasium.utils.RecordConstructorArgs
):
    """The action is an index into the list of all feasible sets, of which `limit` are allowed.

    It wraps a single environment, or one from `combgym.make_vec`.
    """

    _twin = VectorDiscreteActions

    def __init__(self, env: gymnasium.Env, limit: int = ENUMERATION_LIMIT) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, limit=limit)
        gymnasium.ActionWrapper.__init__(self, env)
        structure = bandit_of(env).problem.structure
        self._sets, self._n_units = structure.enumerate(whole("limit", limit)), structure.n
        self.action_space = spaces.Discrete(len(self._sets))

    def action(self, action: Any) -> np.ndarray:
        index = action[()] if isinstance(action, np.ndarray) else action
        units = self._sets[whole("The action", index, 0, len(self._sets) - 1)]
        return mask_of(units[units >= 0], self._n_units)

    def action_masks(self) -> np.ndarray:
        """For maskable policies: whether the coming round allows each set."""
        return sets_within(self._sets, self.env.get_wrapper_attr("action_masks")()[1::2])


def _available(bandits: Any) -> np.ndarray | None:
    """The units that the coming round allows, in a bare environment, single or vector."""
    if "available" not in bandits.observation_space.spaces:
        return None
    return bandits.action_masks()[..., 1::2].astype(np.int8)
