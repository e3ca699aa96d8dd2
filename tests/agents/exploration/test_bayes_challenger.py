import itertools

import gymnasium
import numpy as np
import pytest

import agents
from agents.exploration.bayes.design import Design
from combgym import Problem
from combgym.families import Bounded, Gaussian
from combgym.structures import TopK

FACTORS = np.array(list(itertools.product(range(4), range(3))))


def screen(seed=0, **options):
    problem = Problem(TopK(12, 1), family=Bounded(-100, 100))
    return agents.BayesChallenger(problem, seed=seed, factors=FACTORS, **options)


def test_the_posterior_is_that_of_a_regression_on_every_effect():
    """Written out with a column for each effect, and with each outcome as a row of its own."""
    rng, agent = np.random.default_rng(0), screen(levels=2, blocks=1)
    arms, levels, plates = rng.integers([12, 3, 2], size=(60, 3)).T  # level 2 is not averaged over
    values = rng.normal(arms + 3 * levels + plates)
    agent.record(arms, values, levels, plates[:, None])
    fit = agent.fit
    *variances, plate, noise = fit._learn_variances(agent.terms, None)
    rows, targets = [np.ones((60, 1)), np.eye(2)[plates]], [np.ones((12, 1)), np.zeros((12, 2))]
    priors = [fit.unit, plate, plate]
    for term, variance in zip(agent.terms, variances, strict=True):
        columns = np.eye(term.groups.max() + 1)[term.groups]
        for level in range(3) if term.per_level else [None]:
            rows.append(columns[arms] * (1 if level is None else (levels == level)[:, None]))
            targets.append(columns * (1 if level is None else (level < 2) / 2))
            priors += [variance] * columns.shape[1]
    x, average = np.hstack(rows), np.hstack(targets)
    covariance = np.linalg.inv(np.diag(1 / np.array(priors)) + x.T @ x / noise)
    mean = values.mean() + average @ covariance @ x.T @ (values - values.mean()) / noise
    assert fit.mean == pytest.approx(mean)
    assert fit.covariance == pytest.approx(average @ covariance @ average.T)


def test_a_design_foresees_the_variances_that_measuring_gives():
    agent = agents.BayesChallenger(Problem(TopK(4, 1), family=Gaussian([1, 2, 1, 3])))
    agent.record([0, 1, 2, 2], [1, 0, 2, 3])
    contrast, covariance = np.array([1.0, -1, 0, 0]), agent.fit.covariance
    design = Design(agent.fit, contrast[None], np.ones(1), np.array([[a, 0] for a in range(4)]))
    for arm, noise in ((1, 4), (0, 1), (1, 4)):
        before, score = contrast @ covariance @ contrast, design.scores()[arm]
        covariance = np.linalg.inv(np.linalg.inv(covariance) + np.diag(np.eye(4)[arm]) / noise)
        design.add(arm)
        assert design.spreads[0] == pytest.approx(contrast @ covariance @ contrast)
        assert score == pytest.approx(1 - design.spreads[0] / before)


def test_it_learns_which_kinds_of_effect_matter():
    rng, agent = np.random.default_rng(0), screen(levels=10)
    arms, levels = rng.integers([12, 10], size=(400, 2)).T
    agent.record(arms, rng.normal(10 * FACTORS[arms, 0], 2), levels)
    first, second, *_, noise = agent.fit._learn_variances(agent.terms, None)
    assert first > 5 * second
    assert noise == pytest.approx(4, rel=0.25)  # its standard error is 7%


def test_a_first_plate_is_random_and_meets_every_level():
    plates = [[arm for arm, _ in screen(seed, levels=5).plan(8)] for seed in range(10)]
    assert len({tuple(plate) for plate in plates}) == 10
    for plate in plates:
        assert [len(set(column)) for column in FACTORS[plate].T] == [4, 3]


def test_a_retired_arm_is_neither_measured_nor_named_and_late_wells_count():
    agent = screen(retired=[11])
    agent.record(np.arange(48) % 12, np.arange(48) % 12 + np.arange(48) % 5)
    assert 11 not in {arm for arm, _ in agent.plan(20) + agent.plan(20, np.ones(12))}
    assert (agent.recommend().argmax(), agent.chances()[11]) == (10, 0)
    assert agent.chances().sum() == pytest.approx(1)
    assert agent.plan(1, pending=[(10, 0)] * 50) != [(10, 0)]


def test_features_tell_it_of_arms_that_it_never_played():
    features = np.linspace(0, 1, 30)[:, None]
    agent = agents.BayesChallenger(Problem(TopK(30, 1), family=Gaussian(0.01), features=features))
    agent.record(range(0, 28, 3), features[0:28:3, 0])
    assert agent.recommend().argmax() in (28, 29)


@pytest.mark.parametrize("env_id", ["BestArm-Grid-v0", "Matching-v0", "Routing-v0"])
def test_it_nearly_finds_the_best_action_of_any_structure(env_id):
    env = gymnasium.make(env_id)
    instance = env.unwrapped.instance
    agent = agents.BayesChallenger(env, seed=0, answers="best-action", budget=250)
    env.reset(seed=0)
    while not agent.done:
        observation, *_, info = env.step(agent.act())
        assert not info["repaired"]
        agent.observe(observation)
    env.action_space.seed(0)
    random = np.mean([instance.value(env.action_space.sample()) for _ in range(100)])
    assert instance.value(agent.recommend()) > (random + instance.best.value) / 2


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match=r"factors has shape \(3, 2\)"):
        agents.BayesChallenger(Problem(TopK(4, 1)), factors=FACTORS[:3])
    with pytest.raises(ValueError, match="at most 5,000"):
        agents.BayesChallenger(Problem(TopK(5001, 1)))
    with pytest.raises(ValueError, match="arm is 12"):
        screen().record([12], [1.0])
    with pytest.raises(ValueError, match=r"values\[0\] is nan"):
        screen().record([1], [np.nan])


def five_arms(**options):
    return agents.BayesChallenger(Problem(TopK(5, 1)), seed=0, **options)


def test_equal_outcomes_favour_no_arm():
    (agent := five_arms()).record(arms := np.repeat(range(5), [2, 5, 5, 6, 6]), 0.1 + 0 * arms)
    assert agent.chances().max() < 0.4


def test_one_factor_is_shared_and_an_array_of_them_is_saved(tmp_path):
    (agent := five_arms(factors=np.array([[*"xxyyz"]]).T)).record([0, 2] * 3, [1, 0] * 3)
    agent.save(tmp_path / "a")
    mean = agents.load(tmp_path / "a").fit.mean
    assert mean[1] > mean[4] > mean[3]


def test_what_cannot_be_is_refused():
    for arms, values, message in [([1.7], [1], "arm is 1.7"), ([1], [7], "7")]:
        with pytest.raises(ValueError, match=message):
            five_arms().record(arms, values)
    with pytest.raises(ValueError, match="Retire fewer"):
        five_arms(retired=[0, 1, 2], answers="top-3")
