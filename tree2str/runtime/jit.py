"""The decorators that turn plain loops into machine code.

A `kernel` is called from Python, releases the GIL and is cached on disk. A `step` is called only
from compiled code. Neither allocates: callers pass every array in, which spares Numba's reference
counting and much of its compile time. Numba is imported when the first kernel runs, so commands
that run none start quickly.
"""

import hashlib
import logging
import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, update_wrapper
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

from tree2str.runtime.resources import PACKAGE

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)
_lock = threading.RLock()
_IMPORT = re.compile(rb"^from tree2str\.([\w.]+) import", re.MULTILINE)
# The other fastmath flags would make comparisons with infinity false.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}


class Deferred:
    """Stands for a Numba object that is built on first use, from Python or from a kernel."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build
        self._built: Any = None

    def _resolve(self) -> Any:
        if self._built is None:
            with _lock:
                if self._built is None:
                    self._built = self._build()
        return self._built

    @property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target

        built = self._resolve()
        cpu_target.typing_context.refresh()  # It must learn of an intrinsic declared just now.
        return cpu_target.typing_context.resolve_value_type(built)

    def __call__(self, *arguments: Any) -> Any:
        return self._resolve()(*arguments)


@contextmanager
def importing_numba() -> Iterator[None]:
    """Import Numba on another thread, beside work that seldom holds the GIL."""

    def run() -> None:
        with _lock:
            import_module("numba")

    with ThreadPoolExecutor(1) as spare:
        spare.submit(run)
        yield


def kernel(function: Function) -> Function:
    """Compile `function` as an entry point."""

    def build() -> Any:
        import numba

        dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
        folder = _cache_folder(function.__module__, function.__name__)
        if not any(folder.glob("*/*.nbi")):
            _announce()
        shared, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        with suppress(OSError):  # With nowhere to write, each run compiles.
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                dispatcher.enable_caching()
                _load_without_compiler(dispatcher._cache)
        numba.config.CACHE_DIR = shared
        return dispatcher

    return cast(Function, update_wrapper(Deferred(build), function))


def step(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""

    def build() -> Any:
        import numba

        dispatcher = numba.njit(
            forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
        )(function)
        # Numba would compile the step again for each constant that is passed to it.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda types, named: template(
            tuple(map(numba.types.unliteral, types)), named
        )
        return dispatcher

    return cast(Function, update_wrapper(Deferred(build), function))


def _load_without_compiler(stored: Any) -> None:
    """Before it reads its cache, Numba imports all that it knows how to compile.

    That is a quarter of a short run, and a kernel that allocates nothing needs none of it.
    """

    def load(signature: Any, context: Any) -> Any:
        with stored._guard_against_spurious_io_errors():
            return stored._load_overload(signature, context)

    stored.load_overload = load


@cache
def _announce() -> None:
    log.info("Compiling kernels for this machine as they are needed. Later runs skip this.")


@cache
def _source(module: str) -> bytes:
    return PACKAGE.joinpath(*module.split(".")).with_suffix(".py").read_bytes()


def _cache_folder(module: str, name: str) -> Path:
    """A folder named after every source that the kernel can reach.

    Numba's own check misses a change to a step in another file.
    """
    from platformdirs import user_cache_dir

    modules = [module.removeprefix("tree2str.")]
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for reached in modules:
        digest.update(_source(reached))
        imported = dict.fromkeys(found.decode() for found in _IMPORT.findall(_source(reached)))
        modules += [other for other in imported if other not in modules]
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("tree2str")
    return Path(root, f"{name}-{digest.hexdigest()[:16]}")
