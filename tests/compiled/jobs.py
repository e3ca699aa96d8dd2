"""Short jobs that between them run every built-in kernel. Each returns all that it worked out.

A job takes seconds to compile, so each combines as many parts as it can. A new kernel joins one.
"""

from functools import partial
from unittest import mock

import gymnasium
import networkx as nx
import numpy as np

import agents
import combgym
from agents.exploration.game.lloo import LLOO
from agents.exploration.game.ofw import OFW
from agents.remaining import without
from combgym import Instance, Problem, make_env
from combgym.campaigns.stopping import procedure_of
from combgym.compiled import compiled, kernel
from combgym.families import Bounded, Exponential, Family, Gaussian, Poisson
from combgym.identification import Bennett, Betting, GaussianMixture, Rule, StoppingRule
from combgym.oracles import MaskedOracle
from combgym.outcomes import PositionBased, Replay, Rows, Source
from combgym.rewards import Reward
from combgym.structures import (
    Explicit,
    Knapsack,
    Matching,
    Partition,
    Path,
    Slates,
    SpanningTree,
    Structure,
    TopK,
)
from combgym.totals import Totals
from combgym.wrappers import Drift, RecordRegret
from tests.campaigns.test_stopping import plan_of

make = gymnasium.make
MEANS = [0.8, 0.3, 0.6, 0.45, 0.7, 0.2]
MANY = [(7 * arm % 40 + 1) / 42 for arm in range(40)]
FEATURES = [[arm % 3 / 2, arm / 6] for arm in range(6)]
TABLE = np.random.default_rng(0).random((200, 6)) * MEANS
LATTICE = list(nx.grid_2d_graph(3, 3).edges)


def world(structure, means=None, family="bernoulli", sense="max", **options):
    means = MANY[: structure.n] if means is None else means
    return make_env(Instance(Problem(structure, family=family, sense=sense), means), **options)


def fused(run, env, kind, **options):
    made = []

    def factory(problem, seed):
        made.append(kind(problem, seed=seed, **options))
        return made[-1]

    results = run(env, {"agent": factory}, seeds=1)
    assert results.final.compiled.all()
    return results.curves.drop(columns="seconds", errors="ignore"), results.runs[0].plays, made[-1]


def simulate(env, kind, rounds=120, **options):
    return fused(partial(combgym.simulate, rounds=rounds), env, kind, **options)


def identify(env, kind, rounds=120, **options):
    *run, agent = fused(partial(combgym.identify, max_rounds=rounds), env, kind, **options)
    return run, agent


def by_hand(env, kind, rounds=40, delay=0, masked=False, **options):
    """The user's own loop, with feedback that comes `delay` rounds late."""
    agent, (observation, _), actions = kind(env, seed=0, **options), env.reset(seed=0), []
    for played in range(rounds):
        n = env.action_space.n
        mask = np.arange(n) != played % n if masked and played % 2 else None
        actions.append(agent.act(observation, mask))
        if played >= delay:
            observation = env.step(actions[played - delay])[0]
            agent.observe(observation)
    return actions, agent.recommend(), agent


def standing(problem, answers="best-action", count=60, **options):
    counts = count + 7 * np.arange(problem.n_arms)
    means = np.resize(MANY, problem.n_arms)
    return StoppingRule(problem, answers=answers, **options).standing(counts, counts * means)


def by_label():
    """Pending rounds, a short list of what is available, and an arm that keeps failing."""
    problem = Problem(TopK(40, 2), family=Gaussian())
    agent, rng = agents.CTS(problem, seed=0, sampler="lazy"), np.random.default_rng(0)
    chosen = []
    for t in range(150):
        chosen.append(agent.select(available=[0, 1, 2] if t % 2 else None))
        agent.update({arm: rng.normal(MANY[arm]) if arm else np.nan for arm in chosen[-1]})
    return chosen, agent


def campaigns():
    found = []
    for noise in [{"sigma": 0.3}, {"sigma": 0.3, "low": 0, "high": 1}]:
        plan = plan_of(3, **{"low": None, "high": None} | noise, rule="betting")
        rule = procedure_of(
            plan, Totals.from_means(np.full(3, 50), np.array(MEANS[:3]), np.full(3, 0.04))
        )
        found.append(rule.verdict())
    return found


class Batched:
    batched = True

    def __init__(self, problem, seeds):
        self.structure, self.rng = problem.structure, np.random.default_rng(0)

    def act(self):
        return self.structure.best(self.rng.random((2, self.structure.n)))

    def observe(self, observation):
        pass


class Plain:
    def __init__(self, problem, seed):
        self.act = lambda: problem.action([0, 1])

    def observe(self, observation):
        pass


def users_loops():
    results = combgym.simulate("TopK-v0", {"many": Batched, "one": Plain}, rounds=20, seeds=2)
    vector = combgym.make_vec("TopK-v0", 2, availability=0.9)
    return results.final.regret, vector.reset(seed=0), vector.step(np.ones((2, 5), np.int8))


@agents.index_policy
def ucb(mean, count, t, rng):
    return mean + 1 / count


@compiled
class Product(Reward):
    @kernel
    def value(self, chosen, means):
        return np.prod(means[chosen])


def structures():
    kinds = [
        Knapsack(2 * np.arange(60) + 100, 3001),
        Partition([0, 0, 1, 1]),
        Path(LATTICE, (0, 0), (2, 2), directed=False),
        SpanningTree(LATTICE),
        Matching(nx.complete_bipartite_graph(3, 3).edges),
    ]
    worth = 2.0 * np.arange(60) + 110  # close to the costs, which makes a knapsack hard
    best = [kinds[0].best(worth), *(kind.best(-worth[: kind.n]) for kind in kinds[1:])]
    return (
        best,
        [k.allows(np.flatnonzero(b)) for k, b in zip(kinds, best, strict=True)],
        [k.count(50) for k in kinds[1:]],
    )


def families():
    kinds = [Bounded(0, 1), Gaussian(0.3).for_arms(1), Poisson(), Exponential()]
    return [
        (kind.kl(0, mean, other), kind.tilt(0, mean, other - mean), kind.interval(0, mean, 5, 2))
        for kind in kinds
        for mean in (0.0, 1e-300, 0.3, 1.0)
        for other in (0.0, 1e-300, 0.3, 1.0)
    ]


def slates():
    problem = Problem(Slates(3, 2), context_shape=(1,))
    users = PositionBased([[0.8, 0.2, 0.4], [0.1, 0.7, 0.3]], [1, 0.5], [[3], [7]])
    return simulate(make_env(Instance(problem, users)), agents.SlateTS, 30)


def contexts():
    """Outcomes that fill little of their stated range, and then ones that have no range."""
    return [
        simulate(
            make_env(
                Instance(
                    Problem(TopK(6, 2), family=family, context_shape=(6,)), Rows(TABLE, TABLE[::-1])
                )
            ),
            agents.LinUCB,
        )
        for family in (Bounded(0, 1000), Gaussian())
    ]


def late_feedback():
    """What each kind of agent does about a round that has had no feedback."""
    kinds = [
        agents.CTS,
        agents.CLUCB,
        partial(agents.Uniform, threshold="heuristic"),
        agents.Random,
    ]
    made = [kind(Problem(TopK(4, 2)), seed=0) for kind in kinds]
    for agent in made:
        agent.mark_pending(1, 1.0)
    agents.Agent.mark_pending(made[0], 1, 1.0)
    return made


def seldom_reached():
    """Kernels that a run needs only with a user's parts, or on rare data."""
    gaussian = agents.CTS(Problem(TopK(4, 2), family=Gaussian()), seed=0, prior="learned")
    gaussian.update(dict(enumerate(MEANS[:4])))
    return [
        gaussian.posterior.sample(np.zeros(4), 0.0),
        agents.CTS(Problem(TopK(4, 2)), seed=0).posterior.centre(0),
        Rule.effective_count(Betting(0, 1), 0, 30.0, 0.5, 0.1, 1.0),
        StoppingRule(Problem(TopK(4, 2)), threshold="heuristic").criterion.efficiency(0, 1.0),
        Family.tilt(Poisson(), 0, 0.3, 0.5),
        Source.begin_round(Rows(TABLE), 1, np.random.default_rng(0)),
        Structure.allows(TopK(4, 2), np.array([0, 3])),
        GaussianMixture(1.0).log_capital(0, 30.0, 0.5, 0.1, 0.2, 1.0),
        Bennett(0, 1, 0.2).log_capital(0, 30.0, 0.5, 0.1, 0.2, 1.0),
        MaskedOracle(TopK(4, 2), np.random.default_rng(0)).best(np.array([np.inf, 1, -np.inf, 1])),
        MaskedOracle(TopK(4, 2), np.random.default_rng(0)).best(np.array([1e30, 1, 2, 3])),
        agents.FTPL(Problem(TopK(4, 2)), seed=0).probabilities(samples=20),
        without(Explicit([[0, 1], [1, 2], [3]]), np.eye(4)[0]).best(MEANS[:4]),
    ]


def influence():
    with mock.patch("combgym.rewards.influence._LEAST_SCORING_STEPS", 0):
        return simulate(make("Influence-v0", graph=nx.bull_graph(), effort=2), agents.Random, 20)


def learner(kind):
    rng = np.random.default_rng(0)
    learner = kind(MaskedOracle(TopK(16, 5), rng))
    learner.reserve(400)
    for _ in range(200):
        learner.feed(rng.normal(size=16))
        learner.actions.row_of(np.sort(rng.permutation(16)[:5]))  # many actions change its step
        if kind is LLOO:  # it ranks its actions only at horizons that are too long to interpret
            learner.horizons[:] = learner.ends[:] = 10**5
    return learner


def ranking():
    problem = Problem(TopK(220, 220), family=Gaussian(1.0))
    env, options = (
        make_env(Instance(problem, np.linspace(0, 9, 220))),
        {"answers": "top-110", "threshold": lambda t, delta: 500.0},
    )
    return identify(env, agents.SoftChallenger, 4, **options), standing(problem, **options)


JOBS = {
    "cts-greedy": lambda: simulate(make("PMC-LowerBound-v0"), agents.CTSGreedy),
    "lazy": lambda: simulate(world(TopK(40, 2)), agents.CTS, 400, sampler="lazy", prior="learned"),
    "lazy gaussian": lambda: simulate(
        world(Partition([0, 1] * 20), family=Gaussian()),
        agents.CTS,
        400,
        prior="learned",
        sampler="lazy",
    ),
    "by label": by_label,
    "joint": lambda: simulate(make("Correlated-v0"), agents.CTS, covariance="known"),
    "fitted noise": lambda: simulate(
        world(Matching(nx.complete_bipartite_graph(3, 3).edges), family=Gaussian()), agents.CTS
    ),
    "poisson": lambda: simulate(
        world(Knapsack([1, 2, 3, 2, 1, 2], 4), family="poisson"), agents.CTS
    ),
    "exponential": lambda: simulate(
        world(Path(LATTICE, (0, 0), (2, 2), directed=False), family="exponential", sense="min"),
        agents.CTS,
    ),
    "cucb": lambda: simulate(
        Drift(
            make("TopK-v0", family="poisson", availability=0.7, common_random_numbers=True), every=9
        ),
        agents.CUCB,
        discount=0.95,
    ),
    "drift by a function": lambda: by_hand(
        Drift(world(TopK(6, 2)), lambda phase: np.roll(MEANS, phase), every=9), agents.Random
    ),
    "kl-cucb": lambda: by_hand(RecordRegret(make("Cascade-v0")), agents.KLCUCB, masked=True),
    "escb": lambda: simulate(make("BatchExperiment-v0"), agents.ESCB, oracle="local-search"),
    "exact indices": lambda: [
        by_hand(world(TopK(4, 2)), kind, 9) for kind in (agents.ESCB, agents.OLSUCB)
    ],
    "bg-cts": lambda: simulate(make("Contextual-v0", n_arms=5), agents.BGCTS),
    "ols-ucb": lambda: simulate(
        world(TopK(6, 2), Replay.rows(TABLE), Bounded(0, 1)), agents.OLSUCB, oracle="greedy"
    ),
    "lin-ts": lambda: simulate(make("TopK-v0", means=MEANS, features=FEATURES), agents.LinTS),
    "lin-ucb": contexts,
    "slate-ts": lambda: simulate(make("Slate-v0", known=False), agents.SlateTS),
    "slate-ts with contexts": slates,
    "hybrid-ftrl": lambda: simulate(make("Adversarial-v0"), agents.HybridFTRL),
    "ftpl": lambda: by_hand(
        world(Explicit([[0, 1], [1, 2], [3]]), Rows(TABLE[:, :4]), Bounded(0, 1), availability=0.9),
        agents.FTPL,
        delay=2,
    ),
    "influence": influence,
    "users' loops": users_loops,
    "users' parts": lambda: simulate(
        make_env(Instance(Problem(TopK(6, 2), Product()), MEANS)), ucb, oracle="greedy"
    ),
    "structures": structures,
    "families": families,
    "campaigns": campaigns,
    "combgame": lambda: identify(make("BestArm-Batch-v0", sigma=0.05), agents.CombGame, 300),
    "lloo": lambda: learner(LLOO),
    "hedge": lambda: identify(
        make("BestArm-Batch-v0"),
        agents.CombGame,
        learner="hedge",
        tracking="d",
        threshold="heuristic",
    ),
    "adahedge": lambda: identify(
        make("BestArm-Batch-v0"), agents.CombGame, learner="adahedge", threshold="heuristic"
    ),
    "ofw": lambda: learner(OFW),
    "best arm": lambda: identify(make("BestArm-Batch-v0", sigma=0.02), agents.SoftChallenger),
    "soft-challenger": lambda: identify(
        make("BestArm-Grid-v0", stages=4, sigma=0.02), agents.SoftChallenger, answers="best-action"
    ),
    "bounded": lambda: identify(
        world(SpanningTree(LATTICE), family=Bounded(0, 1)),
        agents.SoftChallenger,
        answers="best-action",
    ),
    "near swaps": ranking,
    "uniform": lambda: identify(make("BestArm-Batch-v0"), agents.Uniform),
    "poisson glr": lambda: standing(
        Problem(Explicit([[0, 1], [2, 3]]), family="poisson"), threshold="paper"
    ),
    "poisson evidence": lambda: standing(
        Problem(Explicit([[0], [0, 1], [1, 2], [0, 1, 2, 3]]), family="poisson")
    ),
    "exponential glr": lambda: StoppingRule(
        Problem(Explicit([[0], [1, 2]]), family="exponential"),
        answers="best-action",
        threshold="paper",
    ).standing([900, 1, 1], [9000, 1, 2]),
    "exponential evidence": lambda: standing(
        Problem(Path(LATTICE, (0, 0), (2, 2), directed=False), family="exponential", sense="min"),
        epsilon=0.1,
    ),
    "seldom reached": seldom_reached,
    "late feedback": late_feedback,
    "clucb": lambda: identify(world(TopK(4, 2)), agents.CLUCB),
}
