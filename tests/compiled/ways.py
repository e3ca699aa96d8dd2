"""Chooses whether built-in kernels run as Python or as machine code, whatever ran before."""

import types

import numpy as np

from combgym.compiled import warmup

# Seconds of interpreting, after which a test is long enough to repay compiling or loading.
BEFORE_COMPILING, BEFORE_LOADING = 8.0, 0.3

_pays_for_users, _USERS_PATIENCE = warmup.Warmup._pays, warmup.PATIENCE
_used, _looked_up = set(), set()


def as_for_users():
    _choose(_pays_for_users, _USERS_PATIENCE)


def interpret():
    _choose(lambda *_: False, np.inf)


def compile_after(calls):
    """Each function that Python calls is interpreted this many times."""
    _choose(lambda function, cost, args: cost.calls >= calls, np.inf)


def interpret_unless_long():
    """Neither `compile_now` nor a warm cache makes a short test compile."""

    def pays(function, cost, args):
        if cost.seconds > BEFORE_LOADING and id(cost) not in _looked_up:
            _looked_up.add(id(cost))
            if function.is_cached(*args):
                return True
        warmup._thread.is_eager, cost.calls = False, max(cost.calls, 1)  # a first call would load
        return _pays_for_users(function, cost, args)

    _choose(pays, BEFORE_COMPILING)


def _choose(pays, patience):
    def ask(function, cost, args):
        _used.add(function)
        return pays(function, cost, args)

    for function in _used:
        function.compiled.clear()
        function.entry_points.clear()
        function._costs.clear()
    _used.clear()
    _looked_up.clear()
    warmup.Warmup._pays = ask
    warmup.PATIENCE, warmup._thread.seconds = patience, 0.0
    # Machine code would wrap an integer round in silence, so pytest makes this warning an error.
    warmup.np = types.SimpleNamespace(errstate=lambda all: np.errstate(all=all, over="warn"))
