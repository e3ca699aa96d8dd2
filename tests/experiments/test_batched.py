"""Batched agents against the same algorithm played one seed at a time."""

import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import TimeLimit, TransformReward
from pandas.testing import assert_frame_equal

import combgym
from combgym.experiments.runner import RunsFailedWarning
from combgym.structures import Structure
from combgym.wrappers import Drift, RecordRegret

SEEDS = [7, 0, 3]
GOOD = [1, 1, 0, 0, 0]


class Single:
    """Follows the perturbed leader. All that it is shown moves its later actions."""

    def __init__(self, problem, seed):
        self.structure, self.rng = problem.structure, np.random.default_rng(seed)
        self.sums = np.zeros(problem.n_units)

    def scores(self, obs):
        noise = self.rng.random(len(self.sums)) * (3 + np.abs(obs.get("context", 0)).sum())
        return self.sums + noise + 100.0 * obs.get("available", 0)

    def act(self, obs):
        return self.structure.best(self.scores(obs))

    def observe(self, obs):
        self.sums += obs["played"] * (obs["outcomes"].sum() - obs["observed"].sum() / 2)

    def recommend(self):
        return self.structure.best(self.sums)


class Rows:
    batched = True

    def __init__(self, problem, seeds):
        self.structure, self.runs = problem.structure, [Single(problem, seed) for seed in seeds]

    def each(self, obs):
        return [(run, {key: obs[key][i] for key in obs}) for i, run in enumerate(self.runs)]

    def act(self, obs):
        return self.structure.best([run.scores(row) for run, row in self.each(obs)])

    def observe(self, obs):
        for run, row in self.each(obs):
            run.observe(row)

    def recommend(self):
        return self.structure.best([run.sums for run in self.runs])


class Shared:
    """Its rows share a generator, so a part of the batch would play other runs."""

    batched = True

    def __init__(self, problem, seeds, scale=1.0):
        self.structure, self.rng = problem.structure, np.random.default_rng(seeds)
        self.sums, self.scale = np.zeros((len(seeds), problem.n_arms)), scale

    def act(self):
        return self.structure.best(self.sums + self.rng.normal(0, 9 * self.scale, self.sums.shape))

    def observe(self, obs):
        self.sums += obs["outcomes"]


class Fixed:
    batched = True

    def __init__(self, problem, seeds, actions=(GOOD,) * 3, answers=None):
        self.actions = actions
        if answers is not None:
            self.recommend = lambda: answers

    def act(self):
        return self.actions

    def observe(self, obs):
        pass


class Neighbours(Structure):
    def best(self, scores):
        start = (scores[:-1] + scores[1:]).argmax()
        return np.isin(range(self.n), [start, start + 1])


def play(env, agent, **options):
    return combgym.simulate(env, {"a": agent}, **{"rounds": 25, "seeds": SEEDS} | options)


def assert_same(ours, theirs):
    for table in ("final", "curves"):
        one, other = (getattr(each, table).drop(columns="seconds") for each in (ours, theirs))
        assert_frame_equal(one, other, check_exact=True)
    for one, other in zip(ours.runs, theirs.runs, strict=True):
        assert np.array_equal(one.plays, other.plays)
        assert np.array_equal(one.recommendation, other.recommendation)


top_k = partial(gymnasium.make, "TopK-v0")
WORLDS = {
    "plain": lambda: RecordRegret(top_k()),
    "episodes": lambda: top_k(redraw="uniform", max_episode_steps=7),
    "availability": lambda: top_k(availability=0.7, common_random_numbers=True),
    "drift": lambda: Drift(top_k(), every=4),
    "drift by a function": lambda: Drift(top_k(), lambda n: np.roll(GOOD, n), every=4),
    "drifting episodes": lambda: TimeLimit(Drift(top_k(redraw="shuffle"), every=4), 10),
    "contexts": lambda: gymnasium.make("Contextual-v0"),
    "adversary": lambda: gymnasium.make("Adversarial-v0", max_episode_steps=10),
    "own structure": lambda: combgym.make_env(
        combgym.Instance(combgym.Problem(Neighbours(4, 2)), [0.1, 0.5, 0.6, 0.3])
    ),
}


@pytest.mark.parametrize("world", WORLDS)
def test_each_row_is_the_unbatched_run_of_its_seed(world):
    env = WORLDS[world]()
    watch = env.unwrapped.problem.unit_labels[:1]
    ours = play(env, Rows, watch=watch)
    assert ours.final.regret.nunique() > 1
    assert_same(ours, play(env, Single, watch=watch))


def test_tensors_serve_as_scores_actions_and_recommendations():
    torch = pytest.importorskip("torch")

    class Tensors(Rows):
        def act(self, obs):
            scores = np.array([run.scores(row) for run, row in self.each(obs)])
            actions = self.structure.best(torch.tensor(scores, requires_grad=True))
            return torch.tensor(actions, dtype=torch.bfloat16, requires_grad=True)

        def recommend(self):
            return torch.from_numpy(super().recommend()).bool()

    assert_same(play("TopK-v0", Tensors), play("TopK-v0", Single))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": np.array(GOOD)}, r"shape \(5,\). Give 3 rows of 5"),
        ({"actions": np.array([GOOD] * 3).T}, r"shape \(5, 3\). Give 3 rows of 5"),
        ({"actions": None}, "are None. Give 3 rows of 5"),
        ({"actions": [GOOD, GOOD, [1, 1]]}, r"row 2 has shape \(2,\)"),
        ({"actions": np.array([GOOD, [0.5, 1, 0, 0, 0], GOOD])}, "row 1 holds 0.5"),
        ({"actions": [GOOD, [1, 1, 1, 0, 0], GOOD]}, "Row 1: The action has 3 units.*its batch"),
        ({"answers": GOOD}, "Return 3 rows"),
        ({"answers": [GOOD, GOOD, [1]]}, "recommendation of row 2"),
    ],
)
def test_a_bad_row_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        play(top_k(on_infeasible="raise"), partial(Fixed, **options))


def test_a_failed_batch_fails_each_of_its_seeds_and_no_other_agent():
    agents = {"bad": partial(Fixed, actions=None), "good": Single}
    with pytest.warns(RunsFailedWarning, match="3 of 6 runs failed"):
        results = combgym.simulate("TopK-v0", agents, 5, SEEDS)
    assert list(results.final.agent) == ["good"] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: combgym.identify("TopK-v0", {"a": Shared}), "'a' is batched, but identify"),
        (lambda: combgym.identify("TopK-v0", {"a": Shared}, budget=50), "'a' is batched"),
        (lambda: play(TransformReward(top_k(), abs), Shared), "cannot run under TransformReward"),
        (lambda: play("TopK-v0", lambda problem, seeds: Shared(problem, seeds)), "batched = True"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_resuming_plays_the_whole_batch_again_but_only_if_a_run_is_missing(tmp_path):
    first = play("TopK-v0", Shared, out=tmp_path)
    assert list(play("TopK-v0", Shared, out=tmp_path).final.seconds) == list(first.final.seconds)
    files = sorted(tmp_path.glob("runs/*/*"))
    assert len(files) == 3
    files[1].unlink()
    assert_same(play("TopK-v0", Shared, out=tmp_path), first)
    assert_same(combgym.load_results(tmp_path), first)


def test_a_batch_that_fails_on_resuming_loses_no_stored_run(tmp_path, monkeypatch):
    play("TopK-v0", Shared, out=tmp_path)
    next(tmp_path.glob("runs/*/*")).unlink()
    monkeypatch.setattr(Shared, "act", lambda self: None)
    with warnings.catch_warnings(action="ignore"):
        play("TopK-v0", Shared, out=tmp_path, trust_code=True)
        assert len(combgym.load_results(tmp_path).final) == 2


def test_jobs_change_no_result():
    class Pairs(Structure):  # local classes travel by value
        def best(self, scores):
            return np.arange(self.n) // 2 == scores.reshape(-1, 2).sum(axis=1).argmax()

    class Local:
        batched = True

        def __init__(self, problem, seeds):
            self.structure, self.rng = problem.structure, np.random.default_rng(seeds)

        def act(self):
            return self.structure.best(self.rng.random((3, 4)))

        def observe(self, obs):
            pass

    env = combgym.make_env(combgym.Instance(combgym.Problem(Pairs(4, 2)), [0.1, 0.5, 0.6, 0.3]))
    assert_same(play(env, Local, jobs=2), play(env, Local))


def test_the_command_line(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = f"{__name__}:Shared"
    arguments = "--rounds", 25, "--seeds", "7,0,3", "--out", "out"
    status, output = cli("run", "TopK-v0", "--agent", f"{spec}:scale=2,label=a", *arguments)
    assert status == 0, output
    assert_same(combgym.load_results("out"), play("TopK-v0", partial(Shared, scale=2)))
    for command, agent, message in [
        ("run", f"{spec}:seeds=3", "Use --seeds"),
        ("identify", spec, "is batched"),
    ]:
        status, output = cli(command, "TopK-v0", "--agent", agent)
        assert status != 0
        assert message in " ".join(output.split())
