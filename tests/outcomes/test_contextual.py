"""The synthetic world with contexts, against its formulas."""

import gymnasium
import numpy as np
import pytest
from scipy.special import expit

from combgym.families import Bounded
from combgym.outcomes.contextual import Contextual


@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize("shapes", [[(3,), (4, 3)], [(4, 3), (3,)]])
def test_means_follow_the_context_and_average_to_those_declared(shapes, logistic):
    rng = np.random.default_rng(0)
    weights, centres = rng.normal(size=shapes[0]), rng.uniform(-0.25, 0.25, shapes[1])

    def means(context):
        scores = (context * weights).sum(axis=-1)
        if logistic:
            return 2 + 3 * expit(3 * scores / np.sqrt((weights**2).sum(axis=-1)))
        return 2 + 3 * (1 + scores / abs(weights).sum(axis=-1)) / 2

    source = Contextual(weights, centres, logistic, 2, 5)
    # Gauss-Legendre quadrature over the cube of contexts.
    nodes, masses = np.polynomial.legendre.leggauss(12)
    average = sum(
        masses[list(at)].prod() / 8 * means(centres + 0.75 * nodes[list(at)])
        for at in np.ndindex(12, 12, 12)
    )
    assert source.means == pytest.approx(average, abs=1e-8)
    strays = []
    for t in range(1, 200):
        source.begin_round(t, rng)
        assert source.means == pytest.approx(means(source.context))
        assert 2 <= source.means.min() <= source.means.max() <= 5
        strays.append(source.context - centres)
    assert [np.min(strays), np.max(strays)] == pytest.approx([-0.75, 0.75], abs=0.02)


def test_means_are_stretched_over_a_bounded_family():
    means = gymnasium.make("Contextual-v0", family=Bounded(10, 20)).unwrapped.instance.means
    assert means == pytest.approx(
        10 + 10 * gymnasium.make("Contextual-v0").unwrapped.instance.means
    )


def test_redraw_gives_each_episode_its_own_weights():
    env, weights = gymnasium.make("Contextual-v0", redraw="uniform"), []
    for seed in (0, 1, 0):
        env.reset(seed=seed)
        weights.append(env.unwrapped.instance.source.weights[0])
    assert abs(weights[1]).sum() == pytest.approx(1)
    assert weights[0].tolist() == weights[2].tolist() != weights[1].tolist()
