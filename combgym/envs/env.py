"""The one environment class."""

import copy
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from combgym.checks import bits, known_options, one_of
from combgym.envs.audit import audit, require_effect
from combgym.envs.availability import chances_of
from combgym.envs.changing_world import ChangingWorld
from combgym.envs.ids import builder
from combgym.envs.seeding import SeededGenerator, stream_of
from combgym.envs.spaces import FeasibleSets, observation_space
from combgym.envs.world import Observation, World
from combgym.instance import Instance
from combgym.outcomes.phases import Phases
from combgym.outcomes.redraw import Redraw, RedrawChoice
from combgym.streams import stream

#: The options that every id takes, beside those of its builder.
WORLD_OPTIONS = ("availability", "redraw", "common_random_numbers")
#: The wrappers that `gymnasium.make` puts on by itself. They only check.
ADDED_BY_MAKE = (OrderEnforcing, PassiveEnvChecker)

_INT8, _BOOL = np.dtype(np.int8), np.dtype(bool)


class BanditEnv(gymnasium.Env[Observation, np.ndarray]):
    """A combinatorial semi-bandit. docs/concepts.md describes its spaces and its info."""

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}  # noqa: RUF012
    action_space: FeasibleSets
    options: dict[str, Any]  # those of the `WORLD_OPTIONS` that were given
    _drawn: Instance  # what `redraw` and `_drift` made of `_instance`
    _world: World

    def __init__(
        self,
        instance: Instance,
        on_infeasible: str = "repair",
        render_mode: str | None = None,
        *,
        availability: Any = None,
        redraw: RedrawChoice | None = None,
        common_random_numbers: bool = False,
    ) -> None:
        if not isinstance(instance, Instance):
            raise ValueError(
                f"Expected an Instance, got {instance!r:.60}. Use Instance(problem, means)."
            )
        self.on_infeasible = one_of("on_infeasible", on_infeasible, ("repair", "raise"))
        if render_mode is not None:
            self.render_mode = one_of("render_mode", render_mode, self.metadata["render_modes"])
        audit(instance)
        if not isinstance(common_random_numbers, bool | np.bool_):
            raise ValueError(
                f"common_random_numbers is {common_random_numbers!r:.40}. Give True or False."
            )
        if redraw is not None:
            redrawn = instance.redrawn(Redraw(redraw, stream(0, "redraw")))  # refuses a bad one now
            require_effect(instance, redrawn)
        self.problem, self._instance = instance.problem, instance
        self._drift: Callable[[Instance], Instance] | None = None  # lent by a Drift wrapper
        given = (availability, redraw, bool(common_random_numbers) or None)
        self.options = {n: v for n, v in zip(WORLD_OPTIONS, given, strict=True) if v is not None}
        self._chances = None if availability is None else chances_of(self.problem, availability)
        self.action_space = FeasibleSets(self.problem.structure)
        self.observation_space = observation_space(self.problem, availability is not None)
        self._seed(None)
        self._make_world(instance)

    @property
    def np_random(self) -> np.random.Generator:
        """The source of all the environment's randomness. Assign to it to supply your own."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise ValueError(f"np_random is {generator!r:.60}. Give np.random.default_rng(seed).")
        self._np_random, self._np_random_seed = generator, -1  # Gymnasium's "unknown"
        self._world.draw_from(generator)

    @property
    def instance(self) -> Instance:
        """This episode's truth. A wrapper may replace it by another of the same problem."""
        if isinstance(
            self._drawn.source, Phases
        ):  # the means under which the last round was played
            return Instance(self.problem, self._world.means)
        return self._drawn

    @instance.setter
    def instance(self, instance: Instance) -> None:
        is_alike = type(instance.source) is type(self._instance.source)
        if instance.problem is not self.problem or not is_alike:
            raise ValueError(
                "The new instance must share the environment's Problem and its kind of outcomes."
            )
        self._instance = self._drawn = instance
        self._world.follow(instance)

    @property
    def regret_against(self) -> str:
        """Whose reward regret counts from, in the words of `Source.regret_against`."""
        if self._chances is not None:
            return "round"
        return "fixed" if self._drawn.is_independent else self._drawn.source.regret_against

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self.begin_episode(seed)
        return self._world.observation(), {}

    def begin_episode(self, seed: int | None = None) -> None:
        """`reset` without the observation."""
        if seed is not None:
            self._seed(seed)
        instance = self._instance
        if (redraw := self.options.get("redraw")) is not None:
            instance = instance.redrawn(Redraw(redraw, stream_of(self.np_random, "redraw")))
        self._make_world(instance)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        world = self._world
        played = world.played
        if type(action) is not np.ndarray or action.shape != played.shape:
            played[:] = action = self.problem.check_action(action)
        elif action.dtype is _INT8 or action.dtype is _BOOL:
            played[:] = action  # `step_mask` looks at the values
        else:
            played[:] = action != 0
            if played.astype(action.dtype).tobytes() != action.tobytes():
                played[:] = bits("The action", action, len(played))
        repaired = not world.step_mask()
        if repaired:
            played[:] = self._repaired(bits("The action", action, len(played)))
            world.step(np.flatnonzero(played))
        self._has_played = True
        return world.observation(), world.earned, False, world.is_over, {"repaired": repaired}

    def why_not(self, action: Any) -> str | None:
        """Why the coming round does not allow a 0/1 action; None if it does."""
        action, available = self.problem.check_action(action), self._world.available
        if available is not None and (missing := self.problem.names(action > available)):
            return (
                f"The action has {missing[0]!r}, which this round does not allow. "
                "Choose within the observation's 'available', as agent.act(obs) does."
            )
        return self.problem.structure.why_not(action)

    def action_masks(self) -> np.ndarray:
        """For maskable policies: for each unit in turn, whether it may be off, and whether on."""
        available, masks = self._world.available, np.ones((self.problem.n_units, 2), bool)
        masks[:, 1] = True if available is None else available
        return masks.ravel()

    def copies(self, count: int) -> list["BanditEnv"]:
        """Unseeded copies. They share their solvers' buffers with each other and with no other."""
        problem, instance = copy.copy(self.problem), copy.copy(self._instance)
        problem.structure, problem.reward = copy.deepcopy((problem.structure, problem.reward))
        instance.problem, copies = problem, [copy.copy(self) for _ in range(count)]
        for env in copies:
            env.problem, env._instance = problem, instance
            env._seed(None)
            env._make_world(instance)
        return copies

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from combgym.envs.rendering import drawing

        draw = drawing.as_text if self.render_mode == "ansi" else drawing.as_image
        return draw(self.problem, World.observation(self._world))

    def _seed(self, seed: int | None) -> None:
        generator, self._np_random_seed = gymnasium.utils.seeding.np_random(seed)
        self._np_random = SeededGenerator(generator.bit_generator, self._np_random_seed)

    def _make_world(self, instance: Instance) -> None:
        instance = self._drift(instance) if self._drift else instance
        is_common = "common_random_numbers" in self.options
        if instance.is_independent and self._chances is None and not is_common:
            self._world = World(instance, self.np_random)
        else:
            self._world = ChangingWorld(instance, self.np_random, self._chances, is_common)
        self._drawn, self._has_played = instance, False

    def _repaired(self, action: np.ndarray) -> np.ndarray:
        """The nearest action that the coming round allows."""
        if self.on_infeasible == "raise":
            raise ValueError(self.why_not(action))
        rng = stream_of(self.np_random, "repairs")
        return self.action_space.nearest(action, rng, self._world.available)


def make_env(
    instance: Instance,
    *,
    on_infeasible: str = "repair",
    render_mode: str | None = None,
    availability: Any = None,
    redraw: RedrawChoice | None = None,
    common_random_numbers: bool = False,
) -> BanditEnv:
    """An environment for an Instance that you built from parts. Every id takes these options too.

    Args:
        on_infeasible: "repair" plays the nearest feasible action; "raise" refuses.
        availability: the chance that a round allows a unit: one number, or one for each.
        redraw: how each `reset` draws new means: "uniform", "shuffle" or `function(rng)`.
        common_random_numbers: make an arm's outcome depend only on the seed and the round.
    """
    return BanditEnv(
        instance,
        on_infeasible,
        render_mode,
        availability=availability,
        redraw=redraw,
        common_random_numbers=common_random_numbers,
    )


def from_id(
    env_id: str, on_infeasible: str = "repair", render_mode: str | None = None, **arguments: Any
) -> BanditEnv:
    """What `gymnasium.make` calls."""
    build = builder(env_id)
    options = {name: arguments.pop(name) for name in WORLD_OPTIONS if name in arguments}
    known_options(env_id, build, arguments, also=WORLD_OPTIONS)
    return BanditEnv(build(**arguments), on_infeasible, render_mode, **options)


from_id.metadata = BanditEnv.metadata  # type: ignore[attr-defined]


def was_reset(env: Any, ended: bool) -> bool:
    """Whether the last `step` only reset the environment, as under Autoreset, and played no round.

    `ended` is whether that step reported the end of an episode.
    """
    return not (ended or bandit_of(env)._has_played)


def bandit_of(env: Any) -> BanditEnv:
    """The BanditEnv under any wrappers."""
    bandit = getattr(env, "unwrapped", None)
    if not isinstance(bandit, BanditEnv):
        raise ValueError(
            f"Expected a combgym environment, got {env!r:.60}. "
            "Use gymnasium.make(id) or combgym.make_env(instance)."
        )
    return bandit


def wrappers_of(env: Any) -> list[gymnasium.Wrapper]:
    """An environment's wrappers, from the outermost in."""
    return [env, *wrappers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def bare_bandit(env: Any, harmless: tuple[type, ...] = ()) -> BanditEnv | None:
    """The BanditEnv, if its only wrappers are `harmless` or the checks of `gymnasium.make`."""
    while type(env) in (*ADDED_BY_MAKE, *harmless):
        env = env.env
    return env if type(env) is BanditEnv else None
