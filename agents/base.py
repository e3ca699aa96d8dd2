"""The contract of an agent: write `choose` and `learn`, and get the rest."""

import contextlib
import os
import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, ClassVar, Self, cast

import numpy as np

from agents import avoiding, live
from agents.adding import add_arms
from agents.failures import Failures
from agents.feedback import FeedbackBuffer
from agents.naming import problem_with_names
from agents.options import given_options
from agents.predicting import predicted_actions
from agents.saving.state import restore
from agents.saving.writing import save
from agents.selectable import Selectable
from combgym.compiled import Part, kernel, required
from combgym.compiled.cache import is_ours
from combgym.compiled.part import Names
from combgym.indices import Indices, mask_of, sort_small
from combgym.oracles import MaskedOracle, Oracle
from combgym.oracles.masked import as_mask
from combgym.problem import PartialObservation, Problem, problem_of
from combgym.streams import stream
from combgym.structures.contract import ActionCheck, is_compiled_by_user

_FIXED_STATE = stream(0, "recommendations").bit_generator.state
_INVALID = -1
_OBSERVATION_KEYS = frozenset({"played", "context", "available"})


class Agent(Part):
    """The base of every built-in agent, and of yours. See docs/writing-an-agent.md.

    A subclass writes `choose` and `learn`, and lists what it learns in `state_fields`. It gets
    `act`, `observe`, `select`, `update`, masks, late feedback and saving. If it is `@compiled` and
    those two are kernels, `simulate` calls them directly, in a loop of machine code.

    Attributes:
        problem: all that the agent may know.
        rng: its random stream.
        masked_oracle: the best set for a score on each unit, within the mask given to `act`.
        selectable: the units that the present call of `select` allows. See `reads_selectable`.
        context: in `choose`, that of the coming round; in `learn`, that of the round played.
        needs_context: set it if you read `context`. A call that lacks one is then refused.
    """

    rng: np.random.Generator
    masked_oracle: MaskedOracle
    context: np.ndarray
    _feedback: FeedbackBuffer
    _failures: Failures
    _check: ActionCheck
    _is_checked: bool  # whether a user's code chooses, so that each action needs `_check`
    _action: np.ndarray  # the last one, as a 0/1 array
    _proposed: np.ndarray  # the first `_n_proposed` are its units, ascending
    _n_proposed: int
    _awaiting: bool  # whether no feedback has come since
    _turn: ClassVar[Any]

    state_fields: ClassVar[Names] = {"rng": "rng", "proposal": "_proposal", "awaiting": "_awaiting"}
    scratch_fields: ClassVar[Names] = (
        *("context", "_action", "_proposed", "_n_proposed", "_oracles"),
        *("_failures", "_avoided"),  # a file holds the failures beside the state
    )
    needs_context = False
    #: The keys of the state that `add_arms` does not keep, such as "rule.rivals".
    restarted_fields: ClassVar[Names] = ()

    def __new__(cls, *args: Any, **options: Any) -> Self:
        self = super().__new__(cls)
        vars(self)["_options"] = given_options(cls, args, options)
        vars(self)["_turn"] = threading.RLock()  # threads that share the agent take turns
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_turn"}

    def __init__(self, env_or_problem: Any, *, seed: int | None = None) -> None:
        cls = type(self)
        for method, written in (("act", "choose"), ("observe", "learn")):
            if all(getattr(cls, name) is getattr(Agent, name) for name in (method, written)):
                raise ValueError(
                    f"{cls.__name__} has no `{written}`. An Agent needs choose(), which returns "
                    "the indices of some units, and learn(units, arms, outcomes)."
                )
        self.problem, self.rng = problem_of(env_or_problem), stream(seed, "agent")
        structure = self.problem.structure
        self.masked_oracle = MaskedOracle(structure, self.rng)
        self.context = np.zeros(self.problem.context_shape or 0)
        self._feedback, self._check = FeedbackBuffer(self.problem), ActionCheck(structure)
        self._action, self._awaiting = np.zeros(structure.n, np.int8), False
        self._proposed, self._n_proposed = np.zeros(structure.n, np.int64), 0
        self.selectable = Selectable(self.problem)
        self._failures = Failures(self.problem, identifies=hasattr(cls, "done"))
        self._avoided = avoiding.Avoided()
        self._failures.is_on &= avoiding.can_avoid(self)
        self._oracles: tuple[MaskedOracle, ...] = ()
        self._is_checked = not is_ours(cls) or is_compiled_by_user(structure)

    # What a subclass writes.

    @required
    def choose(self) -> Indices:
        """The indices of the units to play next, in any order."""
        raise NotImplementedError

    @required
    def learn(self, units: Indices, arms: Indices, outcomes: np.ndarray) -> None:
        """Take in a round: the `units` played and the `arms` observed, both ascending.

        `outcomes[arm]` is the outcome of each of those arms. Read the three, but keep none.
        """
        raise NotImplementedError

    @kernel
    def mark_pending(self, unit: int, change: float) -> None:
        """Optional: note that one more (`change` 1) or one fewer (-1) result of `unit` is late."""

    def reserve(self, rounds: int) -> None:
        """Optional: make room for this many more rounds, since kernels cannot grow an array."""

    def reads_selectable(self) -> bool:
        """Optional: True if the next `choose` keeps to `selectable`, so no oracle needs a mask."""
        return False

    def before_add_arms(self, options: dict[str, Any]) -> None:
        """Optional: change the options of the larger agent, or refuse by raising ValueError."""

    def after_add_arms(self) -> None:
        """Optional: rebuild the `restarted_fields` from the state that was kept."""

    # What a subclass may call.

    def resolve_options(self, **values: Any) -> None:
        """Record what options left at None came to, so that a saved agent keeps those values."""
        options = vars(self)["_options"]
        options |= {name: v for name, v in values.items() if options.get(name, ...) is None}

    @contextlib.contextmanager
    def fixed_ties(self) -> Iterator[None]:
        """Within this block ties always break the same way, and `rng` does not advance.

        It is for recommending, so the oracles also avoid the arms that are `set_aside`.
        """
        with self._turn, contextlib.ExitStack() as masks:
            if (units := self._avoided.unadvised) is not None:
                mask = avoiding.within(self, self.masked_oracle.available, units)
                masks.enter_context(self._only(mask))
            bits = self.rng.bit_generator
            state, bits.state = bits.state, _FIXED_STATE
            try:
                yield
            finally:
                bits.state = state

    # What users call. In a loop in which they alternate, these add nothing to the two kernels.

    def act(self, obs: Any = None, available: Any = None, *, context: Any = None) -> np.ndarray:
        """The next action, as a 0/1 array over the units.

        Args:
            obs: the latest observation, whose `context` and `available` are read if it has them.
            available: a 0/1 array over the units: units with a 0 are left out.
            context: the coming round's, for a loop that has no observation.
        """
        if obs is not None:
            available, context = _shown(obs, available, context, self.problem)
        with self._turn:
            problem = self.problem
            try:
                self.reserve(1)
                if context is not None or self.needs_context:
                    self._see(context, "Call act(obs), or act(context=...).")
                if available is not None:
                    return self._act_within(_mask(self.problem, available))
                if self._avoided.units is not None:
                    return self.problem.action(live.select_within(self, None, None))
                if not self._propose():
                    raise self._refusal(self._check, None)
                return self._action.copy()
            except ValueError:
                self.problem = problem  # a refused call's context names nothing
                raise

    def _act_within(self, mask: np.ndarray) -> np.ndarray:
        """`act` under a mask that has been checked."""
        if self._avoided.left_out and (units := avoiding.last_resort(self, mask)) is not None:
            return mask_of(units, len(mask))
        if self._avoided.units is not None:
            mask = avoiding.within(self, mask, self._avoided.units)
        if self._is_checked or not self._oracles:  # a user's agent may gain an oracle at any time
            self._oracles = self.masked_oracles()
        try:
            for oracle in self._oracles:
                oracle.narrow(mask)
            if not self._propose():
                raise self._refusal(self._check, mask)
        finally:
            for oracle in self._oracles:
                oracle.widen()
        return self._action.copy()

    @contextlib.contextmanager
    def _only(self, available: Any) -> Iterator[None]:
        """Within this block, all the `masked_oracles` avoid the units with a 0."""
        with self._turn, contextlib.ExitStack() as masks:
            for oracle in self.masked_oracles():
                masks.callback(oracle.narrow, oracle.available.copy())  # blocks may be nested
                oracle.narrow(_mask(self.problem, available))
            yield

    def masked_oracles(self) -> tuple[MaskedOracle, ...]:
        """Those that are attributes of the agent, or of an oracle that is."""
        held = [each.masked if isinstance(each, Oracle) else each for each in vars(self).values()]
        return tuple({id(each): each for each in held if isinstance(each, MaskedOracle)}.values())

    def observe(self, observation: Mapping[str, Any]) -> None:
        """Learn from feedback, which may be late, partial, or for an action never proposed."""
        with self._turn:
            self.reserve(1)
            self._feedback.fill(observation)
            problem, is_partial = self.problem, type(observation) is PartialObservation
            if is_partial:
                self._feedback.read_partial(cast(PartialObservation, observation))
            if self.needs_context or "played_context" in observation:
                remedy = (
                    "Keep the observation's 'played_context', or give one to problem.observation."
                )
                self._see(observation.get("played_context"), remedy)
            if answer := self._learn_listed() if is_partial else self._receive():
                if answer == _INVALID:
                    self.problem = problem
                    self._feedback.explain()
                avoiding.follow(self)

    def select(
        self, available: Any = None, exclude: Any = None, *, context: Any = None
    ) -> list[Hashable]:
        """`act` by label: the labels of the next action's units, in the order of the problem's.

        Args:
            available: the labels to choose among, in this call only. By default, all.
            exclude: the labels to leave out, in this call only.
            context: the coming round's.
        """
        with self._turn:
            problem = self.problem
            try:
                if type(self).act is not Agent.act:
                    return live.select_through_act(self, available, exclude, context)
                self.reserve(1)
                if context is not None or self.needs_context:
                    self._see(context, "Call select(context=...).")
                if available is None and exclude is None and self._avoided.units is None:
                    return live.proposed_labels(self, None)
                return live.select_within(self, available, exclude)
            except ValueError:
                self.problem = problem
                raise

    def update(
        self, outcomes: Mapping[Any, float | None], *, played: Any = None, context: Any = None
    ) -> None:
        """`observe` by label: learn from `{arm label: outcome}`. None or NaN is no outcome.

        That is a failure if the agent proposed the arm, or if `played` holds it.

        Args:
            played: the labels of the units played. By default, those that hold the named arms.
            context: that of the round in which they were played.
        """
        remedy = "Call update(outcomes, context=...), with that of their round."
        with self._turn:
            is_inherited = type(self).observe is Agent.observe
            if context is None and self.needs_context and is_inherited:
                self._see(None, remedy)
            if played is not None or not (is_inherited and self.problem.units.single):
                live.update_through_observe(self, outcomes, played, context)
                return
            self.reserve(1)
            self._feedback.fill_by_label(outcomes)
            if context is not None:
                self._see(context, remedy)
            if self._learn_listed():
                avoiding.follow(self)

    @property
    def set_aside(self) -> list[Hashable]:
        """The labels of the arms that keep failing. They are played only in retries."""
        with self._turn:
            return [self.problem.arm_labels[arm] for arm in np.flatnonzero(self._failures.waits)]

    def bring_back(self, labels: Any) -> None:
        """Forget the run of failures of this arm, or of these, as an outcome would."""
        with self._turn:
            is_one = isinstance(labels, str | bytes) or not isinstance(labels, Iterable)
            if is_one or (isinstance(labels, tuple) and labels in self.problem.arm_index.places):
                labels = [labels]
            for arm in self.problem.find_outcomes(dict.fromkeys(labels))[0]:
                self._failures.succeed(arm, 0)
            avoiding.follow(self)

    def add_arms(
        self, labels: Iterable[Hashable], *, sigma: Any = None, features: Any = None
    ) -> None:
        """Add arms to a top-k problem, after the present ones, and keep what was learnt.

        `problem` becomes a new, larger Problem. An agent with an error rate `delta` must have been
        built with `additions`: it splits `delta` equally among the `additions` + 1 sets of arms,
        so that the rate holds over the whole run, if the outcomes do not decide which arms come.

        Args:
            sigma: the noise of the new arms. It is needed if the present ones differ in theirs.
            features: a row for each new arm, if the problem has features.
        """
        with self._turn:
            add_arms(self, labels, sigma, features)

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[np.ndarray, None]:
        """`act`, or `recommend` if `deterministic`, for Stable-Baselines3's `evaluate_policy`."""
        return predicted_actions(self, observation, deterministic), None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the agent to a file, from which `agents.load` continues exactly."""
        with self._turn:
            save(self, path)

    @property
    def _proposal(self) -> np.ndarray:
        """The last action, for files. Setting it lists its units too."""
        return self._action

    @_proposal.setter
    def _proposal(self, action: np.ndarray) -> None:
        if not np.isin(action, (0, 1)).all():
            raise ValueError("the last proposal is not a 0/1 array")
        self._action[:] = action
        units = np.flatnonzero(action)
        self._proposed[: len(units)], self._n_proposed = units, len(units)

    def _restore_failures(self, state: Mapping[str, Any]) -> None:
        restore(self._failures, state)
        avoiding.follow(self)

    def _see(self, context: Any, remedy: str) -> None:
        if context is None:
            raise ValueError(f"{type(self).__name__} needs the round's context. {remedy}")
        problem = self.problem
        if type(context) is not np.ndarray and problem.context_names is None:
            problem = problem_with_names(problem, problem.context_names_in(context))
        self.context[...] = problem.check_context(context)
        self.problem = problem  # the first context that names its features does so for good

    def _refusal(self, check: ActionCheck, available: np.ndarray | None) -> ValueError:
        """Why the set that `choose` has just returned, and `check` has seen, cannot be played."""
        source, chosen = f"{type(self).__name__}.choose", check.units[: check.size]
        if available is None or not check.passes(chosen):
            return check.refusal(source)
        unit = chosen[available[chosen].argmin()]
        return ValueError(
            f"{source} took {self.problem.unit_labels[unit]!r}, which is unavailable. "
            "Choose through an oracle, or read self.masked_oracle.available."
        )

    @kernel
    def _propose(self) -> bool:
        """Keep the result of `choose` as the last action, unless it cannot be played."""
        action, proposed, check = self._action, self._proposed, self._check
        for slot in range(self._n_proposed):
            action[proposed[slot]] = 0
            if self._awaiting:  # no feedback has come, so it is now late
                self.mark_pending(proposed[slot], 1.0)
        self._n_proposed, self._awaiting = 0, False
        chosen = self.choose()
        if self._is_checked and not (
            check.passes(chosen) and self.masked_oracle.offers(check.units[: check.size])
        ):
            return False
        size = 0
        for unit in chosen:
            action[unit], proposed[size] = 1, unit
            self._failures.expect(unit)
            size += 1
        sort_small(proposed[:size])
        self._n_proposed, self._awaiting = size, True
        return True

    @kernel
    def _receive(self) -> int:
        """`_learn_listed`, unless the feedback is not valid."""
        return int(self._learn_listed()) if self._feedback.read() else _INVALID

    @kernel
    def _learn_listed(self) -> bool:
        """True if the arms to avoid have changed."""
        feedback = self._feedback
        n_awaited = self._n_proposed if self._awaiting else 0
        is_empty_awaited = self._awaiting and n_awaited == 0
        self._awaiting = False
        if not (is_empty_awaited or feedback.n_played or feedback.n_observed):
            return False  # not a round but a reset, which drops the action that it was given
        # What was awaited and has not come is now late, and what else has come is late no more.
        for slot in range(feedback.compare(self._proposed[:n_awaited])):
            self.mark_pending(feedback.changed[slot], feedback.changes[slot])
        units = feedback.unit_list[: feedback.n_played]
        self.learn(units, feedback.arm_list[: feedback.n_observed], feedback.outcomes)
        if self._failures.is_on:
            self._failures.count(feedback)
        return self._failures.clock >= self._failures.review_at


def _shown(obs: Any, available: Any, context: Any, problem: Problem) -> tuple[Any, Any]:
    """The mask and the context of `act`, with what the observation adds to them."""
    if not (type(obs) is dict or isinstance(obs, Mapping)) or _OBSERVATION_KEYS.isdisjoint(obs):
        raise ValueError(
            f"obs is {obs!r:.60}. Give the environment's observation, or a mask as available=..."
        )
    context, shown = obs.get("context") if context is None else context, obs.get("available")
    if shown is None or available is None:
        return available if shown is None else shown, context
    return _mask(problem, shown) & _mask(problem, available), context


def _mask(problem: Problem, available: Any) -> np.ndarray:
    if type(available) is not np.ndarray:
        available = problem.by_unit("available", available, missing=0)
    return as_mask(available, problem.n_units)
