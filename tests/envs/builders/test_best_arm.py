import gymnasium
import numpy as np
import pytest


def instance(env_id, **options):
    return gymnasium.make(env_id, **options).unwrapped.instance


def test_the_batch_means_repeat_their_tail_beyond_fifty():
    assert instance("BestArm-Batch-v0").means.tolist() == [0.3, 0.29, 0.28, 0.23, 0.2]
    means = instance("BestArm-Batch-v0", d=60).means.tolist()
    assert means[:5] == [0.3, 0.29, 0.28, 0.232, 0.224]
    assert means[50:] == means[3:13]


def test_the_best_edge_of_the_grid_is_on_one_path():
    grid = instance("BestArm-Grid-v0", instance_seed=4)
    paths = grid.problem.structure.enumerate()
    assert paths.shape == (20, 6)
    assert (paths == grid.means.argmax()).sum() == 1
    assert np.diff(np.sort(grid.means))[-1] == pytest.approx(0.025)
    assert not np.array_equal(grid.means, instance("BestArm-Grid-v0").means)
    with pytest.raises(ValueError, match="even"):
        instance("BestArm-Grid-v0", stages=5)
