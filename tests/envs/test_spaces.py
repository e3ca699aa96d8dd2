import itertools

import gymnasium
import networkx as nx
import numpy as np
import pytest
from gymnasium.vector.utils import batch_space, iterate

from combgym.envs.spaces import FeasibleSets
from combgym.structures import Explicit, Matching, Partition, Path, SpanningTree, TopK

GRID = list(nx.grid_2d_graph(3, 3).edges)
ONE_WAY = [(0, 1), (1, 2), (2, 1), (0, 2), (1, 3), (2, 3), (2, 4), (4, 5), (5, 4), (5, 2), (4, 3)]
STRUCTURES = {
    "top-k": lambda: TopK(6, 3),
    "partition": lambda: Partition(list("aabbcc")),
    "explicit": lambda: Explicit([[0], [1, 2], [0, 2, 3, 4]], 5),
    "matching": lambda: Matching(list(itertools.product("abc", "xyz"))),
    "tree": lambda: SpanningTree(list(nx.complete_graph(4).edges)),
    "acyclic": lambda: Path(GRID, (0, 0), (2, 2)),
    "two-way": lambda: Path(GRID, (0, 0), (2, 2), directed=False),
    "one-way cycles": lambda: Path(ONE_WAY, 0, 3),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_masks_and_certain_probabilities_bind_or_no_listed_action_obeys_them(name):
    structure, rng = STRUCTURES[name](), np.random.default_rng(0)
    space, verdicts = FeasibleSets(structure, seed=0), set()
    listed = np.array([np.isin(range(structure.n), row) for row in structure.enumerate()])
    for trial in range(60):
        share = 0.1 + trial / 200  # from few demands to many
        mask = rng.choice(3, structure.n, p=[share, share, 1 - 2 * share]).astype(np.int8)
        fixed = mask < 2
        given = {"mask": mask} if trial % 2 else {"probability": np.where(fixed, mask, 0.7)}
        verdicts.add(is_possible := (listed[:, fixed] == mask[fixed]).all(axis=1).any())
        if is_possible:
            action = space.sample(**given)
            assert action in space
            assert action[fixed].tolist() == mask[fixed].tolist()
        else:
            with pytest.raises(ValueError, match="No action"):
                space.sample(**given)
    assert verdicts == {True, False}


def test_a_far_edge_can_be_required_among_too_many_routes_to_list():
    edges = list(nx.grid_2d_graph(12, 12).edges)
    space = FeasibleSets(Path(edges, (0, 0), (0, 1), directed=False), seed=0)
    mask, far = np.full(len(edges), 2, np.int8), edges.index(((10, 11), (11, 11)))
    mask[far] = 1
    action = space.sample(mask)
    assert (action in space, action[far]) == (True, 1)


def test_other_probabilities_are_weights():
    space = FeasibleSets(TopK(4, 2), seed=0)
    weights = np.array([1.0, 0.8, 0.2, 0.0])
    shares = np.mean([space.sample(probability=weights) for _ in range(1000)], axis=0)
    # Unit 1 wins the free place on its coin alone (0.64), or in half of the ties (0.32).
    assert shares == pytest.approx([1, 0.8, 0.2, 0], abs=0.051)  # four standard errors


def test_a_batch_can_be_batched_again_and_each_row_has_its_own_mask():
    space = batch_space(batch_space(gymnasium.make("TopK-v0").action_space, 3), 2)
    assert space.shape == (2, 3, 5)
    space.seed(0)
    mask = np.full((6, 5), 2, np.int8)
    mask[range(6), [0, 1, 2, 3, 4, 0]], mask[range(6), [1, 2, 3, 4, 0, 2]] = 1, 0
    mask = mask.reshape(2, 3, 5)
    for _ in range(20):
        actions = space.sample(mask)
        assert actions in space
        assert (actions[mask < 2] == mask[mask < 2]).all()
    assert [inner.shape for inner in iterate(space, actions)] == [(3, 5), (3, 5)]
