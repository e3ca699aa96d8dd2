import numba
import numpy as np
import pytest

from combgym.compiled.words import as_words


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="It is about machine code.")
def test_words_leave_out_the_last_few_entries():
    compiled = numba.njit(lambda mask: as_words(mask).copy() + 0 * mask[0])
    for length in (1, 7, 8, 21):
        mask = np.arange(length, dtype=np.int8)
        expected = np.frombuffer(mask.tobytes()[: length // 8 * 8], np.int64)
        assert np.array_equal(compiled(mask), expected)
