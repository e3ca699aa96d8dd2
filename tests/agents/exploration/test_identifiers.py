import functools
import itertools

import gymnasium
import networkx as nx
import numpy as np
import pytest

import agents
import combgym
from agents import CombGame, SoftChallenger, Uniform
from combgym import Instance, Problem, make_env
from combgym.experiments.loop import Loop
from combgym.families import Bernoulli, Bounded, Exponential, Gaussian, Poisson
from combgym.structures import Matching, Path, TopK

AGENTS = {"uniform": Uniform, "soft": SoftChallenger, "lloo": CombGame}
LATTICE = list(nx.grid_2d_graph(3, 3).edges)


def plain(family, *arguments):
    """A family that is not compiled, so that agents run without compiling for each pairing."""
    return type("Plain", (family,), {})(*arguments)


def play(agent, instance, rounds=3000):
    """Feed the agent until it is done, checking its actions; return the rounds."""
    problem, rng = instance.problem, np.random.default_rng(0)
    for t in range(rounds):
        if agent.done:
            return t
        action = agent.act()
        assert problem.structure.why_not(action) is None
        arms = problem.units.arms_in(action)
        outcomes = {arm: instance.source.draw(arm, instance.means[arm], rng) for arm in arms}
        agent.observe(problem.observation(outcomes, action))
    return rounds


@pytest.fixture(params=AGENTS)
def kind(request):
    return AGENTS[request.param]


@pytest.fixture(scope="module")
def batch():
    return gymnasium.make("BestArm-Batch-v0", d=10, sigma=0.02)


def test_fused_and_stepwise_runs_are_identical_and_stop_when_the_standing_does(kind, batch):
    loop = Loop(batch, kind, 3, until_done=True)
    loop.play_to(10**6)
    agent, rounds = kind(batch, seed=3), 0
    batch.reset(seed=3)
    while not agent.done:
        agent.observe(batch.step(agent.act())[0])
        assert agent.standing().done == agent.done
        rounds += 1
    assert loop.is_fused
    assert (rounds, agent.statistics.sums.tolist()) == (
        loop.rounds,
        loop.agent.statistics.sums.tolist(),
    )


def test_errors_are_rare_and_the_soft_challenger_is_quick(batch):
    hasty = {name: functools.partial(k, threshold="heuristic") for name, k in AGENTS.items()}
    final = combgym.identify(batch, hasty, seeds=100).final
    assert final.stopped.all()
    assert final.groupby("agent").correct.mean().min() >= 0.9
    rounds = final.groupby("agent").rounds.mean()
    assert rounds["soft"] < 0.6 * rounds["uniform"]


@pytest.mark.compiles
def test_tied_answers_seldom_stop_unless_epsilon_allows(kind):
    """A tight rule mistakes a tie for a lead about as often as δ allows, so δ is small here."""
    env = gymnasium.make("TopK-v0", means=[0.5, 0.5, 0.1], family="gaussian", sigma=0.1)
    both = {
        "exact": functools.partial(kind, delta=1e-3),
        "near": functools.partial(kind, epsilon=0.05),
    }
    final = combgym.identify(env, both, seeds=5, max_rounds=20_000).final
    assert final.stopped.tolist() == [False] * 5 + [True] * 5
    assert (final.rounds[:5] == 20_000).all()
    assert final.correct.all()


@pytest.mark.parametrize(
    ("family", "means"),
    [
        (plain(Bernoulli), [0, 1, 0.1, 0]),
        (plain(Bounded, -1, 3), [0, 2.9, -1, -0.5]),
        (plain(Poisson), [0, 9, 1, 2]),
        (plain(Exponential), [1, 30, 2, 0]),
    ],
)
def test_every_family(kind, family, means):
    instance = Instance(Problem(TopK(4, 2), family=family), means)
    agent = kind(instance.problem, seed=0, threshold="heuristic")
    assert play(agent, instance) < 300
    assert agent.recommend().tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("structure", "units"),
    [
        (Path(LATTICE, (0, 0), (2, 2)), None),
        (Path(LATTICE, (0, 0), (2, 2), directed=False), None),
        (Matching(itertools.product("abc", "xyz")), None),
        (TopK(4, 2), [[0, 1], [1, 2], [3], [4, 5, 6]]),
    ],
    ids=["lattice", "cycles", "matching", "units"],
)
def test_the_cheapest_action(kind, structure, units):
    problem = Problem(structure, family=plain(Gaussian, 0.2), sense="min", units=units)
    instance = Instance(problem, np.random.default_rng(2).uniform(0.2, 2, problem.n_arms))
    agent = kind(problem, seed=0, answers="best-action", threshold="heuristic")
    assert play(agent, instance) < 3000
    assert np.array_equal(
        agent.recommend().nonzero()[0], problem.units.arms_in(instance.best.action)
    )
    assert agent.standing().done


@pytest.mark.parametrize("learner", ["lloo", "ofw"])
@pytest.mark.parametrize("env_id", ["BestArm-Batch-v0", "BestArm-Grid-v0"])
def test_oracle_learners_never_enumerate(learner, env_id, monkeypatch):
    options = {"d": 200, "k": 10} if "Batch" in env_id else {"stages": 16}
    instance = gymnasium.make(env_id, **options).unwrapped.instance
    structure = instance.problem.structure
    monkeypatch.setattr(type(structure), "sets", None)
    problem = Problem(structure, family=plain(Gaussian, 0.1))
    agent = CombGame(problem, seed=0, learner=learner)
    play(agent, Instance(problem, instance.means), 120)
    assert agent.statistics.counts.min() > 0
    assert agent.learner.actions.opening_size < agent.learner.actions.size <= 120


def test_proposals_vary_without_feedback_and_respect_availability(kind, batch):
    agent = kind(batch, seed=0)
    assert sum(agent.act() for _ in range(8)).min() > 0
    for arm in range(10):  # a log, of actions never proposed
        agent.observe(agent.problem.observation({arm: 0.3 - arm / 1000, (arm + 1) % 10: None}))
    assert len({agent.act().tobytes() for _ in range(8)}) > 2
    available = np.array([0, 1, 0, 1, 1, 1, 0, 0, 0, 1])
    for _ in range(300):
        action = agent.act(available=available)
        assert action.sum() == action @ available == 3
        agent.observe(agent.problem.observation(dict.fromkeys(action.nonzero()[0], 0.25)))
    assert not agent.done


def test_a_link_that_is_down_can_force_a_route_against_the_orientation():
    edges = list(nx.grid_2d_graph(6, 6).edges)
    network = Path(edges, (0, 0), (5, 5), directed=False)
    agent = Uniform(Problem(network, family="exponential", sense="min"), seed=0)
    routes = (np.bincount(route, minlength=len(edges)) for route in network.sets())
    route = next(r for r in routes if agent.masked_oracle.structure.why_not(r))
    assert np.array_equal(agent.act(available=route), route)


def test_the_order_of_feedback_does_not_matter(batch):
    batch.reset(seed=0)
    log = [batch.step(batch.action_space.sample())[0] for _ in range(60)]
    forward, backward = SoftChallenger(batch), CombGame(batch)
    for first, last in zip(log, reversed(log), strict=True):
        forward.observe(first)
        backward.observe(last)
    assert forward.standing().evidence == pytest.approx(backward.standing().evidence)


def test_estimates():
    agent = Uniform(Problem.from_labels("ab", family="gaussian", sigma=2))
    for outcome in (1, 5):
        agent.observe(agent.problem.observation({"a": outcome}))
    table, width = agent.estimates(), 2 * np.sqrt(np.log(40))
    assert table.loc["a"].tolist() == pytest.approx([2, 3, 3 - width, 3 + width])
    assert table.loc["b"].tolist() == pytest.approx([0, np.nan, -np.inf, np.inf], nan_ok=True)


@pytest.mark.parametrize("learner", ["lloo", "ofw", "adahedge", "hedge"])
def test_a_saved_game_continues_exactly(learner, tmp_path):
    problem = Problem(TopK(8, 3), family=plain(Gaussian, 1.0))
    instance = Instance(problem, np.zeros(8))
    agent = CombGame(problem, seed=0, learner=learner, answers="top-3", epsilon=0.01)
    play(agent, instance, 70)
    agent.save(tmp_path / "agent")
    loaded = agents.load(tmp_path / "agent", problem=problem)
    for each in (agent, loaded):
        play(each, instance, 30)
    assert np.array_equal(agent.statistics.sums, loaded.statistics.sums)


@pytest.mark.parametrize(
    "options", [{"learner": "lloo2"}, {"tracking": "e"}, {"shared": "no"}, {"threshold": "x"}]
)
def test_bad_options_are_refused(options, batch):
    with pytest.raises(ValueError, match=next(iter(options))):
        CombGame(batch, **options)


def test_a_plain_agent_is_scored_on_its_own_question():
    class Stubborn:
        answers, done = "worst-arm", False

        def __init__(self, problem, seed):
            self.named = np.eye(2, dtype=int)[seed]

        def act(self):
            return self.named

        def observe(self, observation):
            self.done = True

        recommend = act

    env = make_env(Instance(Problem(TopK(2, 1)), [0.2, 0.8]))
    final = combgym.identify(env, {"mine": Stubborn}, seeds=2).final
    assert final[["rounds", "stopped", "correct"]].values.tolist() == [[1, 1, 1], [1, 1, 0]]
    with pytest.raises(ValueError, match="has no `done`"):
        combgym.identify(env, {"cts": agents.CTS})
