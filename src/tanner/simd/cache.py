"""A disk cache of compiled kernels that cannot go stale.

Numba's own cache watches only the file of the kernel, and shares one index between processes. Here each
compiled variant is a file of its own, named by a hash of everything that went into it: the source of every
module that it can reach, the argument types, the CPU and the compiler.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

compile_listeners: list[Callable[[], None]] = []
"""Each is called before a kernel is compiled."""

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^(?:lazy )?(?:from|import) tanner\.([\w.]+)", re.MULTILINE)
_STARTED = time.time()
_KEPT_SECONDS = 30 * 24 * 3600


def directory() -> Path:
    chosen = os.environ.get("TANNER_CACHE_DIR") or numba.config.CACHE_DIR
    return Path(chosen or platformdirs.user_cache_dir("tanner")) / "kernels"


@functools.cache
def _read(path: Path) -> tuple[bytes, list[Path]] | None:
    """A source's hash and the sources that it imports, unless it may differ from what Python loaded."""
    try:
        source = path.read_bytes()
        if _STARTED < path.stat().st_mtime <= time.time():
            return None
    except OSError:
        return None
    imported: list[Path] = []
    for name in _IMPORT.findall(source):
        module = _PACKAGE.joinpath(*name.decode().split("."))
        imported += module.glob("*.py") if module.is_dir() else [module.with_suffix(".py")]
    return hashlib.sha256(source).digest(), imported


def _source_hashes(modules: Iterable[str]) -> list[bytes] | None:
    waiting = [Path(getattr(sys.modules.get(module), "__file__", None) or "") for module in modules]
    hashes: dict[Path, bytes] = {}
    while waiting:
        path = waiting.pop()
        if path not in hashes:
            if (found := _read(path)) is None:
                return None
            hashes[path] = found[0]
            waiting += found[1]
    return sorted(hashes.values())


@functools.cache
def _remove_old_files(folder: Path) -> None:
    for path in folder.glob("*.kernel"):
        if path.stat().st_mtime < _STARTED - _KEPT_SECONDS:
            path.unlink()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Takes the place of a Numba dispatcher's cache. Without a writable folder, kernels compile each time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__qualname__

    def _path(self, argument_types: Any, codegen: Any) -> Path | None:
        modules = {self._module}.union(*(getattr(each, "modules", ()) for each in argument_types))
        sources = _source_hashes(modules)
        if sources is None:
            return None
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
        types = [str(each) for each in argument_types]
        key = repr((self._module, sources, types, codegen.magic_tuple(), versions, settings))
        return directory() / f"{self._name}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.kernel"

    def load_overload(self, argument_types: Any, context: Any) -> Any:
        context.refresh()
        if path := self._path(argument_types, context.codegen()):
            with contextlib.suppress(OSError):
                stored = path.read_bytes()
                if stored[:32] == hashlib.sha256(stored[32:]).digest():
                    return compiler.CompileResult._rebuild(context, *pickle.loads(stored[32:]))
        for listener in compile_listeners:
            listener()
        return None

    def save_overload(self, argument_types: Any, result: Any) -> None:
        path = self._path(argument_types, result.codegen)
        if path is None or result.library.has_dynamic_globals:
            return
        payload = serialize.dumps(result._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".kernel", delete=False) as file:
                file.write(hashlib.sha256(payload).digest() + payload)
            Path(file.name).replace(path)
            _remove_old_files(path.parent)
