import gymnasium
import pytest

import combgym
from agents import Random, Uniform
from combgym.reporting.sections import results_section
from combgym.wrappers import Drift, RecordRegret


class Halving(gymnasium.Wrapper):
    def reset(self, **arguments):
        bandit = self.unwrapped
        bandit.instance = combgym.Instance(bandit.problem, bandit.instance.means / 2)
        return self.env.reset(**arguments)


def lead_of(env, folder):
    """The lead of the stored results, which must be that of the fresh ones."""
    results = combgym.simulate(env, {"random": Random}, rounds=40, seeds=2, out=folder)
    lead = results_section(combgym.load_results(folder)).lead
    assert lead == results_section(results).lead
    return lead


@pytest.mark.parametrize("wrap", [lambda env: Drift(env, [[0.1, 0.3]], every=10), Halving])
def test_no_single_best_value_is_stated_if_the_means_may_change(wrap, tmp_path):
    lead = lead_of(wrap(gymnasium.make("TopK-v0", means=[0.8, 0.2], k=1)), tmp_path)
    assert lead.endswith("regret is against each round's best action.")
    assert "0.8" not in lead


def test_nor_is_a_single_greedy_value(tmp_path):
    lead = lead_of(Halving(gymnasium.make("PMC-LowerBound-v0")), tmp_path)
    assert lead.endswith("falls below that round's greedy action.")


def test_wrappers_that_leave_the_means_alone_keep_the_value(tmp_path):
    env = RecordRegret(gymnasium.make("TopK-v0", means=[0.8, 0.2], k=1, max_episode_steps=7))
    assert lead_of(env, tmp_path).endswith("The best action is worth 0.8 a round.")


def test_a_lower_bound_is_given_only_for_fixed_means():
    env = gymnasium.make("TopK-v0", means=[0.8, 0.2], k=1, family="gaussian")
    fixed, moving = (
        combgym.identify(each, {"uniform": Uniform}, seeds=1, max_rounds=5).references
        for each in (env, Drift(env))
    )
    assert fixed["lower_bounds"]["uniform"] > 0
    assert "lower_bounds" not in moving
