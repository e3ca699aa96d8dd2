"""When a built-in function stops running as plain Python, and becomes machine code.

Compiling takes seconds, which a short job never repays. As in ski rental, a function is interpreted
until that has cost about as much as compiling would. Both ways run the same body on the same
memory, so the switch can come between any two calls.
"""

import contextlib
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from combgym.compiled.fields import size_of

PATIENCE = 1.5  # seconds for which a function is interpreted
_LOOP = 2_000  # calls, which show that a function is part of the job's main loop
_LARGE = 500_000  # array entries, on which a single interpreted call could take too long


class _Thread(threading.local):
    started: float | None = None  # when Python called the function that is now interpreted
    is_eager = False
    seconds = 0.0  # spent on all interpreted functions


_thread = _Thread()


@contextlib.contextmanager
def compile_now() -> Iterator[None]:
    """Whatever is called in this block becomes machine code, for a job known to be long."""
    was_eager, _thread.is_eager = _thread.is_eager, True
    try:
        yield
    finally:
        _thread.is_eager = was_eager


@dataclass
class _Cost:
    before: float  # the seconds that its thread had spent on others at its first call
    calls: int = 0
    seconds: float = 0.0


class Warmup:
    """Runs one function. Each `key`, such as the type of a kernel's part, is compiled by itself."""

    def __init__(self, body: Any, machine_code: Any, is_cached: Callable[..., bool]) -> None:
        self.body, self.machine_code, self.is_cached = body, machine_code, is_cached
        self.compiled: set[Hashable] = set()
        self.entry_points: dict[int, Any] = {}  # of those that take no argument but their part
        self._costs: dict[Hashable, _Cost] = {}

    def is_inlined(self) -> bool:
        """Whether the caller is an interpreted function, which is then charged for this one too.

        Once that has run for too long, what it calls is judged by itself.
        """
        started = _thread.started
        return started is not None and time.perf_counter() - started < PATIENCE

    def run(self, key: Hashable, *args: Any) -> Any:
        start, outer = time.perf_counter(), _thread.started
        cost = self._costs.get(key) or self._costs.setdefault(key, _Cost(_thread.seconds))
        if self._pays(cost, args):
            self.compiled.add(key)
            return self.machine_code(*args)
        try:
            _thread.started = start
            with np.errstate(all="ignore"):  # as in machine code, where infinities have a meaning
                return self.body(*args)
        finally:
            _thread.started, seconds = outer, time.perf_counter() - start
            cost.calls, cost.seconds = cost.calls + 1, cost.seconds + seconds
            _thread.seconds += seconds

    def _pays(self, cost: _Cost, args: tuple[Any, ...]) -> bool:
        # The functions of a loop go together, so that it reaches full speed in one step.
        spent = _thread.seconds - cost.before if cost.calls >= _LOOP else cost.seconds
        if _thread.is_eager or spent >= PATIENCE or max(map(size_of, args), default=0) > _LARGE:
            return True
        # A mistake in a user's kernel is to be reported at once, and not in the middle of a run.
        kinds = (getattr(argument, "_numba_type_", None) for argument in args)
        if not all(getattr(kind, "ours", True) for kind in kinds):
            return True
        return not cost.calls and self.is_cached(*args)
