"""Noise that nobody stated: regret agents fit it, and agents with an error rate refuse."""

import gymnasium
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import agents
import combgym
from agents.saving.state import state_of
from combgym import Problem
from combgym.families import Gaussian
from combgym.identification import GaussianMixture

FITTING = {
    "cts": (agents.CTS, {}),
    "lazy": (agents.CTS, {"sampler": "lazy"}),
    "learned": (agents.CTS, {"prior": "learned", "sampler": "lazy"}),
    "joint": (agents.CTS, {"covariance": "independent"}),
    "forgetful": (agents.CTS, {"discount": 0.995}),
    "bg-cts": (agents.BGCTS, {}),
    "cucb": (agents.CUCB, {}),
    "kl-cucb": (agents.KLCUCB, {}),
    "escb": (agents.ESCB, {}),
    "ols-ucb": (agents.OLSUCB, {}),
    "lin-ts": (agents.LinTS, {}),
    "lin-ucb": (agents.LinUCB, {}),
}


def unstated(labels="AB", **options):
    return Problem.from_labels(labels, family="gaussian", **options)


@pytest.fixture(params=FITTING)
def fitting(request):
    cls, options = FITTING[request.param]
    return cls(unstated(features=np.eye(2)), seed=0, **options)


def serve(agent, rounds, means, sigmas, seed=0, batch=1):
    """The arms played, in order. The results of a batch come only after all its proposals."""
    rng, played = np.random.default_rng(seed), []
    for _ in range(rounds // batch):
        played += (arms := [agent.select()[0] for _ in range(batch)])
        for arm in arms:
            agent.update({arm: rng.normal(means[arm], sigmas[arm])})
    return played


@pytest.mark.parametrize(
    "cls",
    [agents.SoftChallenger, agents.CombGame, agents.Uniform, agents.CLUCB, agents.StoppingRule],
)
def test_an_error_rate_needs_sigma(cls):
    with pytest.raises(ValueError, match=r"needs the standard deviation.*sigma="):
        cls(unstated(), delta=0.05)


def test_a_rule_brings_its_own_sigma():
    rule = agents.StoppingRule(unstated(), threshold=GaussianMixture({"B": 5, "A": 50}))
    stated = agents.StoppingRule(unstated(sigma=[50, 5]))
    totals = [400, 9], [200_000, 4_600]
    assert rule.standing(*totals).evidence == pytest.approx(stated.standing(*totals).evidence)


@pytest.mark.parametrize("cls", [agents.CTS, agents.CUCB, agents.Random, agents.CSAR])
def test_intervals_follow_each_arms_sample_deviation(cls):
    rng, agent = np.random.default_rng(0), cls(unstated(), seed=0)
    agent.update({"A": 1e9})
    assert np.isinf(agent.estimates().high).all()  # one outcome says nothing of the noise
    outcomes = 1e9 + rng.normal([0, 100], [2, 5], (1000, 2))
    for a, b in outcomes:
        agent.update({"A": a, "B": b})
    table = agent.estimates()
    z = np.sqrt(2 * np.log(40)) if cls is agents.CSAR else stats.norm.ppf(0.975)
    # The pooled variance counts as 2 outcomes in 1,000, which adds 0.3% to the smaller σ.
    assert (table.high - table["mean"]).tolist() == pytest.approx(z * stats.sem(outcomes), rel=0.01)


@pytest.mark.parametrize("start", [[3.0] * 4, [3.0, 3.001, 2.999, 3.0]], ids=["equal", "close"])
def test_a_poor_and_steady_start_does_not_hide_the_best_arm(fitting, start):
    for outcome in start:
        fitting.update({"A": 5.0, "B": outcome})
    played = serve(fitting, 600, {"A": 5, "B": 9}, {"A": 0, "B": 3})
    assert played[-100:].count("B") > 80


def test_outcomes_that_never_differ_leave_every_arm_in_play(fitting):
    played = serve(fitting, 60, {"A": 1e6, "B": 1e6}, {"A": 0, "B": 0})
    assert min(played.count("A"), played.count("B")) > 10


def test_batches_learn_and_a_saved_agent_continues_exactly(fitting, tmp_path):
    world = {"A": 500, "B": 600}, {"A": 50, "B": 50}
    for seed, rounds in enumerate([0, 5, 200]):
        played = serve(fitting, rounds, *world, seed, batch=5)
        fitting.save(tmp_path / "agent")
        twin = agents.load(tmp_path / "agent")
        assert serve(twin, 7, *world, seed=9) == serve(fitting, 7, *world, seed=9)
        np.testing.assert_equal(state_of(twin), state_of(fitting))
    assert played[-100:].count("B") > 75


def test_a_discount_follows_a_change_in_the_noise():
    agent = agents.CUCB(unstated("A"), discount=0.99)
    serve(agent, 500, {"A": 0}, {"A": 10})
    serve(agent, 1000, {"A": 0}, {"A": 1})
    assert agent.sigma[0] == pytest.approx(1, rel=0.2)  # 4 standard errors, from 200 outcomes


@pytest.mark.parametrize(("family", "sigma"), [("poisson", 20), ("exponential", 400)])
def test_sigma_tends_to_the_familys_own(family, sigma):
    problem = Problem.from_labels("A", family=family)
    agent = agents.CUCB(problem, prior_mean=400, prior_weight=10**6)
    assert agent.sigma[0] == pytest.approx(sigma, rel=0.01)


@pytest.mark.parametrize(("family", "first"), [("poisson", 0), ("exponential", 0.03)])
@pytest.mark.parametrize("cls", [agents.CUCB, agents.BGCTS, agents.ESCB, agents.OLSUCB])
def test_an_unlucky_count_or_time_does_not_hide_the_best_arm(cls, family, first):
    """One run in 20, or in 100, starts so. With σ taken at the average, B would be lost."""
    agent, rng = cls(Problem.from_labels("AB", family=family), seed=0), np.random.default_rng(0)
    agent.update({"B": first})
    for _ in range(600):
        [arm] = agent.select()
        agent.update({arm: getattr(rng, family)({"A": 1, "B": 3}[arm])})
    assert agent.statistics.counts[1] > 300


def test_waiting_times_in_seconds():
    env = gymnasium.make("TopK-v0", means=[7e-4, 5e-4, 3e-4, 2e-4], k=1, family="exponential")
    runs = combgym.simulate(env, {"cucb": agents.CUCB}, rounds=3000, seeds=2).final
    assert runs.regret.max() < 3000 * (7e-4 - 4.25e-4) / 2  # half that of random play


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_prior_scale_is_in_the_outcomes_units_when_the_noise_is_learnt(scale):
    rng, slopes = np.random.default_rng(0), []
    contexts, errors = rng.normal(size=(2, 30))
    for unit in (1, scale):
        agent = agents.LinUCB(unstated("A", context_shape=1), prior_scale=unit)
        for x, error in zip(contexts, errors, strict=True):
            agent.update({"A": unit * (x + error)}, context=[x])
        low, high = (agent.estimates(context=[x])["mean"].item() for x in (0, 1))
        slopes.append((high - low) / unit)
    assert slopes[1] == pytest.approx(slopes[0], rel=0.02)
    assert 0.7 < slopes[0] / np.polyfit(contexts, contexts + errors, 1)[0] < 1


LABELS = [103, 101, 102]


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_sigma_and_priors_are_matched_by_label(kind, tmp_path):
    given = kind({101: 1.0, 102: 2.0, 103: 3.0})
    assert unstated(LABELS, sigma=given).family.sigma.tolist() == [3, 1, 2]
    agent = agents.CUCB(
        unstated(LABELS), sigma=given, prior_mean=kind({102: 5}), prior_weight=given
    )
    agent.save(tmp_path / "agent")
    for each in (agent, agents.load(tmp_path / "agent")):
        assert (each.sigma.tolist(), each.statistics.sums.tolist()) == ([3, 1, 2], [0, 0, 10])
    with pytest.raises(ValueError, match="leaves out 103"):
        unstated(LABELS, sigma=kind({101: 1, 102: 1}))


def test_correlations_and_factors_are_matched_by_label():
    order = sorted(LABELS)
    table = pd.DataFrame([[1, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]], order, order)
    problem, wanted = (
        Problem.from_labels(LABELS, family=Gaussian(1, table)),
        table.loc[LABELS, LABELS],
    )
    assert problem.family.covariance().tolist() == wanted.to_numpy().tolist()
    agent = agents.CTS(unstated(LABELS), covariance=table)
    assert agent.posterior.sum_covariance.one_round.tolist() == wanted.to_numpy().tolist()
    factors = pd.DataFrame({"base": ["x", "x", "y"]}, order)
    groups = agents.BayesChallenger(problem, factors=factors).terms[0].groups
    assert groups[1] == groups[2] != groups[0]


def test_totals_are_matched_by_label():
    problem = Problem.from_labels([101, 102, 103])
    sums = pd.Series({103: 800, 102: 400, 101: 100})
    rule, agent = agents.StoppingRule(problem), agents.Uniform(problem)
    assert problem.names(rule.standing(counts=sums * 0 + 900, sums=sums).leader) == [103]
    agent.observe_totals({103: 9, 101: 4}, {101: 1, 103: 7})
    assert agent.statistics.sums.tolist() == [1, 0, 7]
    with pytest.raises(ValueError, match="sums leaves out 101, which has 4"):
        rule.standing({103: 9, 101: 4}, {103: 7})


def test_a_simulation_states_the_sigma_that_it_draws_with():
    env = gymnasium.make("TopK-v0", means=[0, 1], k=1, family="gaussian")
    assert agents.Uniform(env).problem.family.sigma.tolist() == [1, 1]
    problem = unstated()
    replayed = combgym.Instance(problem, combgym.outcomes.Replay([[400, 500], [450, 600]]))
    assert combgym.Instance(problem, [0, 1]).problem.family.is_stated
    assert not problem.family.is_stated
    assert not replayed.problem.family.is_stated


def test_a_new_arm_is_tried_on_the_scale_of_the_others(fitting):
    world = {"A": 5e6, "B": 6e6, "C": 7e6}, dict.fromkeys("ABC", 5e5)
    serve(fitting, 50, *world)
    with pytest.raises(ValueError, match="Leave `sigma` out"):
        fitting.add_arms(["C"], sigma=5e5, features=[[1, 1]])
    fitting.add_arms(["C"], features=[[1, 1]])
    assert serve(fitting, 200, *world)[-50:].count("C") > 35
