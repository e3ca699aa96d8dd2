import inspect
import math
import subprocess
import sys
from functools import partial

import gymnasium
import numba
import numpy as np
import pytest
from scipy import stats

import agents
import combgym
from combgym import Problem
from combgym.compiled import CompileError, jit

needs_jit = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="about compiled code")
WIDTH = 1.0


@agents.index_policy
def ucb(mean, count, t, rng, *, c=1.5):
    """CUCB."""
    return mean + math.sqrt(c * math.log(t) / count)


def taught(agent, *rounds):
    for outcomes in rounds:
        agent.observe(agent.problem.observation(outcomes))
    return agent


def test_cucb_as_a_formula_is_the_built_in_and_runs_compiled():
    final = combgym.simulate("TopK-v0", {"mine": ucb, "ours": agents.CUCB}, 5000, seeds=3).final
    assert final.regret[:3].tolist() == pytest.approx(final.regret[3:].tolist())
    assert final.compiled.all()


@pytest.mark.parametrize("env_id", ["PMC-v0", "Cascade-v0", "Matching-v0", "Routing-v0"])
def test_so_it_is_on_other_structures_and_on_costs(env_id):
    both = {"mine": ucb, "ours": partial(agents.CUCB, sigma=0.5)}
    plays = combgym.simulate(env_id, both, rounds=60, seeds=1).plays
    assert plays["mine"].tolist() == plays["ours"].tolist()


def test_what_the_formula_sees():
    seen = []

    @agents.index_policy(compiled=False)
    def spy(mean, count, t, rng, weights=(1, 2)):
        seen.append((mean, count, t, type(rng), weights))
        return stats.norm.cdf(mean)

    agent = taught(spy(Problem.from_labels("ab", family="gaussian", sense="min")), {"a": 3})
    assert agent.problem.names(agent.act()) == ["b"]  # unseen, so the formula is not asked
    taught(agent, {"b": 1}, {"b": 2})
    assert agent.problem.names(agent.act()) == ["b"]
    rest = np.random.Generator, (1, 2)
    assert seen == [(-3, 1, 4, *rest), (-1.5, 2, 4, *rest)]


def test_options_show_and_are_saved(tmp_path):
    names = ["env_or_problem", "seed", "c", "oracle", "discount", "prior_mean", "prior_weight"]
    assert list(inspect.signature(ucb).parameters) == names
    assert (ucb.__name__, ucb.__doc__) == ("ucb", "CUCB.")
    with pytest.raises(TypeError, match=r"no option 'discont'\. Did you mean 'discount'"):
        ucb(Problem.from_labels("ab"), discont=0.5)
    with pytest.raises(ValueError, match="The option c is '2'"):
        ucb(Problem.from_labels("ab"), c="2")
    env = gymnasium.make("TopK-v0")
    agent = ucb(env, c=0.3, discount=0.99)
    env.reset(seed=0)
    for _ in range(50):
        agent.observe(env.step(agent.act())[0])
    agent.save(tmp_path / "agent")
    twin = agents.load(tmp_path / "agent", kind=ucb)
    assert twin.indices().tolist() == agent.indices().tolist()
    assert [twin.act().tolist() for _ in range(9)] == [agent.act().tolist() for _ in range(9)]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda mean, count, t: 0, r"takes \(mean, count, t\)\."),
        (lambda mean, count, t, c=2: 0, r"takes \(mean, count, t, c\)\."),
        (lambda count, mean, t, rng: 0, r"takes \(count, mean, t, rng\)\."),
        (lambda mean, count, t, rng, discount=1: 0, "'discount', which is an option"),
        (3, "above a function"),
    ],
)
def test_a_wrong_heading_is_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        agents.index_policy(formula)


def test_infinity_comes_first_and_nan_is_refused():
    @agents.index_policy
    def odd(mean, count, t, rng, first=math.inf):
        return first if mean == 0 else mean

    problem, outcomes = (
        Problem.from_labels("abcd", 2, family="gaussian"),
        {"a": 5, "b": 0, "c": 7, "d": 6},
    )
    assert problem.names(taught(odd(problem), outcomes).act()) == ["b", "c"]
    with pytest.raises(ValueError, match="is NaN"):
        taught(odd(problem, first=math.nan), outcomes).act()


@needs_jit
def test_a_formula_that_cannot_be_compiled_is_named():
    @agents.index_policy
    def quantile(mean, count, t, rng):
        return stats.norm.ppf(1 - 1 / t, mean)

    with pytest.raises(CompileError, match=r"quantile \(test_index_policy.py:\d+\) cannot be comp"):
        taught(quantile(Problem.from_labels("ab")), {"a": 1, "b": 0}).act()


@needs_jit
def test_a_global_generator_draws_a_warning():
    policy = agents.index_policy(lambda mean, count, t, rng: mean + np.random.normal())
    with pytest.warns(UserWarning, match="draws from a global generator"):
        taught(policy(Problem.from_labels("ab")), {"a": 1, "b": 0}).act()


@jit
def bonus(count):
    return WIDTH / count


def test_a_changed_global_is_not_frozen(monkeypatch):
    policy = agents.index_policy(lambda mean, count, t, rng: mean + bonus(count))
    for width in (1.0, 3.0):
        monkeypatch.setitem(globals(), "WIDTH", width)
        agent = taught(policy(Problem.from_labels("ab")), {"a": 1, "b": 0})
        assert agent.indices().tolist() == [1 + width, width]


CELL = """
import math, agents, combgym

@agents.index_policy
def ucb(mean, count, t, rng):
    return mean + math.sqrt(1.5 * math.log(t) / count)

final = combgym.simulate("TopK-v0", {"a": ucb, "b": agents.CUCB}, 2000, seeds=2, jobs=2).final
print(final.compiled.all(), abs(final.regret[:2].sum() - final.regret[2:].sum()) < 1e-9)
"""


@needs_jit
def test_a_formula_with_no_source_file_runs_in_other_processes():
    done = subprocess.run([sys.executable, "-c", CELL], capture_output=True, text=True)
    assert done.stdout.split() == ["True", "True"], done.stderr
