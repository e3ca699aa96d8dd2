"""The figures of the CTS-Greedy talk."""

import gymnasium
import numpy as np
import pytest

from combgym import theory


def instance_of(env_id, **options):
    return gymnasium.make(env_id, **options).unwrapped.instance


@pytest.mark.parametrize("gap", [0.04, 0.02, 0.001])
def test_values_and_gaps_of_the_lower_bound_instance(gap):
    instance = instance_of("PMC-LowerBound-v0", gap=gap)
    values = {
        ("u1", "u2"): 0.892,
        ("u1", "u3"): 0.843 - gap,
        ("u1", "u4"): 0.97,
        ("u2", "u3"): 0.88 - 0.7 * gap,
        ("u2", "u4"): 0.836,
        ("u3", "u4"): 0.884 - 0.52 * gap,
    }
    for pages, value in values.items():
        assert instance.value(instance.problem.action(pages)) == pytest.approx(value)
    assert (instance.greedy.value, instance.best.value) == pytest.approx((0.892, 0.97))
    assert theory.greedy_solution(instance) == [1, 0]
    gaps = theory.gaps(instance)
    assert gaps.step[2] == pytest.approx([gap, 0.012 + 0.7 * gap])
    assert np.isnan(gaps.step).tolist() == [[0, 1], [1, 1], [0, 0], [0, 0]]
    assert gaps.smallest[2] == pytest.approx(0.52 * gap + 0.008)
    assert gaps.largest[2] == pytest.approx(0.049 + gap)
    assert theory.lipschitz(instance) == 1
    assert theory.lower_bound_terms(instance)[2] == pytest.approx((0.52 * gap + 0.008) / gap**2)
    assert theory.upper_bound_terms(instance)[1:3] == pytest.approx([0, 4 * (0.049 + gap) / gap**2])


def test_with_one_unit_a_round_the_bound_is_that_of_ordinary_thompson_sampling():
    instance = instance_of("TopK-v0", means=[0.5, 0.9, 0.7], k=1)
    assert theory.upper_bound_terms(instance) == pytest.approx([1 / 0.4, 0, 1 / 0.2])


def test_a_tie_has_no_bound():
    with pytest.raises(ValueError, match="unique greedy solution"):
        theory.upper_bound_terms(instance_of("TopK-v0", means=[0.5, 0.5], k=1))
