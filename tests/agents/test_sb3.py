import random
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
import stable_baselines3
import torch
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv

import combgym
from agents import CTS, SB3, Random, Uniform
from combgym.envs.ids import BUILDERS
from combgym.wrappers import DiscreteActions, ScoreActions

EASY = {"means": [0.1, 0.9, 0.1, 0.1, 0.9], "k": 2}  # random play earns 0.84, and the best 1.8

torch.set_num_threads(1)


def play(agent, env, rounds):
    observation, _ = env.reset(seed=0)
    for _ in range(rounds):
        observation, reward, *_ = env.step(agent.act(observation))
        agent.observe(observation)
        yield observation["played"].tolist(), reward


@pytest.mark.parametrize("env_id", BUILDERS)
def test_every_id_passes_their_checker_and_the_agent_recovers_its_reward(env_id, monkeypatch):
    env = gymnasium.make(env_id)
    check_env(env)
    agent, learnt = SB3(env, seed=0, actions="scores", normalize=False), []
    monkeypatch.setattr(agent._trainer, "add", lambda output, reward: learnt.append(reward))
    earned = [reward for _, reward in play(agent, env, 10)]
    assert learnt == pytest.approx(earned)


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "ppo"},
        {"algorithm": "ppo", "actions": "bits"},
        {"algorithm": "ppo", "actions": "scores"},
        {"algorithm": "a2c"},
        {"algorithm": "dqn", "horizon": 4000},
    ],
    ids=str,
)
def test_it_clearly_beats_random_play(options):
    agents = {"random": Random, "rl": partial(SB3, **options)}
    results = combgym.simulate(gymnasium.make("TopK-v0", **EASY), agents, rounds=2000, seeds=2)
    blind, learnt = results.final.regret.to_numpy().reshape(2, 2)
    assert learnt.max() < blind.min() / 2
    assert results.recommendations().to_numpy()[-1].tolist() == ["rl", (1, 4), 2]


def test_ppo_trains_on_an_id_in_subprocesses():
    envs = make_vec_env("combgym:TopK-v0", 2, seed=0, env_kwargs=EASY, vec_env_cls=SubprocVecEnv)
    options = {"gamma": 0, "n_steps": 64, "learning_rate": 3e-3, "seed": 0}
    model = stable_baselines3.PPO("MultiInputPolicy", envs, **options).learn(1000)
    envs.close()
    assert score(model) > 1.5


@pytest.mark.parametrize(
    ("name", "wrapper", "options"),
    [
        ("DQN", DiscreteActions, {"buffer_size": 1000, "learning_rate": 3e-3}),
        ("A2C", ScoreActions, {"learning_rate": 3e-3}),
    ],
)
def test_the_others_train_through_the_wrappers(name, wrapper, options):
    env, algorithm = wrapper(gymnasium.make("TopK-v0", **EASY)), getattr(stable_baselines3, name)
    model = algorithm("MultiInputPolicy", env, gamma=0, seed=0, **options).learn(1000)
    assert score(model, wrapper) > 1.5


def score(policy, wrapper=lambda env: env, **options):
    """The mean reward over 200 rounds, whose standard error is at most 0.05."""
    envs = make_vec_env(
        lambda: wrapper(gymnasium.make("TopK-v0", max_episode_steps=100, **EASY)), 2, seed=0
    )
    return evaluate_policy(policy, envs, n_eval_episodes=2, **options)[0] / 100


def test_their_evaluation_scores_our_agents():
    env = gymnasium.make("TopK-v0", **EASY)
    trained = CTS(env, seed=0)
    list(play(trained, env, 200))
    assert score(trained) == pytest.approx(1.8, abs=0.2)
    assert score(Random(env, seed=0), deterministic=False) == pytest.approx(0.84, abs=0.2)
    action, state = Uniform(env, seed=0).predict(env.reset()[0], deterministic=True)
    assert (action in env.action_space, state) == (True, None)


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_its_randomness_is_its_own(algorithm):
    def rounds(seed):
        env = gymnasium.make("TopK-v0")
        return play(SB3(env, seed=seed, algorithm=algorithm), env, 300)

    alone = list(rounds(0))
    interleaved, other = zip(*zip(rounds(0), rounds(1), strict=True), strict=True)
    assert list(interleaved) == alone != list(other)


class Restless(torch.nn.Tanh):
    """A user's layer that draws from every global stream whenever the policy runs."""

    def forward(self, values):
        noise = random.gauss(0, 1) + np.random.normal() + torch.randn(1).item()
        return super().forward(values) + 0.01 * noise


@pytest.mark.parametrize("generator", [np.random.MT19937, np.random.PCG64])
@pytest.mark.parametrize("algorithm", ["ppo", "a2c", "dqn"])
def test_the_global_streams_are_left_as_they_were_found(algorithm, generator):
    def draws_around(work):
        np.random.set_bit_generator(generator(1))
        random.seed(1)
        torch.manual_seed(1)
        drawn = []
        for _ in range(2):  # Gaussians come in pairs, so the first leaves one in a cache
            drawn += [np.random.normal(), random.gauss(0, 1), torch.randn(1).item()]
            work()
        return [*drawn, np.random.rand(), random.random(), torch.rand(1).item()]

    def train():
        env, layers = gymnasium.make("TopK-v0"), {"activation_fn": Restless}
        agent = SB3(env, seed=0, algorithm=algorithm, policy_kwargs=layers)
        runs.append(list(play(agent, env, 140)))
        agent.recommend()
        with pytest.raises(ValueError, match="refuses its options"):
            SB3(env, seed=0, batch_size=1)

    original, runs = np.random.get_bit_generator(), []
    try:
        assert draws_around(train) == draws_around(lambda: None)
    finally:
        np.random.set_bit_generator(original)
    assert runs[0] == runs[1]


@pytest.mark.parametrize("actions", ["discrete", "scores", "bits"])
def test_it_takes_late_logged_and_partial_feedback_and_respects_availability(actions):
    env = gymnasium.make("TopK-v0")
    agent, problem = SB3(env, seed=0, actions=actions), env.unwrapped.problem
    proposals = [agent.act(available=[0, 1, 1, 1, 0]) for _ in range(20)]
    assert not np.any(proposals, axis=0)[[0, 4]].any()
    env.reset(seed=0)
    for action in reversed(proposals):
        agent.observe(env.step(action)[0])
    agent.observe(problem.observation({0: 1, 4: 0}))
    agent.observe(problem.observation({0: 1}))
    assert agent.model.num_timesteps == 21


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "sac"}, "Unknown algorithm"),
        ({"lerning_rate": 1}, "Did you mean 'learning_rate'"),
        ({"batch_size": 1}, "ppo refuses its options"),
        ({"algorithm": "dqn", "actions": "bits"}, "DQN cannot emit bits"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        SB3(gymnasium.make("TopK-v0"), **options)


@pytest.mark.parametrize(
    ("package", "option", "extra"),
    [("stable_baselines3", "--agent=ppo", "rl"), ("distributed", "--scheduler=x", "cluster")],
)
def test_without_an_extra_the_error_says_what_to_install(cli, monkeypatch, package, option, extra):
    monkeypatch.setitem(sys.modules, package, None)
    status, output = cli("run", "TopK-v0", option)
    assert (status, output.count("\n")) == (1, 1)
    assert f"pip install '.[{extra}]'" in output


@pytest.mark.parametrize("algorithm", ["ppo", "a2c"])
def test_state_dependent_exploration_explores_and_learns(algorithm):
    env = gymnasium.make("TopK-v0", **EASY)
    agent = SB3(env, seed=0, algorithm=algorithm, actions="scores", use_sde=True)
    actions, rewards = zip(*play(agent, env, 2000), strict=True)
    assert len(set(map(tuple, actions[:32]))) > 5
    assert np.mean(rewards[-500:]) > (0.84 + 1.8) / 2


def test_sde_sample_freq_holds_the_noise_for_that_many_rounds():
    agent = SB3(gymnasium.make("TopK-v0"), seed=0, use_sde=True, sde_sample_freq=4)
    outputs = np.array([agent._trainer.draw() for _ in range(12)])
    assert np.diff(outputs, axis=0).any(axis=1).nonzero()[0].tolist() == [3, 7]


def test_an_option_for_the_training_log_warns(tmp_path):
    with pytest.warns(UserWarning, match="tensorboard_log"):
        SB3(gymnasium.make("TopK-v0"), tensorboard_log=str(tmp_path))


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_the_policy_sees_the_context(algorithm):
    # Each arm pays in half the rounds, and the context says which. Ignoring it earns a half.
    problem = combgym.Problem.from_labels("ab", context_shape=2)
    env = combgym.make_env(combgym.Instance(problem, combgym.outcomes.Rows(np.eye(2), np.eye(2))))
    agent, (obs, _), rewards = SB3(env, seed=0, algorithm=algorithm), env.reset(seed=0), []
    for _ in range(1500):
        obs, reward, *_ = env.step(agent.act(obs))
        agent.observe(obs)
        rewards.append(reward)
    assert np.mean(rewards[-200:]) > 0.8
