"""HybridFTRL and FTPL, and the importance weighting that they share."""

import math

import gymnasium
import numpy as np
import pytest
from scipy import optimize

import agents
import combgym
from agents.saving.state import state_of
from combgym import Problem
from combgym.families import Bounded
from combgym.structures import Explicit, Partition, Path, TopK

BOTH = pytest.mark.parametrize("kind", [agents.HybridFTRL, agents.FTPL])
GROUPS = [0, 1, 0, 1, 2, 1, 0]


def at(kind, problem, losses, rounds=8, **options):
    agent = kind(problem, seed=0, **options)
    agent.losses[:], agent.rounds = losses, rounds
    return agent


def feedback(action, outcomes):
    return {"played": action, "observed": action, "outcomes": action * np.asarray(outcomes, float)}


def scipy_marginals(losses, t, gamma, groups, quotas, kind="eq"):
    def objective(x):
        return losses @ x + math.sqrt(t) * (gamma * (1 - x) * np.log(1 - x) - np.sqrt(x)).sum()

    rows = np.equal.outer(range(len(quotas)), groups)
    return optimize.minimize(
        objective,
        np.full(len(losses), 0.3),
        method="SLSQP",
        bounds=[(1e-9, 1 - 1e-9)] * len(losses),
        constraints={"type": kind, "fun": lambda x: quotas - rows @ x},
        options={"ftol": 1e-14, "maxiter": 500},
    ).x


@pytest.mark.parametrize(
    ("structure", "groups", "quotas", "gamma"),
    [
        (TopK(10, 5), [0] * 10, [5], 1 / math.sqrt(math.log(5))),
        (TopK(6, 1), [0] * 6, [1], 1),
        (TopK(10, 7), [0] * 10, [7], 1 / math.sqrt(math.log(3))),
        (Partition(list("ababab"), [2, 1]), [0, 1] * 3, [2, 1], 1 / math.sqrt(math.log(3))),
        (Partition(GROUPS, 1, at_most=True), GROUPS, [1, 1, 1], 1),
    ],
)
def test_the_marginals_are_scipys(structure, groups, quotas, gamma):
    agent, rng = agents.HybridFTRL(Problem(structure)), np.random.default_rng(0)
    kind = "ineq" if getattr(structure, "at_most", False) else "eq"
    for t in (1, 9, 400):
        agent.losses[:] = rng.normal(0.3, 0.5, structure.n) * math.sqrt(t)
        agent.rounds = t - 1
        expected = scipy_marginals(2 * agent.losses, t, gamma, groups, quotas, kind)
        np.testing.assert_allclose(agent.probabilities(), expected, atol=1e-5)


@pytest.mark.parametrize("at_most", [False, True])
def test_the_solver_converges_from_any_start(at_most):
    rng = np.random.default_rng(0)
    agent = agents.HybridFTRL(Problem(Partition([0] * 6, 3, at_most=at_most)), seed=0, gamma=0.5)
    for _ in range(150):
        agent.losses[:] = rng.normal(size=6).round(1) * 10 ** rng.uniform(-2, 6)
        x = agent.probabilities()
        assert agent.act().sum() <= 3
        assert x.sum() == pytest.approx(3, abs=1e-9) or (at_most and x.sum() < 3)
        inside = x < 0.999  # there the objective's slope is -λ for every unit
        slopes = 2 * agent.losses[inside] - 0.5 / np.sqrt(x[inside]) - 0.5 * np.log1p(-x[inside])
        assert np.abs(slopes - slopes[:1]).max(initial=0) < 1e-6 * (1 + np.abs(agent.losses).max())


@BOTH
@pytest.mark.parametrize(
    ("structure", "available"),
    [
        (TopK(7, 3), None),
        (Partition(GROUPS, [2, 1, 1]), [1, 1, 0, 0, 1, 1, 1]),
        (Partition(GROUPS, [2, 0, 1], at_most=True), None),
    ],
)
def test_units_are_played_with_the_reported_chances(kind, structure, available):
    agent = at(kind, Problem(structure), [0, 1, 3, 9, 2, -1, -3], max_delay=0)
    reported = agent.probabilities(available)
    actions = np.array([agent.act(available=available) for _ in range(1500)])
    assert all(structure.why_not(action) is None for action in actions[:200])
    # Four standard errors, among them that of FTPL's 1,000 samples.
    error = np.sqrt(reported * (1 - reported) * (1 / 1500 + (kind is agents.FTPL) / 1000))
    assert (np.abs(actions.mean(axis=0) - reported) <= 4 * error + 1e-9).all()


def test_ftpl_has_the_papers_learning_rate():
    """Of two arms, the one that is behind by g / η leads with probability exp(-g) / 2."""
    agent = at(agents.FTPL, Problem(TopK(2, 1)), [0, 15], rounds=99)
    chance = math.exp(-15 * math.sqrt((math.log(2) + 1) / 400)) / 2
    assert agent.probabilities(samples=10_000)[1] == pytest.approx(chance, abs=0.016)  # 4 errors


def mean_estimates(agent, outcomes, draws=2000):
    """The mean, and its standard error, of what one round adds to the estimated losses."""
    losses, rounds, added = agent.losses.copy(), agent.rounds, []
    for _ in range(draws):
        action = agent.act()
        observed = np.isin(range(len(outcomes)), agent.problem.units.arms_in(action))
        agent.observe(feedback(observed, outcomes) | {"played": action})
        added.append(agent.losses - losses)
        agent.losses[:], agent.rounds = losses, rounds
    return np.mean(added, axis=0), np.std(added, axis=0) / math.sqrt(draws)


@pytest.mark.parametrize(("sense", "sign"), [("max", -1), ("min", 1)])
@pytest.mark.parametrize(
    ("kind", "options"), [(agents.HybridFTRL, {}), (agents.FTPL, {"resamples": 1000})]
)
def test_the_estimates_are_unbiased(kind, options, sense, sign):
    problem = Problem(TopK(3, 1), None, Bounded(2, 6), sense=sense, units=[[0], [1, 2], [2]])
    found, error = mean_estimates(at(kind, problem, [0, 6, 12], **options), [3, 5, 2.5])
    assert (np.abs(found - sign * np.array([3, 7.5, 2.5])) < 4 * error).all()


@pytest.mark.parametrize("options", [{"resamples": 3}, {"rounds": 1}])  # ⌈√(4 × 2)⌉ is 3 too
def test_a_limit_on_resampling_has_the_known_bias(options):
    agent = at(agents.FTPL, Problem(TopK(4, 1), sense="min"), 0, **options)
    found, error = mean_estimates(agent, [1, 1, 1, 1])
    assert (np.abs(found - (1 - 0.75**3)) < 4 * error).all()


@BOTH
def test_asking_for_probabilities_changes_nothing(kind):
    asked, left = (kind(Problem(TopK(4, 2)), seed=0) for _ in range(2))
    for outcomes in np.random.default_rng(0).integers(0, 2, (5, 4)):
        before = asked.probabilities()
        asked.probabilities([1, 0, 1, 1])
        for agent in (asked, left):
            action = agent.act()
            if agent is asked:
                np.testing.assert_allclose(asked.probabilities(), before, atol=1e-9)
            agent.observe(feedback(action, outcomes))
    np.testing.assert_equal(state_of(asked), state_of(left))


@pytest.mark.parametrize("delay", [0, 7])
def test_late_feedback_is_weighted_by_its_own_round(delay, tmp_path):
    agent = agents.HybridFTRL(Problem(TopK(4, 2), sense="min"), seed=0, max_delay=7)
    late, expected = [], np.zeros(4)
    for t, outcomes in enumerate(np.random.default_rng(0).integers(0, 2, (60, 4))):
        x, action = agent.probabilities(), agent.act()
        late.append((feedback(action, outcomes), action * outcomes / x))
        if t == 30:
            agent.save(tmp_path / "agent")
            agent = agents.load(tmp_path / "agent")
        if len(late) > delay:
            observation, estimate = late.pop(0)
            agent.observe(observation)
            expected += estimate
    np.testing.assert_allclose(agent.losses, expected)


def test_feedback_can_come_in_pieces_and_out_of_order():
    problem = Problem(TopK(4, 2), sense="min")
    agent = at(agents.HybridFTRL, problem, 0, rounds=0)
    agent.act(available=[1, 1, 0, 0])  # both weights are 1
    agent.losses[:] = [0, 0, 9, 0]
    x = agent.probabilities([1, 0, 1, 1])
    assert agent.act(available=[1, 0, 1, 1]).tolist() == [1, 0, 0, 1]
    agent.losses[:] = 0
    for outcomes in ({0: 1, 3: 1}, {1: 1}, {0: 1}):
        agent.observe(problem.observation(outcomes))
    # Unit 3 was absent from the first round, which reports last, so it counts as its average, 1.
    np.testing.assert_allclose(agent.losses, [1 + 1 / x[0], 1, 0, 1 / x[3] + 1])
    assert (agent.rounds, agent.waiting.n_rows) == (2, 0)


@BOTH
def test_an_arm_gains_nothing_by_being_absent_or_unobserved(kind):
    agent, rng = kind(Problem(TopK(3, 1)), seed=0), np.random.default_rng(0)
    for _ in range(600):
        action = agent.act(available=[1, rng.random() < 0.1, 1])
        observed = action * [1, 1, rng.random() < 0.2]
        agent.observe(feedback(observed, [0.7, 0.2, 0.2]) | {"played": action})
    assert agent.probabilities()[0] > 0.9


@BOTH
def test_unbounded_outcomes_need_no_scale(kind):
    played = []
    for size in (1, 1024):
        problem = Problem.from_labels(range(4), 2, family="gaussian", sigma=size / 4)
        env = combgym.make_env(combgym.Instance(problem, size * np.array([5, 6, 5, 6])))
        played.append(combgym.simulate(env, {"agent": kind}, 600, 1).plays["agent"][0])
    assert played[0].tolist() == played[1].tolist()
    assert played[0][[1, 3]].min() > 450


CYCLES = Path(
    [("s", "a"), ("s", "b"), ("a", "b"), ("a", "t"), ("b", "t")], "s", "t", directed=False
)


@pytest.mark.parametrize(
    ("structure", "sense", "means"),
    [
        (CYCLES, "min", [0.1, 0.9, 0.1, 0.9, 0.1]),  # the best route has the most edges
        (Explicit([[0], [1, 2], [0, 3, 4]]), "max", [0.1, 0.9, 0.9, 0.1, 0.1]),
    ],
)
def test_ftpl_learns_among_actions_of_different_sizes(structure, sense, means):
    instance = combgym.Instance(Problem(structure, sense=sense), means)
    both = {"ftpl": agents.FTPL, "random": agents.Random}
    results = combgym.simulate(combgym.make_env(instance), both, 1500, 1)
    assert results.final.regret[0] < results.final.regret[1] / 3
    assert results.runs[0].recommendation.tolist() == instance.best.action.tolist()


@BOTH
def test_new_arms_get_their_turn(kind):
    agent = kind(Problem(TopK(3, 1)), seed=0)
    for _ in range(200):
        agent.observe(feedback(agent.act(), [0.9, 0.1, 0.1]))
    agent.add_arms(["new"])
    assert agent.probabilities()[3] == pytest.approx(agent.probabilities()[0], abs=0.13)
    assert agent.probabilities()[3] > 0.3


def test_refusals():
    with pytest.raises(ValueError, match=r"not on Path.*Use FTPL"):
        agents.HybridFTRL(Problem(CYCLES, sense="min"))
    env = gymnasium.make("TopK-v0")
    for name, value in {"gamma": 0, "learning_rate": -1, "max_delay": 10**9}.items():
        with pytest.raises(ValueError, match=f"{name} is {value}"):
            agents.HybridFTRL(env, **{name: value})
    with pytest.raises(ValueError, match="resamples is 0"):
        agents.FTPL(env, resamples=0)


@BOTH
def test_a_mask_counts_only_once_its_round_reports(kind, tmp_path):
    problem = Problem(TopK(3, 1), sense="min")
    agent = kind(problem, seed=0)
    agent.observe(problem.observation({0: 1}))
    before = agent.probabilities()
    actions = [agent.act(available=[0, 1, 1]) for _ in range(50)]
    np.testing.assert_allclose(agent.probabilities(), before, atol=1e-9)
    agent.save(tmp_path / "agent")
    agent = agents.load(tmp_path / "agent")
    for action in actions:
        agent.observe(feedback(action, [0, 0, 0]))
    assert agent.losses.tolist() == [51, 0, 0]
    agent.observe(feedback(agent.act(), [0, 0, 0]))  # in a row that has held a mask
    assert agent.losses.tolist() == [51, 0, 0]


def test_lost_results_do_not_make_the_weights_stale():
    agent, rng = agents.HybridFTRL(Problem(TopK(5, 1)), seed=0), np.random.default_rng(0)
    ratios = []
    for _ in range(1000):
        x, action = agent.probabilities(), agent.act()
        if rng.random() > 0.3:
            agent.observe(feedback(action, rng.random(5) < [0.7, 0.5, 0.5, 0.5, 0.5]))
            ratios.append((agent.weights * x) @ action)
    assert np.quantile(ratios[-300:], [0.05, 0.95]) == pytest.approx([1, 1], abs=0.1)
