"""LinUCB and LinTS with contexts. test_linear_model.py checks the posterior that they share."""

import numpy as np
import pytest

import agents
import combgym
from agents import CTS, LinTS, LinUCB
from combgym import Problem
from combgym.families import Bounded

both = pytest.mark.parametrize("kind", [LinUCB, LinTS])


def offers(**options):
    return Problem.from_labels(["left", "right"], context_shape=2, **options)


def serve(agent, rounds, seed=0, units=(1, 1), origin=(0, 0), delay=0):
    """A loop with no environment. "right" pays if the first feature is positive, else "left"."""
    rng, problem, late, paid = np.random.default_rng(seed), agent.problem, [], []
    for x in rng.normal(size=(rounds, 2)):
        context = x * units + origin
        [name] = problem.names(agent.act(context=context))
        paid.append(int(name == ("right" if x[0] > 0 else "left")))
        late.append(problem.observation({name: paid[-1]}, context=context))
        if len(late) > delay:
            agent.observe(late.pop(rng.integers(len(late))))
    return paid


@pytest.mark.parametrize(("sense", "sign"), [("max", 1), ("min", -1)])
def test_lin_ucb_bounds_are_those_of_ridge_regression(sense, sign):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(6, 3))
    features /= np.sqrt((features**2).mean(axis=0))
    problem = Problem.from_labels(
        range(6), 2, family="gaussian", sigma=2, sense=sense, features=features
    )
    agent = LinUCB(problem, seed=0, exploration=3, prior_scale=1, intercept=False)
    gram, moments = 4 * np.eye(3), np.zeros(3)  # the ridge is σ² over the prior's variance
    for t in range(1, 20):
        inverse = np.linalg.inv(gram)
        widths = 2 * np.sqrt(3 * np.log(t + 1) * np.diag(features @ inverse @ features.T))
        bounds = features @ inverse @ moments + sign * widths
        assert agent.bounds() == pytest.approx(bounds)
        arms, outcomes = np.flatnonzero(agent.act()), rng.normal(size=2)
        assert set(arms) == set(np.argsort(sign * bounds)[-2:])
        agent.observe(problem.observation(dict(zip(arms.tolist(), outcomes, strict=True))))
        gram += features[arms].T @ features[arms]
        moments += outcomes @ features[arms]


@pytest.mark.compiles
def test_contexts_cut_the_regret_of_cts_to_under_a_fifth():
    players = {"lin-ucb": LinUCB, "lin-ts": LinTS, "cts": CTS}
    final = combgym.simulate("Contextual-v0", players, rounds=5000, seeds=3).final
    regret = final.groupby("agent").regret.mean()
    assert max(regret["lin-ucb"], regret["lin-ts"]) < regret["cts"] / 5


@both
def test_the_units_of_the_features_do_not_matter(kind):
    paid = serve(kind(offers(), seed=0), 200)
    assert np.mean(paid[100:]) > 0.85  # 0.5 without the context
    assert serve(kind(offers(), seed=0), 200, units=(1e-9, 1e6), origin=(0, 1.7e9)) == paid


@both
def test_late_feedback_is_matched_with_its_own_context(kind):
    assert np.mean(serve(kind(offers(), seed=0), 250, delay=20)[150:]) > 0.85


@both
def test_an_agent_saved_mid_run_continues_exactly(kind, tmp_path):
    agent = kind(offers(), seed=0, discount=0.99)
    serve(agent, 30, delay=3)
    agent.save(tmp_path / "agent")
    twin = agents.load(tmp_path / "agent")
    assert twin.estimates().equals(agent.estimates())
    assert serve(twin, 30, seed=1, units=(9, 1)) == serve(agent, 30, seed=1, units=(9, 1))
    assert twin.estimates().equals(agent.estimates())


def test_reports_are_for_the_context_given():
    agent = LinTS(offers(), seed=0)
    serve(agent, 100)
    average = agent.estimates()
    for context, action in [([2, 0], [0, 1]), ([-2, 0], [1, 0])]:
        assert agent.recommend(context).tolist() == action
        assert agent.estimates(context=context)["mean"].argmax() == np.argmax(action)
    assert agent.estimates().equals(average)
    two_copies = {"played": np.zeros((2, 2)), "context": [[2, 0], [-2, 0]]}
    assert agent.predict(two_copies, deterministic=True)[0].tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("shape", [(3,), (4, 3)])
def test_new_arms_leave_what_was_learnt(shape):
    problem = Problem.from_labels(range(4), context_shape=shape)
    agent, rng = LinUCB(problem, seed=0), np.random.default_rng(0)
    for t in range(20):
        agent.observe(problem.observation({t % 4: t % 3 // 2}, context=rng.normal(size=shape)))
    before = agent.estimates()["mean"].to_numpy()
    agent.add_arms(["new"])
    assert agent.estimates()["mean"].to_numpy()[:4] == pytest.approx(before)


@both
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: agent.act(), "needs the round's context"),
        (lambda agent: agent.act(context=[1, 2, 3]), "shape"),
        (lambda agent: agent.act(context=[1, np.nan]), "nan"),
        (lambda agent: agent.recommend([1]), "shape"),
        (lambda agent: agent.observe(offers().observation({"left": 1})), "round's context"),
        (lambda agent: serve(agent, 1, units=(1, 1e200)), "beyond ±1e100"),
        (lambda agent: type(agent)(offers(), prior_mean=0.5), "takes no prior_mean"),
        (lambda agent: type(agent)(Problem.from_labels("ab")), "needs features or contexts"),
    ],
)
def test_misuse_is_refused_in_words(kind, call, message):
    with pytest.raises(ValueError, match=message):
        call(kind(offers(), seed=0))


@both
def test_one_wild_context_does_little_harm(kind):
    agent = kind(offers(), seed=0)
    serve(agent, 200)
    serve(agent, 1, origin=(99_999, 0))
    assert np.mean(serve(agent, 100, seed=1)) > 0.85


def test_a_lasting_change_of_scale_is_followed():
    agent = LinUCB(offers(), seed=0)
    serve(agent, 30)
    assert np.mean(serve(agent, 200, seed=1, units=(1e4, 1))[100:]) > 0.85


@pytest.mark.parametrize("shape", [(2,), (3, 2)])
def test_loose_bounds_give_way_to_the_range_of_the_first_outcomes(shape):
    rng = np.random.default_rng(0)
    contexts, outcomes = rng.normal(size=(20, *shape)), rng.normal(500, 10, 20)
    means = []
    for family in (Bounded(0, 1e5), Bounded(outcomes.min(), outcomes.max())):
        problem = Problem.from_labels(range(3), family=family, context_shape=shape)
        agent = LinUCB(problem, seed=0)
        for t in range(20):
            agent.observe(problem.observation({t % 3: outcomes[t]}, context=contexts[t]))
        table = agent.estimates(context=contexts[0])
        assert (table.high - table.low).max() < 100
        means.append(table["mean"].to_numpy())
    assert means[0] == pytest.approx(means[1])
