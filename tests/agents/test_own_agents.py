"""A user's subclass of Agent gets what the built-in agents get, and its mistakes are named."""

from __future__ import annotations

import collections
import inspect
import pydoc
from typing import ClassVar

import gymnasium
import numba
import numpy as np
import pytest

import agents
import combgym
from combgym import Problem
from combgym.compiled import CompileError, Part, compiled, kernel
from combgym.oracles import Oracle, make_oracle

needs_jit = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="about compiled code")


@compiled
class Greedy(agents.Agent):
    oracle: Oracle
    counts: np.ndarray
    sums: np.ndarray
    means: np.ndarray
    rounds: int
    noise: float = 0.5
    title: ClassVar[str] = "not a field"

    state_fields = ("counts", "sums", "rounds")
    scratch_fields = ("means",)

    def __init__(self, problem, seed=None, optimism=1.0):
        super().__init__(problem, seed=seed)
        self.oracle, self.seed = make_oracle(self.problem, rng=self.rng), seed
        self.counts, self.means = np.ones((2, self.problem.n_arms))
        self.sums = np.full(self.problem.n_arms, optimism)

    @kernel
    def choose(self):
        for arm in range(len(self.means)):
            self.means[arm] = (self.sums[arm] + self.noise * self.rng.random()) / self.counts[arm]
        return self.oracle.solve(self.means)

    @kernel
    def learn(self, units, arms, outcomes):
        self.rounds += 1
        for arm in arms:
            self.counts[arm] += 1
            self.sums[arm] += outcomes[arm]


@compiled
class Fixed(agents.Agent):
    units: np.ndarray

    def __init__(self, problem, seed=None, units=(0, 1)):
        super().__init__(problem, seed=seed)
        self.units = np.array(units)

    @kernel
    def choose(self):
        return self.units

    @kernel
    def learn(self, units, arms, outcomes):
        pass


@pytest.fixture
def env():
    return gymnasium.make("TopK-v0")


def play(agent, env, rounds, seed=0):
    env.reset(seed=seed)
    plays = np.zeros(5, int)
    for _ in range(rounds):
        plays += (action := agent.act())
        agent.observe(env.step(action)[0])
    return plays.tolist()


def run(kind, **options):
    return combgym.simulate(
        "TopK-v0", {"mine": lambda p, seed: kind(p, seed=seed, **options)}, 50, 1
    )


def test_it_runs_fused_as_it_does_by_hand(env):
    results = run(Greedy)
    assert results.final.compiled.all()
    assert results.plays["mine"][0].tolist() == play(agent := Greedy(env, 0), env, 50)
    assert (agent.rounds, agent.noise, results.runs[0].recommendation) == (50, 0.5, None)


def test_a_mask_binds_its_oracle_and_ignoring_one_is_refused(env):
    agent, mask = Greedy(env, 0), np.array([0, 1, 0, 1, 1])
    assert all(agent.act(available=mask) @ mask == 2 for _ in range(20))
    with pytest.raises(ValueError, match=r"Fixed\.choose took 0, which is unavailable"):
        Fixed(env).act(available=mask)


@pytest.mark.parametrize(
    ("units", "reason"),
    [
        ([0, 1, 2], "Choose exactly 2"),
        ([1, 1], "distinct"),
        ([0, 10**9], "from 0 to 4"),
        ([-1, 2], "from 0 to 4"),
        ([0, 1, 1, 0, 0], "np.flatnonzero"),
    ],
)
def test_a_set_that_is_not_allowed_is_never_played(env, units, reason):
    for attempt in (lambda: run(Fixed, units=units), Fixed(env, units=units).act):
        with pytest.raises(ValueError, match=rf"Fixed\.choose returned the units .*{reason}"):
            attempt()


def test_a_result_that_is_not_indices_is_refused(env):
    for units in ([0.5, 1.0], [True, True, False, False, False]):
        with pytest.raises(ValueError, match=r"choose return.*np\.flatnonzero"):
            Fixed(env, units=units).act()


def test_an_overridden_act_is_honoured():
    @compiled
    class Stubborn(agents.CTS):
        def act(self, available=None):
            return np.array([0, 0, 0, 1, 1])

    with pytest.warns(UserWarning, match="Stubborn runs step by step: it has its own `act`"):
        results = run(Stubborn)
    assert results.plays["mine"][0].tolist() == [0, 0, 0, 50, 50]
    assert not results.final.compiled.any()


def test_a_compiled_part_with_only_act_and_observe_runs_step_by_step():
    @compiled
    class Last(Part):
        action: np.ndarray

        def __init__(self, problem, seed):
            self.action = np.array([0, 0, 0, 1, 1], np.int8)

        @kernel
        def act(self):
            return self.action

        def observe(self, observation):
            pass

    with pytest.warns(UserWarning, match="write only the kernels choose and learn"):
        assert run(Last).plays["mine"][0].tolist() == [0, 0, 0, 50, 50]


def test_a_missing_method_is_refused_at_once(env):
    class Deaf(agents.Agent):
        def choose(self):
            return [0, 1]

    with pytest.raises(ValueError, match="Deaf has no `learn`"):
        Deaf(env)


@needs_jit
def test_a_method_that_is_no_kernel_or_has_another_form_is_named():
    @compiled
    class Plain(Fixed):
        def learn(self, units, arms, outcomes):
            pass

    @compiled
    class Short(Fixed):
        @kernel
        def learn(self, outcomes):
            pass

    with pytest.raises(ValueError, match=r"Plain\.learn is plain Python.*Mark it with @kernel"):
        run(Plain)
    with pytest.raises(ValueError, match=r"The form is learn\(units, arms, outcomes\)"):
        run(Short)


@needs_jit
def test_a_wrong_call_of_a_built_in_kernel_is_laid_at_the_caller(env):
    @compiled
    class Scalar(Greedy):
        @kernel
        def choose(self):
            return self.oracle.solve(0.5)

    @compiled
    class Cut(Greedy):
        @kernel
        def choose(self):
            return self.oracle.solve(self.means[:3])

    with pytest.raises(
        CompileError, match=r"Scalar\.choose .* calls LinearOracle\.solve\(means: fl"
    ):
        Scalar(env).act()
    with pytest.raises(ValueError, match="wrong length"):
        Cut(env).act()


@compiled
class Probe(agents.RegretAgent):
    @kernel
    def choose(self):
        return self.oracle.solve(self.statistics.sums / self.statistics.counts)

    @kernel
    def extremes(self, scores):
        return self.oracle.solve(scores), self.oracle.solve(-scores)

    @kernel
    def mean(self, arm):
        return self.statistics.mean(arm)

    @kernel
    def calls_the_oracle(self):
        return self.oracle(self.scores)

    @kernel
    def reads_the_problem(self):
        return self.problem.n_arms


@pytest.mark.filterwarnings("ignore:invalid value")
def test_built_in_kernels_are_as_safe_from_a_kernel_as_from_python(env):
    agent = Probe(env)
    best, worst = agent.extremes(np.array([1, np.inf, -np.inf, 3, 2]))
    assert (sorted(best), sorted(worst)) == ([1, 3], [0, 2])
    with pytest.raises(ValueError, match=r"is NaN\. Look for 0 / 0"):
        agent.act()
    with pytest.raises((IndexError, ValueError)):
        agent.mean(10**9)


@needs_jit
def test_what_only_python_can_use_is_named(env):
    with pytest.raises(CompileError, match=r"use its solve\(means\)"):
        Probe(env).calls_the_oracle()
    with pytest.raises(CompileError, match="copy what the kernel needs"):
        Probe(env).reads_the_problem()


class TestSaving:
    def test_it_continues_exactly_given_its_kind(self, env, tmp_path):
        play(agent := Greedy(env, 3, 2.0), env, 30)
        agent.save(path := tmp_path / "agent")
        twin = agents.load(path, kind=Greedy)
        assert (twin.rounds, twin.seed, twin.sums.tolist()) == (30, 3, agent.sums.tolist())
        assert play(twin, env, 100, 1) == play(agent, env, 100, 1)
        assert twin.rng.random() == agent.rng.random()
        for kind in (None, Fixed, "Greedy"):
            with pytest.raises(ValueError, match=r"named 'Greedy'.*kind=\.\.\."):
                agents.load(path, kind=kind)

    def test_a_namesake_of_a_built_in_agent_is_not_taken_for_it(self, env, tmp_path):
        class CTS(agents.CTS):
            pass

        play(agent := CTS(env), env, 10)
        agent.save(tmp_path / "mine")
        agents.CTS(env).save(tmp_path / "ours")
        assert type(agents.load(tmp_path / "mine", kind=CTS)) is CTS
        with pytest.raises(ValueError, match="of your own"):
            agents.load(tmp_path / "mine")
        with pytest.raises(ValueError, match="Leave kind out"):
            agents.load(tmp_path / "ours", kind=CTS)

    def test_what_would_be_lost_is_named(self, env, tmp_path):
        class Forgetful(Greedy):
            def __init__(self, problem, seed=None):
                super().__init__(problem, seed)
                self.history, self.statistics = [], agents.ArmStatistics(self.problem)
                self.wins = collections.defaultdict(int)

            def learn(self, units, arms, outcomes):
                self.history.append(units.tolist())
                self.statistics.update(arms, outcomes)
                self.wins[len(self.history)] += 1

        play(agent := Forgetful(env), env, 3)
        lost = r"Forgetful\.history, Forgetful\.statistics, Forgetful\.wins now holds"
        with pytest.raises(ValueError, match=lost):
            agent.save(path := tmp_path / "agent")
        assert not path.exists()
        Forgetful.state_fields = {"log": "history", "arms": "statistics", "wins": "wins"}
        agent.save(path)
        play(twin := agents.load(path, kind=Forgetful), env, 1)
        assert (twin.history[:3], twin.statistics.rounds, len(twin.wins)) == (agent.history, 4, 4)

    def test_an_array_that_grows_is_declared(self, env, tmp_path):
        class Diarist(Fixed):
            state_fields = ("units",)

        agent = Diarist(env)
        agent.units = np.arange(4)
        with pytest.raises(ValueError, match="goes in growing_fields"):
            agent.save(tmp_path / "agent")
        Diarist.growing_fields = ("units",)
        agent.save(tmp_path / "agent")
        assert agents.load(tmp_path / "agent", kind=Diarist).units.tolist() == [0, 1, 2, 3]

    def test_state_that_is_no_data_is_refused(self, env, tmp_path):
        class Queued(Fixed):
            state_fields = ("queue",)

        Queued.queue = collections.deque()
        with pytest.raises(ValueError, match="'queue' holds a deque"):
            Queued(env).save(tmp_path / "agent")


def test_help_shows_inherited_options_and_others_are_refused():
    assert "discount: float = 1.0" in pydoc.render_doc(agents.CTSGreedy, renderer=pydoc.plaintext)
    assert "oracle" not in inspect.signature(agents.CTSGreedy).parameters
    for kind, option in ((agents.CTSGreedy, "oracle"), (agents.CUCB, "posterior")):
        with pytest.raises(TypeError, match=f"{kind.__name__} has no option '{option}'"):
            kind(Problem.from_labels("ab"), **{option: "x"})
