"""SciPy's MILP solver, without the stray line that it can print."""

import contextlib
import ctypes
import os
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

_STRAY_LINE = re.compile(rb"HighsMipSolverData::.*\n")
_TURN = threading.Lock()  # the process has one standard output


def milp(costs: Any, *, constraints: Iterable[tuple[Any, Any, Any]] = (), **options: Any) -> Any:
    """`scipy.optimize.milp`. Each constraint is a matrix, dense or sparse, and its two bounds."""
    from scipy import optimize, sparse

    limits = []
    for given, low, high in constraints:
        matrix = sparse.csc_array(given)
        # SciPy 1.13 and 1.14 hand the indices to HiGHS as they are, and it takes only int32.
        places = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
        matrix = sparse.csc_array((matrix.data, *places), matrix.shape)
        limits.append(optimize.LinearConstraint(matrix, low, high))
    with _TURN, _without_stray_line():
        return optimize.milp(costs, constraints=limits, **options)


@contextlib.contextmanager
def _without_stray_line() -> Iterator[None]:
    """Hold back standard output, and then pass on all of it but HiGHS's debugging line.

    HiGHS, as in SciPy 1.17, prints that line from C whatever its options say.
    """
    try:
        original = os.dup(1)
    except OSError:  # there is no standard output
        yield
        return
    flush = ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush
    with open(original, "wb") as output, tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 1)
        try:
            yield
        finally:
            flush(None)
            os.dup2(original, 1)
            held.seek(0)
            output.write(_STRAY_LINE.sub(b"", held.read()))
