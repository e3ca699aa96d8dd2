from functools import partial
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import combgym
from agents import Policy
from combgym.wrappers import DiscreteActions, ScoreActions, Statistics

OPTIONS = {"redraw": "uniform", "availability": 0.8}


def optimism(obs):
    return (obs["means"] + 1 / (1 + obs["counts"]) + np.arange(5) / 1000) / 3


class Recorder:
    """A maskable, recurrent model that keeps what it is shown."""

    def __init__(self, envs):
        self.observation_space = envs.single_observation_space
        self.action_space, self.calls = envs.single_action_space, []

    def predict(self, obs, state=None, deterministic=False, action_masks=None):
        self.calls.append((obs, state, deterministic, action_masks))
        if isinstance(self.action_space, gymnasium.spaces.Discrete):
            return action_masks.argmax(axis=1), len(self.calls)
        is_scores = isinstance(self.action_space, gymnasium.spaces.Box)
        return optimism(obs) if is_scores else optimism(obs) > 0.3, len(self.calls)


def training(wrapper, options=OPTIONS):
    return wrapper(Statistics(combgym.make_vec("TopK-v0", 3, max_episode_steps=6, **options)))


@pytest.mark.parametrize("wrapper", [DiscreteActions, ScoreActions, lambda envs: envs])
@pytest.mark.parametrize("options", [OPTIONS, {"redraw": "uniform"}])
def test_in_a_race_it_sees_what_it_saw_in_training(wrapper, options):
    envs = training(wrapper, options)
    trained, racing = Recorder(envs), Recorder(envs)
    (obs, _), state = envs.reset(seed=0), None
    for _ in range(6):
        actions, state = trained.predict(obs, state, True, envs.action_masks())
        obs = envs.step(actions)[0]
    bare = combgym.make_vec("TopK-v0", 3, **options)
    policy = Policy(bare.problem, model=racing, horizon=6, seeds=range(3))
    obs, _ = bare.reset(seed=0)
    for _ in range(6):
        obs = bare.step(policy.act(obs))[0]
        policy.observe(obs)
    assert data_equivalence(racing.calls, trained.calls)


def test_simulate_gives_the_regret_of_the_wrapped_environment():
    envs, regrets = training(ScoreActions, {"redraw": "uniform"}), np.zeros(3)
    obs, _ = envs.reset(seed=0)
    means = np.array([env.instance.means for env in envs.unwrapped.envs])
    for _ in range(6):
        obs = envs.step(optimism(obs))[0]
        regrets += np.sort(means)[:, -2:].sum(axis=1) - (means * obs["played"]).sum(axis=1)
    racers = {"policy": partial(Policy, model=optimism, horizon=6, actions="scores")}
    results = combgym.simulate(gymnasium.make("TopK-v0", redraw="uniform"), racers, 6, seeds=3)
    assert regrets.all()
    assert results.final.regret.tolist() == pytest.approx(regrets)


def test_a_single_run_is_a_row_of_a_batch():
    def level(obs):
        return obs["means"].round()  # ties are common

    envs, env = combgym.make_vec("TopK-v0", 3, **OPTIONS), gymnasium.make("TopK-v0", **OPTIONS)
    make = partial(Policy, env, model=level, horizon=8, actions="scores")
    batch, single = make(seeds=[0, 1, 2]), make(seed=2)
    rows, obs = envs.reset(seed=0)[0], env.reset(seed=2)[0]
    for _ in range(8):
        rows, obs = envs.step(batch.act(rows))[0], env.step(single.act(obs))[0]
        batch.observe(rows)
        single.observe(obs)
        assert (rows["played"][2] == obs["played"]).all()
    with pytest.raises(ValueError, match="8 rounds of its horizon"):
        single.act(obs)


def test_the_observation_of_reset_costs_no_round():
    seen, env = [], gymnasium.make("TopK-v0")
    agent = Policy(env, model=lambda o: seen.append(o) or o["means"], horizon=3, actions="scores")
    obs, _ = env.reset(seed=0)
    for _ in range(3):
        agent.observe(obs)
        obs = env.step(agent.act(obs))[0]
    assert [each["rounds_left"].item() for each in seen] == [3, 2, 1]


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_network_may_return_tensors_with_gradients(dtype):
    torch = pytest.importorskip("torch")
    rows = [[0, 1, 0, 1, 0], [1, 0, 0, 0, 1]]
    output = torch.tensor(rows, dtype=getattr(torch, dtype), requires_grad=True)
    envs = ScoreActions(combgym.make_vec("TopK-v0", 2))
    obs, _ = envs.reset(seed=0)
    for actions in ("scores", "bits"):
        agent = Policy(envs, model=lambda _: output, horizon=3, actions=actions, seeds=[0, 1])
        assert agent.act(obs).tolist() == rows
    assert envs.step(output)[0]["played"].tolist() == rows


def test_a_model_that_does_not_fit_is_refused():
    model, env = Recorder(training(DiscreteActions)), gymnasium.make("TopK-v0")
    flat = SimpleNamespace(predict=print, observation_space=gymnasium.spaces.Box(0, 1))
    for options, message in [
        ({"model": "ppo.zip"}, "PPO.load"),
        ({"model": optimism}, "actions="),
        ({"model": flat, "actions": "bits"}, "not the dict"),
        ({"model": model, "horizon": 7}, "trained on 6 rounds"),
        ({"model": model, "seed": 0, "seeds": [0]}, "one of them"),
        ({"model": model, "seeds": 3}, "a seed for each run"),
    ]:
        with pytest.raises(ValueError, match=message):
            Policy(env, **{"horizon": 6} | options)
    with pytest.raises(ValueError, match="among 10 sets"):
        Policy(gymnasium.make("TopK-v0", k=1), model=model, horizon=6)
    with pytest.raises(ValueError, match="trained on 5 arms"):
        Policy(gymnasium.make("TopK-v0", means=[0.5] * 4), model=model, horizon=6)
    with pytest.raises(ValueError, match=r"shape \(5,\), not \(2, 5\)"):
        Policy(env, model=model, horizon=6, seeds=[0, 1]).observe(env.reset(seed=0)[0])
    with pytest.raises(ValueError, match="trained with 'available'"):
        Policy(env, model=model, horizon=6).act(env.reset(seed=0)[0])


def test_a_model_that_holds_its_normaliser_is_shown_what_it_saw_in_training(monkeypatch):
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecNormalize

    from combgym import wrappers

    envs = wrappers.Statistics(combgym.make_vec("TopK-v0", 2, max_episode_steps=5))
    envs = VecNormalize(wrappers.SB3VecEnv(envs), norm_obs_keys=["rounds_left"])
    model, shown = PPO("MultiInputPolicy", envs, n_steps=32, seed=0).learn(64), []
    monkeypatch.setattr(model, "predict", lambda obs, **_: shown.append(obs) or ([[0] * 5], None))
    env = gymnasium.make("TopK-v0")
    Policy(env, seed=0, model=model, horizon=5).act(env.reset(seed=0)[0])
    assert shown[0]["rounds_left"].item() == pytest.approx(envs.reset()["rounds_left"][0, 0], 0.1)
