"""Each test runs a copy of the package in fresh processes."""

import ast
import importlib
import numbers
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import combgym
from combgym.compiled.cache import kernel_files, read_source

PROBE = """
import numpy as np
from combgym.compiled import warmup
from combgym.structures import TopK
warmup.PATIENCE = 0
print(*TopK(4, 1).solve(np.array([1.0, 5, 2, 0])), len(TopK.solve.machine_code.stats.cache_hits))
"""


@pytest.fixture
def start(tmp_path):
    for package in ("combgym", "agents"):
        shutil.copytree(Path(combgym.__file__).parents[1] / package, tmp_path / package)

    def start(code=PROBE, cache=tmp_path / "cache"):
        variables = os.environ | {"COMBGYM_CACHE": str(cache), "NUMBA_DISABLE_JIT": "0"}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.Popen(command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE)

    return start


def answer(process):
    return process.communicate()[0].decode().split()


def test_workers_share_the_cache_and_an_edit_to_a_callee_is_never_stale(start, tmp_path):
    assert [answer(process)[0] for process in [start(), start()]] == ["1", "1"]
    assert answer(start()) == ["1", "1"]
    with (tmp_path / "combgym" / "text.py").open("a") as without_kernels:
        without_kernels.write("# an edit\n")
    assert answer(start(PROBE.replace("warmup.PATIENCE = 0", ""))) == ["1", "1"]
    callee = tmp_path / "combgym" / "indices.py"
    callee.write_text(callee.read_text().replace("scores[index] > bar", "False"))
    assert answer(start()) == ["3", "0"]


def test_a_short_job_compiles_nothing(start, tmp_path):
    code = """
import agents, combgym, gymnasium
agent = agents.CTS(env := gymnasium.make("TopK-v0"))
env.reset(seed=0)
for _ in range(10):
    agent.observe(env.step(agent.act())[0])
print(len(combgym.Campaign.new("c", list("abc"), low=0, high=1).next().trials))
"""
    assert answer(start(code)) == ["1"]
    assert not (tmp_path / "cache").exists()


def test_a_loop_is_compiled_midway_and_plays_the_same(start):
    code = """
import os, zlib, agents, combgym, gymnasium
from pathlib import Path
from combgym.compiled import warmup
agent, crc = agents.CTS(env := gymnasium.make("TopK-v0"), seed=0), 0
env.reset(seed=0)
warmup.PATIENCE = {}
for _ in range(3_000):
    agent.observe(env.step(action := agent.act())[0])
    crc = zlib.crc32(action, crc)
print(crc, any(Path(os.environ["COMBGYM_CACHE"]).glob("*/*")))
"""
    never, midway = (answer(start(code.format(patience))) for patience in (1e9, 0.02))
    assert (never, midway) == ([never[0], "False"], [never[0], "True"])


def test_kernels_read_no_constant_from_a_file_that_the_cache_ignores():
    files = kernel_files(source := read_source())
    assert len(files) < len(source) / 2
    for path in (path for path in files if b"@kernel" in source[path] or b"@jit" in source[path]):
        for node in ast.walk(ast.parse(source[path])):
            if isinstance(node, ast.ImportFrom) and node.module.startswith(("combgym", "agents")):
                module = importlib.import_module(node.module)
                values = [getattr(module, name.name, None) for name in node.names]
                if any(isinstance(x, numbers.Number | tuple | np.ndarray) for x in values):
                    assert Path(module.__file__) in files, path


def test_it_runs_without_a_writable_cache(start, tmp_path):
    (tmp_path / "file").touch()
    assert answer(start(cache=tmp_path / "file" / "cache")) == ["1", "0"]


def test_importing_and_asking_for_help_load_nothing_heavy(start):
    code = """
import contextlib, io, sys
def loaded(): print({"numba", "pandas", "matplotlib", "networkx", "torch"} & set(sys.modules))
import combgym.cli
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    combgym.cli.main(["--help"])
loaded()
import agents, gymnasium
agents.CTSGreedy(gymnasium.make("PMC-LowerBound-v0"))
loaded()
"""
    assert answer(start(code)) == ["set()", "{'numba'}"]


OWN = """
from combgym.compiled import Part, compiled, kernel
@compiled
class Mine(Part):
    @kernel
    def answer(self):
        return {}
"""


def test_a_users_module_called_agents_is_never_cached(start, tmp_path):
    shutil.rmtree(tmp_path / "agents")
    for value in ("1", "2"):
        (tmp_path / "agents.py").write_text(OWN.format(value))
        assert answer(start("import agents; print(agents.Mine().answer())")) == [value]


@pytest.mark.parametrize("hook", ["_reduce", "_rebuild"])
def test_a_missing_private_hook_costs_only_the_cache(start, hook):
    removal = f"""
import warnings, numba.core.compiler
warnings.showwarning = lambda message, *rest: print("cannot cache" in str(message))
del numba.core.compiler.CompileResult.{hook}
"""
    if hook == "_rebuild":  # it is needed only once there is something to load
        assert answer(start()) == ["1", "0"]
    assert answer(start(removal + PROBE)) == ["True", "1", "0"]


def test_it_compiles_the_slow_way_without_the_hooks_of_nested_kernels(start):
    removal = """
import warnings, combgym.compiled.nested
warnings.showwarning = lambda message, *rest: print("cannot compile quickly" in str(message))
combgym.compiled.nested._Library._finalize_dynamic_globals = None
"""
    assert answer(start(removal + PROBE)) == ["True", "1", "0"]


def test_a_users_kernel_takes_built_in_callees_from_the_cache_without_machine_code(start):
    code = """
import numpy as np
from combgym.compiled import jit
from combgym.structures import TopK
solve = TopK.solve.machine_code
mine = jit(lambda structure, weights: structure.solve(weights)[0])
print(mine(TopK(4, 1), np.array([1.0, 5, 2, 0])), len(solve.overloads))
print(sum(solve._nested._cache_hits.values()))
"""
    assert [answer(start(code)) for _ in range(2)] == [["1", "0", "0"], ["1", "0", "1"]]


def test_a_damaged_entry_is_compiled_again_and_replaced(start, tmp_path):
    assert answer(start()) == ["1", "0"]
    [entry] = (tmp_path / "cache").glob("*/*TopK.solve-CompileResult*")
    sectors = -(-entry.stat().st_size // 512)
    each_sector = f"""
from pathlib import Path
import numba
from combgym.structures import TopK
code, path = TopK.solve.machine_code, Path({str(entry)!r})
whole, signature = path.read_bytes(), (TopK(4, 1)._numba_type_, numba.float64[::1])
print(code._cache.load_overload(signature, code.targetctx) is not None)
for start in range(0, len(whole), 512):
    damaged = whole[:start] + bytes(len(whole[start : start + 512])) + whole[start + 512 :]
    path.write_bytes(damaged)
    print(damaged == whole or code._cache.load_overload(signature, code.targetctx) is None)
"""
    assert answer(start(each_sector)) == ["True"] * (1 + sectors)
    assert [answer(start()) for _ in range(2)] == [["1", "0"], ["1", "1"]]
