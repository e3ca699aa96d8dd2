"""A learnt prior maximises the marginal likelihood, and draws follow the posterior under it."""

import numpy as np
import pytest
from scipy import optimize, stats

import agents
from agents import CTS, CTSGreedy
from combgym import Problem
from combgym.families import Bounded, Gaussian
from combgym.structures import TopK

N = 30


def taught(counts, means, family="bernoulli", **options):
    """An agent that starts from these totals, after its first fit."""
    problem = Problem(TopK(len(counts), 2), family=family)
    agent = CTS(problem, seed=0, prior="learned", prior_mean=means, prior_weight=counts, **options)
    agent.act()
    return agent


def play(agent, rounds, seed=0):
    rng, actions = np.random.default_rng(seed), []
    for step in range(rounds):
        action = agent.act(available=np.arange(N) % 3 > 0 if step % 7 == 0 else None)
        outcomes = action * (rng.random(N) < np.linspace(0.02, 0.4, N))
        agent.observe({"played": action, "observed": action, "outcomes": outcomes})
        actions.append(action)
    return np.array(actions)


@pytest.mark.parametrize("shapes", [(2, 98), (30, 2.5), (1.5, 3), (40, 160), (0.3, 5)])
def test_the_beta_fit_is_scipys_within_the_bounds(shapes):
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 600, 200)
    wins = rng.binomial(counts, rng.beta(*shapes, 200))
    means = -1 + 4 * wins / np.maximum(counts, 1)
    fitted = taught(counts, means, Bounded(-1, 3)).posterior.prior

    def loss(prior):
        return -stats.betabinom.logpmf(wins, counts, *prior).sum()

    bounds = [(1, 4 if shape == min(shapes) else None) for shape in shapes]
    best = optimize.minimize(loss, shapes, bounds=bounds)
    assert fitted == pytest.approx(best.x, rel=0.01)
    assert loss(fitted) < best.fun + 0.01


@pytest.mark.parametrize("spread", [0.01, 1, 1000])
def test_the_gaussian_fit_and_its_estimates_are_scipys(spread):
    rng = np.random.default_rng(0)
    counts, sigma = rng.integers(1, 30, 80), rng.uniform(0.5, 2, 80)
    means = rng.normal(rng.normal(50, spread, 80), sigma / np.sqrt(counts))
    agent = taught(counts, means, Gaussian(sigma))

    def loss(prior):
        return -stats.norm.logpdf(means, prior[0], np.sqrt(prior[1] ** 2 + sigma**2 / counts)).sum()

    bounds = [(None, None), (np.sqrt(np.mean(sigma**2)) / 4, None)]
    start = [means.mean(), means.std() + 1]
    mean, deviation = optimize.minimize(loss, start, bounds=bounds, method="Nelder-Mead").x
    assert agent.posterior.prior == pytest.approx([mean, deviation], rel=0.005)
    precision = counts / sigma**2 + deviation**-2
    centre = (counts * means / sigma**2 + mean / deviation**2) / precision
    high = stats.norm.ppf(0.975, centre, precision**-0.5)
    assert agent.estimates().high.to_numpy() == pytest.approx(high, abs=0.005)


def test_without_a_win_the_prior_stays_finite_and_estimates_use_it():
    assert taught(np.zeros(5), 0).posterior.prior.tolist() == [1, 1]
    agent = taught(np.array([10, 10, 0]), 0)
    a, b = agent.posterior.prior
    assert b / a == pytest.approx(21)
    assert agent.estimates().high.iloc[0] == pytest.approx(stats.beta.ppf(0.975, a, b + 10))


@pytest.mark.parametrize("posterior", ["beta", "gaussian"])
def test_lazy_draws_are_exact_straight_after_a_refit(posterior):
    """The prior swings between two fits, so a schedule left over from the other would show."""
    rng, repeats = np.random.default_rng(0), 500
    counts = np.where(np.arange(N) < 10, 60.0, 0.0)
    sums = np.round(counts * np.linspace(0.3, 1.3, N))
    sigma = {"sigma": 0.5} if posterior == "gaussian" else {}
    agent = taught(counts, sums / 60, posterior=posterior, sampler="lazy", **sigma)
    prior, picks = agent.posterior.prior.copy(), np.zeros(N)
    for _ in range(repeats):
        agent.posterior.prior[:] = (1, 50) if posterior == "beta" else (-1, 0.125)
        agent.sampler.wheel.end = 0
        agent.act()
        agent.posterior.until_refit = 0
        agent.sampler.update(np.zeros(0, np.int64), np.zeros(N))
        picks += agent.act() + agent.act() + agent.act()
    if posterior == "beta":
        draws = rng.beta(prior[0] + sums, prior[1] + counts - sums, (20_000, N))
    else:
        precision = 4 * counts + prior[1] ** -2
        centre = (4 * sums + prior[0] / prior[1] ** 2) / precision
        draws = rng.normal(centre, precision**-0.5, (20_000, N))
    expected = np.bincount(np.argpartition(draws, -2)[:, -2:].ravel(), minlength=N)
    table = np.add.reduceat([picks, expected], [0, 8, 9, 10, 20], axis=1)
    assert stats.chi2_contingency(table).pvalue > 1e-3


@pytest.mark.parametrize("posterior", ["beta", "gaussian"])
@pytest.mark.parametrize(("kind", "sampler"), [(CTS, "lazy"), (CTSGreedy, "plain")])
def test_a_loaded_agent_continues_exactly(tmp_path, kind, sampler, posterior):
    options = {"posterior": posterior, "sampler": sampler, "prior": "learned"}
    agent = kind(Problem(TopK(N, 2)), seed=0, **options)
    for rounds in (0, 1, 17):
        play(agent, rounds)
        agent.save(tmp_path / "saved")
        twin = agents.load(tmp_path / "saved")
        twin.estimates()  # which must change nothing
        assert (play(agent, 15) == play(twin, 15)).all()
        assert (agent.posterior.prior == twin.posterior.prior).all()


@pytest.mark.parametrize(("discount", "kept_for"), [(1, 20), (0.9, 2)])
def test_a_prior_is_kept_until_the_evidence_has_grown_by_a_fifth(discount, kept_for):
    agent = CTS(Problem(TopK(N, 2)), seed=0, prior="learned", discount=discount)
    for step in range(100):
        agent.observe(agent.problem.observation({step % N: step % 4 == 0}))
    agent.posterior.refit()
    priors = []
    for _ in range(kept_for + 1):
        agent.act()
        priors.append(tuple(agent.posterior.prior))
        agent.observe(agent.problem.observation({0: 1}))
    assert len(set(priors[:-1])) == 1
    assert priors[-1] != priors[0]


def test_other_posteriors_and_priors_are_refused(cli):
    with pytest.raises(ValueError, match=r"Beta or Gaussian posterior.*'gamma'"):
        CTS(Problem(TopK(3, 1), family="poisson"), prior="learned")
    code, printed = cli("run", "TopK-v0", "--agent", "cts:prior=lerned")
    assert code != 0
    assert "learned" in printed
