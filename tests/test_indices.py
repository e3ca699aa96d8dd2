import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from combgym.indices import ones_in_sparse, select_largest, sort_small


@given(st.lists(st.integers(0, 50), max_size=150))
def test_sort_small(values):
    array = np.array(values, np.int64)
    sort_small(array)
    assert array.tolist() == sorted(values)


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=40), st.data())
def test_select_largest_puts_the_weakest_first(values, data):
    scores = np.array(values, float)
    chosen = np.zeros(data.draw(st.integers(1, len(values))), np.int64)
    select_largest(scores, chosen)
    assert len(set(chosen)) == len(chosen)
    assert sorted(scores[chosen]) == sorted(values)[-len(chosen) :]
    assert scores[chosen[0]] == scores[chosen].min()


@given(st.lists(st.sampled_from([0, 0, 0, 1]), max_size=70))
def test_ones_in_sparse(bits):
    indices = np.zeros(sum(bits) + 1, np.int64)
    ones_in_sparse(np.array(bits, np.int8), indices)
    assert indices[:-1].tolist() == np.flatnonzero(bits).tolist()
