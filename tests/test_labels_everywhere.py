"""Every argument with a value for each arm or unit, given by label in another order.

Each case is a function of `given`, which turns a plain array in the problem's order into the form
under test. Its result must be the one that the plain array gives.
"""

import types

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import agents
import combgym
from combgym import Instance, Problem, make_env
from combgym.checks import array_of, bits, reals, vector
from combgym.experiments.loop import Loop
from combgym.families import Gaussian
from combgym.oracles import MaskedOracle, make_oracle
from combgym.outcomes import Correlated, FunctionOfRound, PositionBased, Replay, Rows, Source
from combgym.outcomes.adversary import Adversary
from combgym.rewards import Cascade, Coverage, Influence
from combgym.structures import (
    Knapsack,
    Partition,
    Path,
    Slates,
    SpanningTree,
    TopK,
    acyclic_orientation,
)
from combgym.wrappers import Drift, ScoreActions

MEANS, ACTION = np.array([0.1, 0.9, 0.4, 0.7]), np.array([1, 1, 0, 0])
TABLE = np.random.default_rng(0).random((6, 4))
COVARIANCE = np.cov(TABLE.T)
SHUFFLE = [2, 0, 3, 1]  # not its own inverse
LABELS = {
    "text": ["d", "a", "c", "b"],
    "numbers": [103, 101, 104, 102],
    "own indices": [0, 1, 2, 3],
    "other indices": [3, 1, 0, 2],
    "tuples": [("x", 2), ("x", 1), ("y", 2), ("y", 1)],
}


class Given:
    def __init__(self, labels, form):
        self.labels, self.form = labels, form

    def __call__(self, values, axis=0):
        if self.form == "plain":
            return values
        parts = np.transpose(values) if axis else values
        named = self.spoil([(self.labels[place], parts[place]) for place in SHUFFLE])
        if self.form == "dict":
            return dict(named)
        index, parts = pd.Index([key for key, _ in named]), [part for _, part in named]
        if isinstance(values, list) or np.ndim(values) == 1:
            return pd.Series(parts, index)
        return pd.DataFrame(parts, index).T if axis else pd.DataFrame(parts, index)

    def spoil(self, named):
        stranger = ("z", 9) if isinstance(self.labels[0], tuple) else 999
        last = {"unknown": stranger, "repeated": named[0][0]}.get(self.form, named[-1][0])
        return named[:-1] if self.form == "omitted" else [*named[:-1], (last, named[-1][1])]

    def problem(self, k=2, **options):
        return Problem.from_labels(self.labels, k, **options)

    def env(self, **options):
        return make_env(Instance(self.problem(), MEANS), **options)


def played(env, action=ACTION):
    """All that a few rounds show, and the means behind them."""
    env = make_env(env) if isinstance(env, Instance) else env
    seen = [env.unwrapped.instance.means, *env.reset(seed=0)[0].values()]
    for _ in range(5):
        seen += [*env.step(action)[0].values(), env.unwrapped.instance.means]
    return np.concatenate([np.ravel(part) for part in seen])


def of_source(given, source, **options):
    return played(Instance(given.problem(**options), source))


def unit_values(given, reward, units=None, **labels):
    problem = Problem(TopK(4, 1), reward, units=units, **(labels or {"arm_labels": given.labels}))
    instance = Instance(problem, MEANS)
    return [instance.value(row) for row in np.eye(4)]


def bars(given):
    combgym.draw_units(given.problem(), given(MEANS), axes := Figure().add_subplot())
    return [bar.get_width() for bar in axes.patches]


def within(given):
    with (oracle := MaskedOracle(given.problem().structure, np.random.default_rng(0))).only(
        given(ACTION)
    ):
        return np.sort(oracle.best(MEANS))


def assigned(given):
    class Hook(Source):
        def begin_round(self, t, rng):
            self.means, self.context = given(TABLE[t - 1]), given(t * TABLE.T[:, :2])

    return of_source(given, Hook(MEANS, np.zeros((4, 2))), context_shape=(4, 2))


def on_slates(given):
    problem = Problem(Slates(given.labels, 2), context_shape=4, context_names=given.labels)
    source = PositionBased(given(TABLE, 1), [1, 0.5], given(1 - TABLE, 1))
    return played(Instance(problem, source), [1, 0, 0, 0, 0, 1, 0, 0])


def vector_scores(given):
    envs = ScoreActions(combgym.make_vec(given.env(), 6))
    envs.reset(seed=0)
    return envs.step(given(TABLE, 1))[0]["played"]


def batched(given):
    agent = types.SimpleNamespace(act=lambda: None, recommend=lambda: [given(ACTION)] * 2)
    loop = Loop(given.env(), lambda problem, seeds: agent, [0, 1], alpha=None, beta=1)
    return loop.recommendations()


CASES = {
    "means": lambda g: Instance(g.problem(), g(MEANS)).means,
    "means of correlated arms": lambda g: of_source(g, g(MEANS), family=Gaussian(1, 0.5)),
    "value": lambda g: Instance(g.problem(), MEANS).value(g(ACTION)),
    "names": lambda g: [g.labels.index(name) for name in g.problem().names(g(ACTION))],
    "played": lambda g: g.problem().observation({}, g(ACTION))["played"],
    "features": lambda g: g.problem(features=g(TABLE.T)).features,
    "columns of features": lambda g: (
        g.problem(features=[g(row) for row in TABLE[:4]], feature_names=g.labels).features
    ),
    "features of a cascade": lambda g: Cascade.problem(g.labels, 2, g(TABLE.T)).features,
    "rows of a context": lambda g: g.problem(context_shape=(4, 6)).check_context(g(TABLE.T)),
    "shared context": lambda g: g.problem(context_shape=4).check_context(g(MEANS), g.labels),
    "units": lambda g: unit_values(g, None, g([[3], [0, 1], [2], [1]]), unit_labels=g.labels),
    "targets": lambda g: unit_values(g, Coverage(g(np.array([0, 1, 2, 2])), [1, 2, 3])),
    "heads": lambda g: (
        Problem(TopK(4, 1), Influence(g(np.array([1, 2, 3, 0]))), arm_labels=g.labels).reward.heads
    ),
    "reward": lambda g: g.problem().reward.value([0, 1], g(MEANS)),
    "costs": lambda g: Problem(Knapsack(g(MEANS), 1), unit_labels=g.labels).structure.best(TABLE),
    "groups": lambda g: Problem(
        Partition(g(list("xxxy")), {"y": 1, "x": 2}), unit_labels=g.labels
    ).structure.best(TABLE),
    "quotas": lambda g: Partition(g.labels * 4, g(np.array([1, 2, 3, 4]))).best(np.arange(16)),
    "best": lambda g: g.problem().structure.best(g(MEANS)),
    "best of rows": lambda g: g.problem().structure.best(g(TABLE, 1)),
    "best of a list": lambda g: g.problem().structure.best([g(row) for row in TABLE]),
    "solve": lambda g: np.sort(g.problem().structure.solve(g(MEANS))),
    "why_not": lambda g: (
        Problem(Partition(list("xyxy")), unit_labels=g.labels).structure.why_not(g(ACTION)) is None
    ),
    "oracle": lambda g: make_oracle(g.problem())(g(MEANS)),
    "oracle of rows": lambda g: make_oracle(g.problem())(g(TABLE, 1)),
    "result of an oracle": lambda g: make_oracle(g.problem(), lambda _: g(ACTION))(MEANS),
    "available": within,
    "source": lambda g: of_source(g, Source(g(MEANS), g(TABLE.T)), context_shape=(4, 6)),
    "hook": assigned,
    "adversary": lambda g: of_source(g, Adversary(g(MEANS))),
    "replay": lambda g: of_source(g, Replay(g(list(TABLE.T)), g(list(1 - TABLE.T)))),
    "replay of rows": lambda g: of_source(g, Replay.rows(g(TABLE, 1))),
    "rows": lambda g: of_source(g, Rows(g(TABLE, 1))),
    "list of rows": lambda g: of_source(g, Rows([g(row) for row in TABLE])),
    "contexts of rows": lambda g: of_source(
        g, Rows(TABLE, g(1 - TABLE, 1)), context_shape=4, context_names=g.labels
    ),
    "function of the round": lambda g: of_source(g, FunctionOfRound(lambda t: g(TABLE[t - 1]))),
    "correlated means": lambda g: of_source(
        g, Correlated(g(MEANS), COVARIANCE), family=Gaussian(1)
    ),
    "slates": on_slates,
    "step": lambda g: played(g.env(), g(ACTION)),
    "availability": lambda g: played(g.env(availability=g(MEANS))),
    "redraw": lambda g: played(g.env(redraw=lambda rng: g(TABLE[0]))),
    "sample": lambda g: g.env().action_space.sample(g(ACTION.astype(np.int8))),
    "scores": lambda g: played(ScoreActions(g.env()), g(MEANS)),
    "scores of many": vector_scores,
    "recommendations": batched,
    "phases": lambda g: played(Drift(g.env(), [g(row) for row in TABLE], every=1)),
    "table of phases": lambda g: played(Drift(g.env(), g(TABLE, 1), every=1)),
    "function of the phase": lambda g: played(Drift(g.env(), lambda n: g(TABLE[n]), every=1)),
    "drawing": bars,
}


@pytest.mark.parametrize("case", CASES)
def test_labels_in_another_order_give_the_same(case):
    for kind, labels in LABELS.items():
        plain = CASES[case](Given(labels, "plain"))
        if (case, kind) == ("quotas", "other indices"):
            continue  # groups named 0, 1, 2, 3 are in that order for a plain list
        for form in ("pandas", "dict"):
            named = CASES[case](Given(labels, form))
            np.testing.assert_allclose(named, plain, rtol=1e-12, err_msg=f"{kind} in {form}")


@pytest.mark.parametrize("fault", ["unknown", "repeated", "omitted"])
@pytest.mark.parametrize("case", CASES)
def test_labels_that_do_not_match_are_refused(case, fault):
    with pytest.raises(ValueError, match=r"no entry named|twice|leaves out|No unit holds|Give"):
        CASES[case](Given(LABELS["numbers"], fault))


@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_dict])
def test_a_covariance_is_matched_on_both_axes(form):
    given = Given(LABELS["text"], "plain")
    table = pd.DataFrame(COVARIANCE, given.labels, given.labels).iloc[SHUFFLE, ::-1]
    named, plain = (
        of_source(given, Correlated(MEANS, matrix), family=Gaussian(1))
        for matrix in (form(table), COVARIANCE)
    )
    np.testing.assert_allclose(named, plain, atol=1e-12)


def test_rows_of_contexts_go_with_the_rows_of_the_table():
    table = pd.DataFrame(TABLE, list("uvwxyz"))
    assert (Rows(table, table[::-1]).contexts == TABLE).all()
    twice = pd.concat([table, table])
    assert (Rows(twice, twice).contexts == twice.to_numpy()).all()
    with pytest.raises(ValueError, match="leaves out 'z'"):
        Rows(table, table[:-1])


def test_weights_and_position_effects_go_by_their_numbers():
    assert Coverage([0, 1], pd.Series({1: 5, 0: 2})).weights.tolist() == [2, 5]
    assert Slates(3, 2, {2: 0.5, 1: 1}).position_effects.tolist() == [1, 0.5]
    assert PositionBased([0.8], {2: 0.5, 1: 1}).means.tolist() == [0.8, 0.4]


def test_a_structure_lends_its_labels_and_can_serve_two_problems():
    knapsack = Knapsack({"b": 2, "a": 1}, 2)
    assert Problem(knapsack).unit_labels == ["b", "a"]
    assert Problem(knapsack, unit_labels="ab").structure.costs.tolist() == [1, 2]
    assert Problem(knapsack, unit_labels="ba").structure.costs.tolist() == [2, 1]
    assert Problem(TopK(2, 1), units={"b": [0, 1], "a": [2]}).unit_labels == ["b", "a"]


def test_edges_are_labels_in_either_order_unless_directed():
    edges, lengths = [(0, 1), (1, 2), (0, 2)], {(2, 0): 9, (1, 0): 1, (1, 2): 2}
    for structure in (SpanningTree(edges), Path(edges, 0, 2, directed=False)):
        problem = Problem(structure, family=Gaussian(1), sense="min", unit_labels=edges)
        assert Instance(problem, lengths).means.tolist() == [1, 2, 9]
    assert SpanningTree(edges).best(lengths).tolist() == [0, 1, 1]
    assert len(acyclic_orientation(edges, 0, 2, False, lengths)) == 3
    with pytest.raises(ValueError, match="no entry named"):
        Path(edges, 0, 2).best(lengths)


def test_columns_of_the_table_that_gave_the_labels_line_up():
    table = pd.DataFrame({"name": list("cab"), "id": [1, 2, 0], "mean": [0.3, 0.1, 0.2]})
    table = table.sort_values("name")
    assert Instance(Problem.from_labels(table.name), table["mean"]).means.tolist() == [
        0.1,
        0.2,
        0.3,
    ]
    with pytest.raises(ValueError, match="row numbers or the labels"):
        Instance(Problem.from_labels(table.id), table["mean"])


def test_a_source_of_ones_own_must_have_the_problems_order():
    class Own(Source):
        pass

    assert Instance(Problem.from_labels("ab"), Own({"a": 0, "b": 1})).means.tolist() == [0, 1]
    with pytest.raises(ValueError, match="another order"):
        Instance(Problem.from_labels("ab"), Own({"b": 1, "a": 0}))


def test_numbers_do_not_name_text_labels():
    with pytest.raises(ValueError, match="Did you mean '103'"):
        Instance(Problem.from_labels(["101", "102", "103"]), pd.Series({103: 1, 102: 0, 101: 0}))


def test_an_arm_named_twice_is_refused():
    with pytest.raises(ValueError, match="names 'a' twice"):
        Problem.from_labels("ab", k=2).observation(pd.Series([1, 0], ["a", "a"]))


def test_an_observation_keeps_the_names_that_only_the_agent_knows():
    problem = Problem.from_labels("ab", context_shape=2)
    context = problem.observation({"a": 1}, context={"y": 2, "x": 1})["played_context"]
    assert problem.check_context(context, ["x", "y"]).tolist() == [1, 2]


def test_a_labelled_problem_is_saved_in_its_own_order(tmp_path):
    problem = Problem(Knapsack({"b": 2, "a": 1}, 2), unit_labels="ab")
    agents.CTS(problem).save(tmp_path / "agent")
    assert agents.load(tmp_path / "agent").problem.structure.costs.tolist() == [1, 2]


@pytest.mark.parametrize("values", [pd.Series([0, 1], [1, 0]), {0: 1, 1: 0}])
@pytest.mark.parametrize(("check", "size"), [(reals, 2), (bits, 2), (vector, 2), (array_of, (2,))])
def test_labels_never_reach_a_positional_check(check, size, values):
    with pytest.raises(ValueError, match="has labels"):
        check("x", values, size)


@pytest.mark.parametrize("table", [pd.DataFrame({"a": [1]}), [pd.Series({"a": 1})]])
def test_nor_do_the_labels_of_columns(table):
    with pytest.raises(ValueError, match="has labels"):
        array_of("x", table)


def test_rows_without_names_are_matched_only_by_their_numbers():
    table = pd.DataFrame(TABLE)
    assert (Rows(table, table[::-1]).contexts == TABLE).all()
    assert (Rows(table, table.set_axis(list("zyxwvu"))).contexts == TABLE).all()


def test_counts_go_with_their_measurements():
    values, counts = pd.Series({"bad": 0, "good": 1}), {"good": 3, "bad": 1}
    assert Replay([values], [counts]).means.tolist() == [0.75]


def test_outcomes_with_a_default_index_are_read_by_position():
    assert Problem.from_labels("ab").observation(pd.Series([0, 1]))["outcomes"].tolist() == [0, 1]


def test_attractions_are_matched_with_the_items():
    source = PositionBased({"b": 0.8, "a": 0.2}, [1, 0.5])
    assert Instance(Problem(Slates(["a", "b"], 2)), source).means.tolist() == [0.2, 0.8, 0.1, 0.4]
