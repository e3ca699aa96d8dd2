"""A disk cache of machine code, which is never stale and which processes can share.

Numba's own cache watches only the file that defines a function, not the files of its callees,
and two processes that write its index at once can swap each other's entries. Here an entry is
one file with a checksum, written atomically and named by a digest of all that it depends on.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import re
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core.compiler import CompileResult

from combgym.io.atomic import replacing

_PACKAGES = [Path(__file__).parents[2] / name for name in ("combgym", "agents")]
_KERNEL = re.compile(rb"@(kernel|jit|compiled)\b")
_CONSTANT = re.compile(rb"from ([\w.]+) import (?:\([^)]*|.*)\b[A-Z][A-Z_]+\b")
_VERSIONS_KEPT = 12
_CHECKSUM_BYTES = 32


def read_source() -> dict[Path, bytes]:
    return {p: p.read_bytes() for package in _PACKAGES for p in sorted(package.rglob("*.py"))}


def kernel_files(source: dict[Path, bytes]) -> list[Path]:
    """What machine code is made from: this package, kernels, and the constants that they import."""
    root, here = _PACKAGES[0].parent, Path(__file__).parent
    found = {p for p, text in source.items() if p.parent == here or _KERNEL.search(text)}
    modules = (name.decode() for path in found for name in _CONSTANT.findall(source[path]))
    imported = {root / f"{module.replace('.', '/')}.py" for module in modules}
    return [path for path in source if path in found or path in imported]


def _digests() -> list[str]:
    source, versions = read_source(), f"{sys.version} {numba.__version__} {np.__version__}".encode()
    texts = (source.values(), map(source.__getitem__, kernel_files(source)))
    return [hashlib.sha256(versions + b"".join(each)).hexdigest()[:20] for each in texts]


# Taken at import, so that an edit made while this process runs is not filed under its code.
SOURCE_DIGEST, _KERNEL_DIGEST = _digests()


def is_ours(definition: Any) -> bool:
    """Whether this is a function or a class of combgym's own.

    That goes by the file, since a module of the user's own may be called `agents` too.
    """
    if inspect.isclass(definition):
        names = getattr(sys.modules.get(definition.__module__), "__dict__", {})
        return names.get(definition.__name__) is definition and _is_our_file(names.get("__file__"))
    function = inspect.unwrap(definition) if inspect.isfunction(definition) else None
    return inspect.isfunction(function) and _is_our_file(function.__code__.co_filename)


@functools.cache
def _is_our_file(file: str | None) -> bool:
    return file is not None and any(map(Path(file).is_relative_to, _PACKAGES))


def enable_cache(dispatcher: Any, result: Any = CompileResult) -> None:
    """Keep on disk what a dispatcher compiles, which is of the class `result`."""
    with private_hooks():
        stock = dispatcher._cache  # a cache that holds nothing
        dispatcher._cache = _DiskCache(dispatcher, result, stock)


@contextlib.contextmanager
def private_hooks(purpose: str = "cache machine code") -> Iterator[None]:
    """Use names that Numba keeps private. If one has gone, warn and go on without it."""
    try:
        yield
    except (AttributeError, ImportError, TypeError):
        _warn_once(purpose)


@functools.cache
def _warn_once(purpose: str) -> None:
    warnings.warn(
        f"combgym cannot {purpose} under Numba {numba.__version__}, so it is slower to start. "
        "Upgrade combgym, or install the Numba that it asks for.",
        stacklevel=1,
    )


class _DiskCache:
    """Loads and saves for a Numba dispatcher, and leaves the rest to the `stock` cache."""

    def __init__(self, dispatcher: Any, result: Any, stock: Any) -> None:
        function, self._result, self._stock = dispatcher.py_func, result, stock
        self._name = f"{function.__module__}.{function.__qualname__}-{result.__name__}"
        self._checks_bounds = dispatcher.targetoptions["boundscheck"]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with private_hooks():
            target_context.refresh()
            try:
                entry = self.path(sig, target_context.codegen()).read_bytes()
            except OSError:
                return None
            checksum, payload = entry[:_CHECKSUM_BYTES], entry[_CHECKSUM_BYTES:]
            if checksum != hashlib.sha256(payload).digest():
                return None  # damaged: compiling it again replaces the entry
            return self._result._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        # Without a writable cache, the next process compiles again.
        with private_hooks(), contextlib.suppress(OSError):
            from numba.core.serialize import dumps

            if cres.library.has_dynamic_globals or not all(getattr(t, "ours", True) for t in sig):
                return
            path = self.path(sig, cres.codegen)
            _make_folder(path.parent)
            payload = dumps(cres._reduce())
            with replacing(path) as file:
                file.write(hashlib.sha256(payload).digest() + payload)

    def path(self, sig: Any, codegen: Any) -> Path:
        key = f"{[str(t) for t in sig]} {codegen.magic_tuple()} {numba.config.BOUNDSCHECK}"
        key += f" {self._checks_bounds}"
        root = os.environ.get("COMBGYM_CACHE") or platformdirs.user_cache_dir("combgym")
        entry = f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:20]}"
        return Path(root, f"compiled-{_KERNEL_DIGEST}", entry)


@functools.cache
def _make_folder(folder: Path) -> None:
    """Make the folder of this version of the source, and drop those of the oldest versions."""
    folder.mkdir(parents=True, exist_ok=True)
    versions = sorted(folder.parent.glob("compiled-" + "[0-9a-f]" * 20), key=os.path.getmtime)
    for old in versions[:-_VERSIONS_KEPT]:
        shutil.rmtree(old, ignore_errors=True)
