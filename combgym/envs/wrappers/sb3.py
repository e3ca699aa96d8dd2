"""A Gymnasium vector environment as one of Stable-Baselines3's. Importing this loads PyTorch."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from stable_baselines3.common.vec_env import VecEnv

from combgym.envs.vector import MOVES
from combgym.envs.wrappers.twins import holder_of


class Adapter(VecEnv):
    """What `SB3VecEnv` returns. `env` is the vector environment.

    Stable-Baselines3 wants a row to be reset in the step that ends its episode, whatever the
    autoreset mode of `env`.
    """

    def __init__(self, env: VectorEnv) -> None:
        self.env = env
        self._bandits: Any = env.unwrapped
        self._resets_itself = env.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP
        super().__init__(env.num_envs, env.single_observation_space, env.single_action_space)

    def reset(self) -> Any:
        if any(self._options):
            raise ValueError(f"reset takes no options, but set_options gave {self._options!r:.60}.")
        observation, info = self.env.reset(seed=self._seeds)  # type: ignore[arg-type]
        self._reset_seeds()
        self.reset_infos = _by_row(info, self.num_envs)
        return observation

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, rewards, terminated, truncated, info = self.env.step(self._actions)
        ended, infos = terminated | truncated, _by_row(info, self.num_envs)
        # Where this is true, the learner adds the value of the last observation to the reward.
        for own, is_cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            own["TimeLimit.truncated"] = is_cut_short
        rows = np.flatnonzero(ended).tolist()
        for row in rows:
            own = infos[row]
            last = own.pop("final_obs") if self._resets_itself else _row_of(observation, row)
            own |= own.pop("final_info", {})
            own["terminal_observation"] = last
        if rows and not self._resets_itself:
            observation, info = self.env.reset(options={"reset_mask": ended.copy()})
            fresh = _by_row(info, self.num_envs)
            for row in rows:
                self.reset_infos[row] = fresh[row]
        return observation, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Any:
        return self.env.render()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """That of each row's environment, or else the one that all the rows share."""
        rows = list(self._get_indices(indices))
        if hasattr(self, attr_name) and attr_name.endswith("_space"):  # wrappers change these
            return [getattr(self, attr_name)] * len(rows)
        try:
            return self._bandits.attributes(attr_name, rows)
        except AttributeError:
            return [getattr(holder_of(self.env, attr_name), attr_name)] * len(rows)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        """Set it on each row's environment, or else on the wrapper that has it for all rows."""
        rows, holder = list(self._get_indices(indices)), holder_of(self.env, attr_name)
        if holder is self._bandits or hasattr(self._bandits.envs[0], attr_name):
            self._bandits.assign(attr_name, dict.fromkeys(rows, value))
        elif len(set(rows)) == self.num_envs:
            setattr(holder, attr_name, value)
        else:
            raise ValueError(
                f"{type(holder).__name__} has one {attr_name!r} for all rows. Leave out indices."
            )

    def env_method(
        self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any
    ) -> list[Any]:
        """Call a method of each row's environment. `action_masks` sees the wrappers too."""
        if method_name in MOVES:
            raise ValueError("The rows move together. Call step or reset on the VecEnv itself.")
        if method_name == "action_masks":
            masks = holder_of(self.env, method_name).action_masks()
            return [masks[row] for row in self._get_indices(indices)]
        methods = self.get_attr(method_name, indices)
        return [method(*method_args, **method_kwargs) for method in methods]

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        layer, kind = self.env, getattr(wrapper_class, "_twin", wrapper_class)
        while isinstance(layer, VectorWrapper) and not isinstance(layer, kind):
            layer = layer.env
        return [isinstance(layer, kind) for _ in self._get_indices(indices)]


def _by_row(info: Any, n_rows: int) -> list[dict[str, Any]]:
    """Gymnasium's dict of arrays, in which "_key" marks the rows that have "key", as a list."""
    if isinstance(info, list):  # DictInfoToList has done it
        return info
    infos: list[dict[str, Any]] = [{} for _ in range(n_rows)]
    for key, column in info.items():
        if not key.startswith("_"):
            values = _by_row(column, n_rows) if isinstance(column, dict) else column
            if isinstance(values, np.ndarray) and values.ndim == 1:
                values = values.tolist()  # Python's numbers, as a single environment gives
            for row in np.flatnonzero(info.get(f"_{key}", np.ones(n_rows))).tolist():
                infos[row][key] = values[row]
    return infos


def _row_of(observation: Any, row: int) -> Any:
    if isinstance(observation, dict):
        return {key: _row_of(stack, row) for key, stack in observation.items()}
    return observation[row].copy()
