"""Stable-Baselines3's training loops, turned inside out so that the caller plays the rounds."""

import contextlib
import random
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
import stable_baselines3
import torch
from stable_baselines3.common.logger import Logger

from combgym.checks import known_options

_CONSTANT = np.ones((1, 1), np.float32)  # the input where there are no contexts
_ENDED = np.ones(1, bool)
_LEGACY: Any = np.random  # its stubs omit the two functions that swap the global generator
_GLOBAL_STREAMS = threading.Lock()  # a Dask worker runs several agents in threads
_LOGGING_OPTIONS = ("tensorboard_log", "verbose", "stats_window_size")


class _Spaces(gymnasium.Env):
    """All that a model needs of an environment that it never steps."""

    def __init__(self, action_space: gymnasium.Space, n_features: int) -> None:
        low, high = (-np.inf, np.inf) if n_features else (0, 1)
        self.observation_space = gymnasium.spaces.Box(low, high, (n_features or 1,), np.float32)
        self.action_space = action_space


class Trainer:
    """A model with random streams of its own, although Stable-Baselines3 uses the global ones.

    `context` is the agent's own array, so it always holds that of the round at hand.
    """

    def __init__(
        self,
        algorithm: Any,
        space: gymnasium.Space,
        context: np.ndarray,
        horizon: int,
        seed: int,
        options: Any,
    ) -> None:
        self._numpy, self._python = np.random.MT19937(seed), random.Random(seed).getstate()
        self._torch = torch.Generator().manual_seed(seed).get_state()
        self._horizon, self._context = horizon, context
        space.seed(seed)
        with self._own_streams():
            spaces = _Spaces(space, context.size)
            self.model = algorithm("MlpPolicy", spaces, **{"device": "cpu"} | options)
        self.model.set_logger(Logger(None, []))

    def draw(self) -> Any:
        """The policy's next output, with exploration."""
        raise NotImplementedError

    def add(self, output: Any, reward: float) -> None:
        """Take in a round, and train if that is due."""
        raise NotImplementedError

    def mode(self) -> Any:
        """The policy's output without exploration."""
        with self._own_streams():
            return self.model.predict(self._input()[0], deterministic=True)[0]

    def _input(self) -> np.ndarray:
        return self._context.reshape(1, -1).astype(np.float32) if self._context.size else _CONSTANT

    def _count_round(self) -> None:
        self.model.num_timesteps += 1
        self.model._current_progress_remaining = max(
            1 - self.model.num_timesteps / self._horizon, 0.0
        )

    @contextlib.contextmanager
    def _own_streams(self) -> Iterator[None]:
        """One thread, too: sums then add up in the same order whatever `jobs` is."""
        with _GLOBAL_STREAMS, contextlib.ExitStack() as afterwards:
            # Swapping NumPy's generator drops its cached Gaussian, which the state puts back.
            afterwards.callback(np.random.set_state, np.random.get_state(legacy=False))
            afterwards.callback(_LEGACY.set_bit_generator, _LEGACY.get_bit_generator())
            afterwards.callback(random.setstate, random.getstate())
            afterwards.callback(torch.set_rng_state, torch.get_rng_state())
            afterwards.callback(torch.set_num_threads, torch.get_num_threads())
            _LEGACY.set_bit_generator(self._numpy)
            random.setstate(self._python)
            torch.set_rng_state(self._torch)
            torch.set_num_threads(1)
            yield
            self._python, self._torch = random.getstate(), torch.get_rng_state()


class _OnPolicy(Trainer):
    """PPO and A2C. The policy is fixed between updates, so without contexts a whole rollout is
    drawn in one pass.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._drawn: list[Any] = []
        self._rollout: list[tuple[np.ndarray, Any, float]] = []

    def draw(self) -> Any:
        if not self._drawn:
            with self._own_streams(), torch.no_grad():
                self.model.policy.set_training_mode(False)
                self._drawn = self._draw_with_sde() if self.model.use_sde else self._draw_rollout()
        return self._drawn.pop()

    def _draw_rollout(self) -> list[Any]:
        inputs = self._input().repeat(1 if self._context.size else self.model.n_steps, axis=0)
        return list(self.model.policy(self._tensor(inputs))[0].cpu().numpy())

    def _tensor(self, values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=self.model.device)

    def _draw_with_sde(self) -> list[Any]:
        """This noise is a function of the input, so the output repeats until it is redrawn."""
        model = self.model
        model.policy.reset_noise()
        output = model.policy(self._tensor(self._input()))[0].cpu().numpy()[0]
        if self._context.size:
            return [output]
        return [output] * (model.sde_sample_freq if model.sde_sample_freq > 0 else model.n_steps)

    def add(self, output: Any, reward: float) -> None:
        self._count_round()
        self._rollout.append((self._input(), output, reward))
        if len(self._rollout) == self.model.n_steps:
            with self._own_streams():
                self._fill_buffer()
                self.model.train()
            self._drawn, self._rollout = [], []

    def _fill_buffer(self) -> None:
        buffer = self.model.rollout_buffer
        inputs = np.concatenate([given for given, _, _ in self._rollout])
        outputs = np.array([output for _, output, _ in self._rollout], np.float32)
        self.model.policy.set_training_mode(False)
        with torch.no_grad():
            tensors = self._tensor(inputs), self._tensor(outputs)
            values, log_odds, _ = self.model.policy.evaluate_actions(*tensors)
        buffer.reset()
        for step, (given, _, reward) in enumerate(self._rollout):
            buffer.add(given, outputs[step], reward, _ENDED, values[step], log_odds[step])
        buffer.compute_returns_and_advantage(values[-1], _ENDED)


class _OffPolicy(Trainer):
    """DQN. Without contexts, its greedy action changes only when it trains."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._greedy: Any = None
        self._coin = np.random.RandomState(self._numpy)

    def draw(self) -> Any:
        model = self.model
        if model.num_timesteps < model.learning_starts:
            return model.action_space.sample()
        if self._coin.rand() < model.exploration_rate:
            return model.action_space.sample()
        if self._greedy is None or self._context.size:
            self._greedy = self.mode()
        return self._greedy

    def add(self, output: Any, reward: float) -> None:
        model, period = self.model, self.model.train_freq.frequency
        given = self._input()
        model.replay_buffer.add(given, given, np.array([output]), reward, _ENDED, [{}])
        self._count_round()
        model._on_step()
        if model.num_timesteps > model.learning_starts and model.num_timesteps % period == 0:
            steps = period if model.gradient_steps < 0 else model.gradient_steps
            if steps:
                with self._own_streams():
                    model.train(steps, model.batch_size)
            self._greedy = None


def make_trainer(
    name: str,
    space: gymnasium.Space,
    context: np.ndarray,
    horizon: int,
    rng: np.random.Generator,
    options: Any,
) -> Trainer:
    """The trainer for "ppo", "a2c" or "dqn", with `options` for its model."""
    algorithm = getattr(stable_baselines3, name.upper())
    known_options(name, algorithm, options)
    for option in filter(options.get, _LOGGING_OPTIONS):
        warnings.warn(
            f"{name} keeps no training log here, so {option} does not produce one. For a log, "
            "call Stable-Baselines3's own `learn` on the environment.",
            stacklevel=3,
        )
    if options.get("use_sde"):
        # Their default keeps the noise for a whole rollout, which here would be a single action.
        options = {"sde_sample_freq": 1} | options
    trainer = _OffPolicy if name == "dqn" else _OnPolicy
    try:
        return trainer(algorithm, space, context, horizon, int(rng.integers(2**32)), options)
    except (AssertionError, TypeError, RuntimeError) as error:
        raise ValueError(f"{name} refuses its options {options}. {error}") from error
