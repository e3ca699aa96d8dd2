import gymnasium
import numpy as np
import pytest
from scipy.stats import binomtest

import combgym
from combgym.cli.experiment import print_results


class Unsure:
    """Never stops, and guesses the best arm under seeds 0 to 3 only."""

    done = False

    def __init__(self, problem, seed):
        self.guess = np.eye(2, dtype=np.int8)[int(seed >= 4)]

    def act(self):
        return self.guess

    recommend = act

    def observe(self, observation):
        pass


def test_wrong_guesses_at_the_budget_are_reported_everywhere(tmp_path, capsys):
    env = gymnasium.make("TopK-v0", means=[0.9, 0.1], k=1)
    results = combgym.identify(env, {"unsure": Unsure}, seeds=10, max_rounds=3)
    [row] = results.summary().itertuples()
    assert (row.errors, row.wrong_at_budget, row.accuracy) == (0, 6, 0.4)
    assert (row.accuracy_low, row.accuracy_high) == pytest.approx(binomtest(4, 10).proportion_ci())
    print_results(results)
    for text in (capsys.readouterr().out, results.report(tmp_path).read_text(encoding="utf-8")):
        for expected in ("none stopped", "40.0% (12.2% to 73.8%)", "In 6 of those"):
            assert expected in text
