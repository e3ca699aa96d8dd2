"""A run does not depend on when it was compiled.

Actions, counts and random draws must be equal. Other numbers may differ by rounding: Python has its
own `lgamma` and `hypot`, and its x ** 2 is now and then one bit away from x * x.
"""

import ast
import contextlib
import functools
import tempfile
from unittest import mock

import numpy as np
import pandas as pd
import pytest

from combgym.compiled import Part
from combgym.compiled.cache import read_source
from combgym.compiled.warmup import Warmup
from tests.compiled import ways
from tests.compiled.jobs import JOBS

pytestmark = pytest.mark.compiles


def leaves(value, path, seen):
    """Each number and array in a result, down to the fields and generators of its parts."""
    if isinstance(value, Part):
        if id(value) in seen:
            return
        seen.add(id(value))
        names = [name for name in value._fields if name not in value.scratch_fields]
        value = {name: getattr(value, name, None) for name in names}
    if isinstance(value, dict | pd.DataFrame | list | tuple):
        for key, item in value.items() if hasattr(value, "items") else enumerate(value):
            yield from leaves(item, f"{path}.{key}", seen)
    elif isinstance(value, np.random.Generator):
        yield path, np.array(str(value.bit_generator.state))
    else:
        yield path, np.array(value)


def agree(one, other):
    if one.shape == other.shape and one.dtype.kind == "f":
        return np.allclose(one, other, rtol=1e-9, atol=1e-12, equal_nan=True)
    return np.array_equal(one, other)


def run(name):
    """What a job returns, and where the kernels that it interpreted are defined."""
    called, ask = set(), Warmup.is_inlined

    def record(function):
        """Asked before each call of a function that is not compiled."""
        called.add(function)
        return ask(function)

    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.object(Warmup, "is_inlined", record),
    ):
        result = dict(leaves(JOBS[name](), name, set()))
    is_any_interpreted = any(cost.calls for each in called for cost in each._costs.values())
    interpreted = [function.body.__code__ for function in called] if is_any_interpreted else []
    return result, {(code.co_filename, code.co_firstlineno) for code in interpreted}


@functools.cache
def run_interpreted(name):
    ways.interpret()
    return run(name)


@pytest.mark.parametrize("name", JOBS)
def test_python_and_machine_code_give_the_same_run(name):
    expected, kernels = run_interpreted(name)
    assert kernels
    for calls in (0, 7):  # from the start, and from the middle of the run
        ways.compile_after(calls)
        found, interpreted = run(name)
        assert bool(interpreted) == bool(calls)
        assert found.keys() == expected.keys()
        assert [key for key in expected if not agree(found[key], expected[key])] == []


def test_the_jobs_run_every_kernel():
    defined = {
        (str(path), node.decorator_list[0].lineno): f"{path.parent.name}/{path.name} {node.name}"
        for path, text in read_source().items()
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.FunctionDef)
        and {"kernel", "jit"} & set(map(ast.unparse, node.decorator_list))
    }
    ran = set().union(*(run_interpreted(name)[1] for name in JOBS))
    assert len(defined) > 100
    missed = [f"{name}:{place[1]}" for place, name in defined.items() if place not in ran]
    assert not missed, "Let a job in jobs.py run these kernels:\n" + "\n".join(missed)


def test_a_kernel_that_was_compiled_can_be_interpreted_again():
    """Otherwise machine code would be compared with itself."""
    kernels = run_interpreted("kl-cucb")[1]
    ways.compile_after(0)
    run("kl-cucb")
    ways.interpret()
    assert run("kl-cucb")[1] == kernels
