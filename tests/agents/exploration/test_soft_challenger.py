import numpy as np
import pytest

from agents import SoftChallenger
from combgym import Problem
from combgym.families import Bernoulli, Gaussian
from combgym.structures import TopK


def taught(family, outcomes, threshold="paper"):
    """An agent that has seen each arm's list of outcomes, one outcome a round."""
    agent = SoftChallenger(Problem(TopK(3, 1), family=family), threshold=threshold, seed=0)
    for arm, values in enumerate(outcomes):
        for value in values:
            agent.observe(agent.problem.observation({arm: value}))
    return agent


def plain(family, *arguments):
    """A family that is not compiled, so that agents run without compiling for each pairing."""
    return type("Plain", (family,), {})(*arguments)


@pytest.mark.parametrize("threshold", ["paper", "proven"])
def test_gaussian_scores_by_hand(threshold):
    agent = taught(plain(Gaussian, [1, 2, 0.5]), [[1] * 8, [0.5] * 4, [0] * 4], threshold)
    # Against arms 1 and 2, V = σ²/N + σ²/N and Z = gap² / 2V.
    variance, evidence = np.array([9 / 8, 3 / 16]), np.array([1 / 9, 8 / 3])
    worth = np.sqrt(variance) * np.exp(-evidence) * (evidence + 0.5) / variance
    if threshold == "proven":  # the second capital must add 2 / w₂ - 1 / w₁ to the first's 1 / w₁
        first, second = 0.8 * np.array([1, 2**-1.75]) / (1 + 2**-1.75) + 0.1
        worth[1] *= (2 * first / second - 1) ** 0.6
    expected = np.array([worth.sum() / 64, worth[0] / 4, worth[1] / 64])
    scores = agent.doubt_removed()
    assert scores / scores.sum() == pytest.approx(expected / expected.sum())
    assert agent.act().tolist() == [0, 1, 0]


def test_other_families_take_the_variance_at_the_alternative():
    agent = taught(plain(Bernoulli), [[1] * 3 + [0], [1, 1, 0, 0], [1, 0, 0, 0]])
    # With equal counts the arms meet halfway, at 5/8 and at 1/2.
    means, rivals = 0.75, np.array([0.5, 0.25])
    met = (means + rivals) / 2
    evidence = 4 * sum(
        p * np.log(p / met) + (1 - p) * np.log((1 - p) / (1 - met)) for p in (means, rivals)
    )
    noise = met * (1 - met)
    terms = np.exp(-evidence) * (evidence + 0.5) / np.sqrt(noise / 2) * noise
    expected, scores = np.array([terms.sum(), *terms]), agent.doubt_removed()
    assert scores / scores.sum() == pytest.approx(expected / expected.sum())


@pytest.mark.parametrize(("count", "is_forced"), [(5, True), (6, False)])
def test_a_hopeless_arm_is_played_only_while_its_count_is_below_the_root(count, is_forced):
    """After 85 or 86 rounds on three arms, √(t / d) is 5.3 or 5.4."""
    agent = taught(plain(Gaussian, 1.0), [[1] * 40, [0.9] * 40, [-50] * count])
    assert agent.act()[2] == is_forced
