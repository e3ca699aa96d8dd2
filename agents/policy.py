"""A policy that was trained under `wrappers.Statistics`, as an agent."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from agents.naming import problem_with_names
from combgym.checks import one_of, whole
from combgym.envs.wrappers.decoding import best_sets, output_array, sets_at, sets_within
from combgym.envs.wrappers.statistics import EpisodeStatistics
from combgym.problem import problem_of
from combgym.streams import stream

_KINDS = {spaces.Discrete: "discrete", spaces.Box: "scores", spaces.MultiBinary: "bits"}


class Policy:
    """Plays one episode with a trained model, which sees what `wrappers.Statistics` would show.

    The model's weights do not change: all that it learns of the arms is in the statistics.

    Args:
        model: anything with Stable-Baselines3's `predict`, whose likeliest action is played, or a
            function of the observation. Both get a row for each run, as on a vector environment.
        horizon: the length of the episodes that it was trained on.
        actions: what it returns: "discrete", as under `DiscreteActions`; "scores", as under
            `ScoreActions`; or "bits". By default, what its `action_space` says.
        seed: breaks ties between scores.
        seeds: in place of `seed`, one for each of several runs. Actions and observations then
            have a row for each, as `simulate` gives them.
    """

    batched = True

    def __init__(
        self,
        env_or_problem: Any,
        *,
        model: Any,
        horizon: int,
        actions: str | None = None,
        seed: int | None = None,
        seeds: Iterable[int] | None = None,
    ) -> None:
        if seed is not None and seeds is not None:
            raise ValueError("Policy got both seed and seeds. Give one of them.")
        if not callable(getattr(model, "predict", model)):
            raise ValueError(
                f"model is {model!r:.60}. Give an object with `predict`, such as PPO.load(path), "
                "or a function of the observation."
            )
        self.problem, self.model = problem_of(env_or_problem), model
        self._is_single = seeds is None
        listed = [seed] if seeds is None else list(seeds) if isinstance(seeds, Iterable) else []
        if not listed:
            raise ValueError(f"seeds is {seeds!r:.60}. Give a list, with a seed for each run.")
        self._rngs = [stream(each, "agent") for each in listed]
        rows, horizon = (len(self._rngs),), whole("horizon", horizon)
        self._statistics = EpisodeStatistics(rows, self.problem.n_arms, horizon)
        space = getattr(model, "action_space", None)
        implied = next((name for kind, name in _KINDS.items() if isinstance(space, kind)), None)
        if not (actions or implied):
            raise ValueError(
                "The model has no action_space to say what it returns. "
                "Give actions='scores', 'discrete' or 'bits'."
            )
        self.actions = one_of("actions", actions or implied, _KINDS.values())
        self._sets = self.problem.structure.enumerate() if self.actions == "discrete" else None
        self._check_training(space)
        self._state = None  # the memory of a recurrent model
        self._has_acted = False
        predict = getattr(model, "predict", None)
        self._takes_masks = predict and "action_masks" in inspect.signature(predict).parameters

    def act(self, obs: Mapping[str, Any]) -> np.ndarray:
        """The next action, given the latest observation: at first, that of `reset`."""
        statistics, rows, n = self._statistics, len(self._rngs), self.problem.n_units
        if not statistics.rounds_left.all():
            raise ValueError(
                f"The policy has played the {statistics.horizon:,} rounds of its horizon. "
                "Run no more than that, and make a new Policy for each episode."
            )
        seen = statistics.beside(self._with_rows(obs))
        output = self._output(seen)
        if self._sets is not None:
            sets = sets_at(self._sets, n, output, rows)
        elif self.actions == "scores":
            uniforms = np.array([rng.random(n) for rng in self._rngs])
            sets = best_sets(self.problem.structure, output, uniforms, seen.get("available"))
        else:  # the environment checks and repairs them, as it did in training
            sets = output_array(output, (rows, n))
        self._has_acted = True
        return sets[0] if self._is_single else sets

    def observe(self, observation: Mapping[str, Any]) -> None:
        """Count the round's outcomes. The observation of `reset` is no round."""
        rows = self._with_rows(observation)
        if self._has_acted or rows["observed"].any():
            self._statistics.add(rows)

    def _with_rows(self, obs: Any) -> dict[str, np.ndarray]:
        if not isinstance(obs, Mapping) or "observed" not in obs:
            raise ValueError(
                f"The observation is {obs!r:.60}. Pass the dict that the environment returns."
            )
        if self._is_single:
            obs = {key: self._in_order(key, value) for key, value in obs.items()}
        runs, arms = self._statistics.counts.shape
        wanted = (arms,) if self._is_single else (runs, arms)
        if (given := np.shape(obs["observed"])) != wanted:
            raise ValueError(
                f"The observation's 'observed' has the shape {given}, not {wanted}. Make the "
                "Policy from this environment, with `seeds` for a vector one and else `seed`."
            )
        return {
            key: np.array(v)[None] if self._is_single else np.array(v) for key, v in obs.items()
        }

    def _in_order(self, key: str, value: Any) -> Any:
        """An entry of the observation, matched by its labels if it has any."""
        problem = self.problem
        if key in ("context", "played_context") and not isinstance(value, np.ndarray):
            problem = problem_with_names(problem, problem.context_names_in(value))
            context, self.problem = problem.check_context(value), problem
            return context
        if key in ("played", "available"):
            return problem.by_unit(key, value)
        return problem.by_arm(key, value) if key in ("observed", "outcomes") else value

    def _output(self, seen: dict[str, np.ndarray]) -> Any:
        if not hasattr(self.model, "predict"):
            return self.model(seen)
        trained = getattr(getattr(self.model, "observation_space", None), "spaces", seen)
        for key in trained.keys() - seen.keys():
            raise ValueError(
                f"The model was trained with {key!r} in its observations, and this world has none. "
                "Give the environment the options that it had in training."
            )
        options: dict[str, Any] = {"state": self._state, "deterministic": True}
        if self._takes_masks:
            available = seen.get("available", np.ones_like(seen["played"]))
            options["action_masks"] = self._masks(available)
        shown = {key: seen[key] for key in trained}
        normalizer = getattr(self.model, "get_vec_normalize_env", lambda: None)()
        if normalizer is not None:
            shown = normalizer.normalize_obs(shown)
        output, self._state = self.model.predict(shown, **options)
        return output

    def _masks(self, available: np.ndarray) -> np.ndarray:
        """What the environment's `action_masks` gave in training."""
        if self._sets is not None:
            return sets_within(self._sets, available)
        off_and_on = np.stack([np.ones_like(available), available], axis=-1)
        return off_and_on.reshape(len(available), -1).astype(bool)

    def _check_training(self, action_space: Any) -> None:
        """Refuse a model whose spaces show that it was trained on something else."""
        trained = getattr(self.model, "observation_space", None)
        if trained is not None and not isinstance(trained, spaces.Dict):
            raise ValueError(
                f"The model observes {trained!r:.60}, not the dict of wrappers.Statistics. "
                "Give a function that changes the observation as in training, and then predicts."
            )
        shown, horizon = getattr(trained, "spaces", {}), self._statistics.horizon
        if "counts" in shown and (arms := shown["counts"].shape[0]) != self.problem.n_arms:
            raise ValueError(
                f"The model was trained on {arms:,} arms, and this problem has "
                f"{self.problem.n_arms:,}. Race it on the problem that it was trained on."
            )
        if "rounds_left" in shown and (longest := shown["rounds_left"].high[0]) < horizon:
            raise ValueError(
                f"horizon is {horizon:,}, but the model was trained on {longest:,.0f} rounds. "
                "Give that, or train it on longer episodes."
            )
        is_discrete = isinstance(action_space, spaces.Discrete)
        if is_discrete and self._sets is not None and action_space.n != len(self._sets):
            raise ValueError(
                f"The model chooses among {action_space.n:,} sets, and this problem has "
                f"{len(self._sets):,}. Race it on the problem that it was trained on."
            )
