import gc
import os
from pathlib import Path

import numba
import pytest
from hypothesis import settings

from combgym.cli import main
from tests.compiled import ways

ROOT = Path(__file__).parents[1]

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")
# A cache of the tests' own, which shows what they have compiled.
os.environ.setdefault("COMBGYM_CACHE", str(ROOT / ".pytest_cache" / "machine-code"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Each full collection would otherwise walk all that Numba, PyTorch and the tests hold."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 20)


@pytest.hookimpl(tryfirst=True)  # before the fixtures, whatever their scope
def pytest_runtest_setup(item):
    if not item.get_closest_marker("compiles"):
        ways.interpret_unless_long()
    elif numba.config.DISABLE_JIT:
        pytest.skip("It needs machine code.")
    else:
        ways.as_for_users()


@pytest.fixture(scope="session")
def data_folder():
    """Public data sets that are not part of the repository."""
    folder = Path(os.environ.get("COMBGYM_DATA", ROOT.parent / "shared" / "data"))
    if "COMBGYM_DATA" not in os.environ and not folder.is_dir():
        pytest.skip("Set COMBGYM_DATA to the folder of public data sets.")
    return folder


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, and returns its exit code and all that it printed."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return run
