"""Sources, and the options that every id takes."""

import copy
import itertools
import pickle
from functools import partial

import gymnasium
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import agents
import combgym
from combgym.compiled import compiled, kernel
from combgym.envs.common_numbers import CommonNumbers
from combgym.experiments.loop import Loop
from combgym.families import Gaussian
from combgym.outcomes import Correlated, FunctionOfRound, Replay, Rows, Source
from combgym.wrappers import Drift, RecordRegret

TABLE = np.random.default_rng(0).random((60, 4))
PAIRS = [list(pair) for pair in itertools.combinations(range(4), 2)]


def world(source, **options):
    shape = None if source.context is None else source.context.shape
    problem = combgym.Problem.from_labels("abcd", 2, context_shape=shape)
    return combgym.make_env(combgym.Instance(problem, source), **options)


def by_hand(env, factory, rounds, seed=0):
    """The observation before and after each round, and the regret that it added."""
    env = RecordRegret(copy.deepcopy(env))
    agent, (obs, _), played = factory(env, seed=seed), env.reset(seed=seed), []
    for _ in range(rounds):
        before, (obs, *_, info) = obs, env.step(agent.act(obs))
        assert not info["repaired"]
        assert obs in env.observation_space
        agent.observe(obs)
        played.append((before, obs, info["step_regret"]))
    return played


def assert_simulate_agrees(env, played, factory=agents.CTS, is_compiled=True):
    results = combgym.simulate(env, {"a": factory}, len(played), seeds=1)
    assert results.failures.empty, results.failures.traceback[0]
    assert (
        results.plays["a"][0].tolist() == sum(obs["played"] * 1.0 for _, obs, _ in played).tolist()
    )
    assert results.final.regret[0] == pytest.approx(sum(regret for *_, regret in played))
    assert results.final.compiled[0] == (is_compiled and factory(env, seed=0).is_compiled)
    return results


def test_regret_is_against_the_best_allowed_action_of_each_row():
    env = world(Rows(TABLE, 2 * TABLE, order="in-order"), availability=0.7)
    played = by_hand(env, agents.CTS, 60)
    for row, (before, after, regret) in zip(TABLE, played, strict=True):
        assert before["context"].tolist() == after["played_context"].tolist() == (2 * row).tolist()
        assert after["outcomes"].tolist() == (row * after["played"]).tolist()
        best = max(row[pair].sum() for pair in PAIRS if before["available"][pair].all())
        assert regret == pytest.approx(best - row @ after["played"])
    results = assert_simulate_agrees(env, played)
    assert results.regret_against == "the best allowed action of each round"


@pytest.mark.parametrize("is_table", [True, False])
def test_hindsight_is_the_best_fixed_pair_so_far(is_table):
    table = Rows(TABLE, order="in-order", regret_against="hindsight")
    function = FunctionOfRound(lambda t: TABLE[t - 1], regret_against="hindsight")
    env = world(table if is_table else function)
    played = by_hand(env, agents.CTS, 60)  # the function has no round 61, and is not asked
    earned = np.cumsum(
        [row @ obs["played"] for row, (_, obs, _) in zip(TABLE, played, strict=True)]
    )
    best = np.max([TABLE[:, pair].sum(axis=1).cumsum() for pair in PAIRS], axis=0)
    assert np.cumsum([regret for *_, regret in played]) == pytest.approx(best - earned)
    if not is_table:
        results = assert_simulate_agrees(env, played, is_compiled=False)
        assert results.regret_against == "the best fixed action in hindsight"


def test_a_table_in_order_ends():
    env = world(Rows(TABLE[:2], order="in-order"))
    assert [env.step([1, 1, 0, 0])[3] for _ in range(2)] == [False, True]
    with pytest.raises(ValueError, match="no more rows"):
        env.step([1, 1, 0, 0])
    with pytest.raises(ValueError, match="only 2 rows"):
        combgym.simulate(env, {"cts": agents.CTS}, rounds=3)


def test_whole_rows_are_drawn_together_and_evenly():
    env = world(Replay.rows(TABLE[:3]))
    env.reset(seed=0)
    seen = [tuple(env.step([1, 0, 0, 1])[0]["outcomes"][[0, 3]]) for _ in range(600)]
    assert [seen.count(tuple(row)) for row in TABLE[:3, [0, 3]]] == pytest.approx([200] * 3, abs=46)
    assert env.instance.means == pytest.approx(TABLE[:3].mean(axis=0))
    assert env.regret_against == "fixed"


def test_a_family_that_states_a_correlation_draws_with_it():
    problem = combgym.Problem.from_labels("ab", 2, family=combgym.families.Gaussian(1, -1))
    outcomes = combgym.make_env(combgym.Instance(problem, [0, 0])).step([1, 1])[0]["outcomes"]
    assert outcomes[0] == pytest.approx(-outcomes[1])


def test_a_reset_is_not_an_empty_round():
    env = gymnasium.make("Knapsack-v0")
    agent = agents.CTS(env, seed=0)
    agent.observe(env.reset(seed=0)[0])
    assert agent.statistics.rounds == 0


@compiled
class Climbing(Source):
    """The first arm's mean leaves [0, 1] in round 4."""

    @kernel
    def begin_round(self, t, rng):
        self.means[0] += 0.3


def test_a_users_source_starts_afresh_and_cannot_leave_the_range():
    env = world(Climbing([0, 0.5, 0.5, 0.5]))
    for _ in range(2):
        regrets = [regret for *_, regret in by_hand(env, agents.Random, 3)]
        assert min(regrets) >= 0
    with pytest.raises(ValueError, match="family does not allow"):
        by_hand(env, agents.Random, 4)


def test_availability_is_independent_coins_given_that_an_action_fits():
    env = gymnasium.make("TopK-v0", means=[0.5] * 3, availability=[0.9, 0.5, 0.2])
    env.reset(seed=0)
    masks = [tuple(env.step([1, 1, 0])[0]["available"]) for _ in range(2000)]
    weights = {(1, 1, 0): 0.36, (1, 0, 1): 0.09, (0, 1, 1): 0.01, (1, 1, 1): 0.09}
    assert set(masks) == set(weights)
    for mask, weight in weights.items():  # four standard errors are at most 0.045
        assert masks.count(mask) / 2000 == pytest.approx(weight / 0.55, abs=0.045)


def test_an_unavailable_unit_is_repaired_or_named():
    options = {"means": {"a": 0.1, "b": 0.2, "c": 0.3}, "availability": [0, 1, 1]}
    env = gymnasium.make("TopK-v0", **options).unwrapped
    obs, *_, info = env.step([1, 1, 0])
    assert (obs["played"].tolist(), info["repaired"]) == ([0, 1, 1], True)
    with pytest.raises(ValueError, match="'a', which this round does not allow"):
        gymnasium.make("TopK-v0", on_infeasible="raise", **options).unwrapped.step([1, 1, 0])


def test_common_numbers_are_philox_at_the_counter_of_the_round_and_the_arm():
    common = pickle.loads(pickle.dumps(CommonNumbers(5)))
    for t, arm in [(1, 0), (7, 3), (1, 0)]:
        common.jump(t, arm)
        numpy = np.random.Generator(np.random.Philox(counter=[0, arm, t, 0], key=5))
        for draw in (lambda rng: rng.random(dtype=np.float32), lambda rng: rng.normal()):
            assert draw(common.rng) == draw(numpy)


@pytest.mark.parametrize("is_common", [True, False])
def test_with_common_numbers_an_outcome_does_not_depend_on_the_action(is_common):
    env = gymnasium.make("TopK-v0", family="gaussian", common_random_numbers=is_common)

    def third_arm(action, seed):
        env.reset(seed=seed)
        return [env.step(action)[0]["outcomes"][2] for _ in range(400)]

    outcomes = third_arm([1, 0, 1, 0, 0], 0)
    assert (outcomes == third_arm([0, 0, 1, 0, 1], 0)) == is_common
    assert outcomes != third_arm([1, 0, 1, 0, 0], 1)
    assert (np.mean(outcomes), np.std(outcomes)) == pytest.approx((0.5, 1), abs=0.2)


def means_after_resets(env, seed=0):
    env.reset(seed=seed)
    return np.array([env.reset() and env.unwrapped.instance.means for _ in range(200)])


def test_redraw_gives_each_episode_its_means():
    make = partial(gymnasium.make, "TopK-v0")
    uniform = means_after_resets(make(redraw="uniform"))
    assert (uniform.mean(), uniform.var()) == pytest.approx((1 / 2, 1 / 12), rel=0.12)
    assert (uniform == means_after_resets(make(redraw="uniform"))).all()
    shuffled = means_after_resets(make(redraw="shuffle"))
    assert (np.sort(shuffled) == [0.3, 0.4, 0.5, 0.6, 0.7]).all()
    assert len(set(shuffled[:, 0])) == 5
    assert means_after_resets(make(redraw=lambda rng: rng.random(5) / 10)).max() < 0.1
    played = by_hand(make(redraw="uniform"), agents.CTS, 50)
    results = assert_simulate_agrees(make(redraw="uniform"), played)
    assert results.regret_against == "the best action of each episode"


@pytest.mark.parametrize(
    "source",
    [Replay([[0.1], [0.2, 0.2], [0.3], [0.4] * 3]), Replay.rows(TABLE[:1]), Rows(TABLE[:1])],
)
def test_shuffled_data_keep_to_their_means(source):
    env = world(source, redraw="shuffle")
    for seed in range(4):
        env.reset(seed=seed)
        assert env.step([1, 0, 0, 1])[0]["outcomes"] == pytest.approx(
            env.instance.means * [1, 0, 0, 1]
        )
    assert len({tuple(means) for means in means_after_resets(env)}) == 24


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("TopK-v0", {"every": 1}),
        ("TopK-v0", {"every": 7, "gradual": True}),
        ("TopK-v0", {"every": 9, "means": [TABLE[:5, 0], TABLE[:5, 1]]}),
        ("PMC-LowerBound-v0", {"every": 5}),
    ],
)
def test_drift_runs_compiled_as_it_does_by_hand(env_id, options):
    env = Drift(gymnasium.make(env_id), **options)
    results = assert_simulate_agrees(env, by_hand(env, agents.CTS, 60))
    stepwise = Loop(gymnasium.Wrapper(env), agents.CTS, 0)
    stepwise.play_to(60)
    assert results.final.greedy_regret[0] == pytest.approx(stepwise.trackers[0].greedy_regret)
    assert results.regret_against == "the best action of each round"


def test_an_estimated_reward_drifts_step_by_step():
    env = Drift(gymnasium.make("Influence-v0", graph=nx.path_graph(4), k=1), every=2)
    assert_simulate_agrees(env, by_hand(env, agents.Random, 3), agents.Random, is_compiled=False)


class Seeing(agents.Agent):
    def __init__(self, problem, *, seed=None):
        super().__init__(problem, seed=seed)
        self.needs_context, self.seen = True, []

    def choose(self):
        return self.masked_oracle.best(self.context)

    def learn(self, units, arms, outcomes):
        self.seen.append(self.context.tolist())


def test_late_feedback_brings_its_own_context():
    problem = combgym.Problem.from_labels("abc", context_shape=3)
    agent, contexts = Seeing(problem), [[1, 0, 0], [0, 0, 2]]
    assert [problem.names(agent.act(context=context)) for context in contexts] == [["a"], ["c"]]
    agent.observe(problem.observation({"a": 1}, context=contexts[0]))
    assert agent.seen == contexts[:1]
    obs = {"context": [3, 2, 1], "available": [0, 1, 1]}
    assert problem.names(agent.act(obs)) == ["b"]
    assert problem.names(agent.act(obs, available=[1, 0, 1])) == ["c"]
    assert agent.act(available=[0, 1, 1], context=[3, 2, 1]).tolist() == [0, 1, 0]
    with pytest.raises(ValueError, match="available="):
        agent.act([0, 1, 1], context=[3, 2, 1])
    for call, message in [
        (agent.act, "needs the round's context"),
        (partial(agent.observe, problem.observation({"a": 1})), "played_context"),
        (partial(agent.act, context=[1, 2]), r"shape \(2,\)"),
        (partial(agent.act, context=[1, np.nan, 2]), r"context\[1\] is nan"),
        (partial(agent.act, {"a": 1, "b": 0, "d": 1}, context=[1, 2, 3]), "available"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    assert len(agent.seen) == 1


@pytest.mark.parametrize(
    ("act", "keys"),
    [
        (lambda self: self.note(None), None),
        (lambda self, t=None: self.note(t), None),
        (lambda self, obs: self.note(sorted(obs)), ["available", "observed", "outcomes", "played"]),
        (lambda self, *, observation: self.note(len(observation)), 4),
        (lambda self, available=None: self.note(available.tolist()), [1] * 5),
    ],
)
def test_a_plain_agent_gets_what_it_asks_for_by_name(act, keys):
    got = []
    members = {"act": act, "observe": lambda self, obs: None}
    members["note"] = lambda self, value: got.append(value) or [1, 1, 0, 0, 0]
    agent = type("Plain", (), members)()
    Loop(gymnasium.make("TopK-v0", availability=1), lambda problem, seed: agent, 0).play_to(1)
    assert got == [keys]


class Noisy(Source):
    def draw(self, arm, mean, rng):
        return mean + rng.choice([-0.1, 0.1])


class Assigning(Source):
    def begin_round(self, t, rng):
        self.means = [0, 1, 0, 0][t - 1 :]


class Misdeclared(Assigning):
    regret_against = "fixed"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (Noisy([0, 0, 0, 0]), "drew an outcome"),
        (Assigning([0] * 4), r"Assigning.means has the shape \(3,\)"),
        (Misdeclared([0] * 4), "moved means"),
    ],
)
def test_a_source_that_breaks_its_contract_is_stopped(source, message):
    with pytest.raises(ValueError, match=message):
        by_hand(world(source), agents.Random, 20)


@pytest.mark.parametrize("budget", [None, 50])
@pytest.mark.parametrize(
    "make",
    [
        lambda: world(Rows(TABLE[:3], order="in-order")),
        lambda: world(Noisy([0.5] * 4)),
        lambda: Drift(gymnasium.make("TopK-v0", means=TABLE[0])),
        lambda: gymnasium.make("TopK-v0", means=TABLE[0], redraw="shuffle", max_episode_steps=2),
    ],
)
def test_no_error_rate_is_claimed_in_a_changing_world(make, budget):
    results = combgym.identify(make(), {"u": PlainIdentifier}, 1, max_rounds=5, budget=budget)
    assert results.failures.empty
    assert any("No error rate is guaranteed" in note for note in results.notes)
    assert "lower_bounds" not in results.references


@pytest.mark.parametrize(
    ("family", "means", "is_covered"),
    [
        (Gaussian([1, 2, 1, 1], 0.5), [0, 1, 2, 3], True),
        (Gaussian(1, 0.5), Correlated([0, 1, 2, 3], 0.5 + 0.5 * np.eye(4)), True),
        (Gaussian(1, 0), Correlated([0, 1, 2, 3], np.diag([1, 1, 1, 0])), True),
        (Gaussian(1), Correlated([0, 1, 2, 3], 0.5 + 0.5 * np.eye(4)), False),
        (Gaussian(1, 0.5), Correlated([0, 1, 2, 3], 2 + 2 * np.eye(4)), False),
    ],
)
def test_an_error_rate_is_claimed_only_under_the_stated_correlation(family, means, is_covered):
    problem = combgym.Problem.from_labels("abcd", 2, family=family)
    env = combgym.make_env(combgym.Instance(problem, means))
    results = combgym.identify(env, {"u": agents.Uniform}, 1, max_rounds=2)
    assert results.notes[0].startswith("No error rate") != is_covered
    assert "lower_bounds" not in results.references


def test_a_folder_is_not_resumed_under_other_world_options(tmp_path):
    def run(**options):
        env = gymnasium.make("TopK-v0", **options)
        combgym.simulate(env, {"u": PlainIdentifier}, 1, 1, out=tmp_path, trust_code=True)

    make = partial(run, means=TABLE[0])
    make(availability=0.9)
    for other in ({"availability": 0.8}, {}, {"availability": 0.9, "redraw": "uniform"}):
        with pytest.raises(ValueError, match="the world's options"):
            make(**other)


def test_labelled_contexts_are_aligned_or_refused():
    by_arm = combgym.Problem.from_labels("ab", context_shape=(2, 1))
    assert by_arm.check_context(pd.DataFrame([2, 1], index=["b", "a"])).tolist() == [[1], [2]]
    with pytest.raises(ValueError, match="no entry named 'age'"):
        combgym.Problem.from_labels("ab", context_shape=1, context_names=["sex"]).check_context(
            pd.Series({"age": 58})
        )


def test_a_released_subclass_may_have_a_context_of_its_own():
    class Sited(agents.CTS):
        def __init__(self, problem, seed):
            super().__init__(problem, seed=seed)
            self.context = {"site": 1}

    assert len(by_hand(gymnasium.make("TopK-v0"), Sited, 2)) == 2


class PlainIdentifier:
    done, delta = False, 0.1

    def __init__(self, problem, seed): ...

    def act(self):
        return [1, 1, 0, 0]

    def observe(self, obs): ...

    def recommend(self):
        return [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (partial(gymnasium.make, "TopK-v0", availability=1.5), "availability is 1.5"),
        (partial(gymnasium.make, "TopK-v0", availability=1e-4), "no action of TopK"),
        (partial(gymnasium.make, "PMC-v0", availability=0.5), "linear reward"),
        (partial(gymnasium.make, "TopK-v0", availabilty=0.5), "'availability'"),
        (partial(gymnasium.make, "TopK-v0", redraw="normal"), "'uniform'"),
        (partial(gymnasium.make, "TopK-v0", redraw=lambda rng: [0.5]), r"shape \(1,\)"),
        (partial(gymnasium.make, "TopK-v0", common_random_numbers="no"), "True or False"),
        (lambda: world(Rows(TABLE), redraw="uniform"), "redraw='shuffle'"),
        (lambda: world(Rows(TABLE + 1)), r"table\[0, 0\] is 1.6"),
        (lambda: Rows(TABLE, TABLE[:5]), "each of the table's 60 rows"),
        (lambda: Rows([[0.5, np.nan]]), r"table\[0, 1\] is nan"),
        (lambda: Drift(world(Rows(TABLE))), "Source of your own"),
        (lambda: combgym.Problem.from_labels("ab", context_shape=(3, 2)), r"\(2, d\)"),
        (
            lambda: combgym.Instance(combgym.Problem.from_labels("abcd"), Rows(TABLE, TABLE)),
            "shape",
        ),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
