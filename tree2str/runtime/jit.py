"""The decorators that turn plain loops into machine code.

A `kernel` is called from Python, releases the GIL and is cached on disk. A `step` is called only
from compiled code. Neither allocates: callers pass every array in, which spares Numba's reference
counting and much of its compile time. Numba is imported when the first kernel runs, so commands
that run none start quickly. With NUMBA_DISABLE_JIT=1 both run as Python, for a debugger.
"""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, update_wrapper
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_lock = threading.RLock()
_OPTIONS = {
    "_nrt": False,  # no reference counting
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc"},  # The others would make comparisons with infinity false.
}


def kernel(function: Function) -> Function:
    """Compile `function` as an entry point."""

    def build() -> Any:
        from tree2str.runtime.kernel_cache import KernelCache

        dispatcher = _numba().njit(nogil=True, **_OPTIONS)(function)
        dispatcher._cache = KernelCache(function)
        return dispatcher

    return cast(Function, _Deferred(function, build))


def step(function: Function) -> Function:
    """Compile `function` into the kernels that call it."""
    return cast(Function, _Deferred(function, lambda: _inlined(function)))


def step_compiled_from(substitute: Callable[[], Any]) -> Callable[[Function], Function]:
    """A step whose body only a debugger runs. Kernels get the function that `substitute` makes."""

    def decorate(function: Function) -> Function:
        return cast(Function, _Deferred(function, lambda: _inlined(substitute())))

    return decorate


@contextmanager
def importing_numba() -> Iterator[None]:
    """Import Numba on another thread, beside work that seldom holds the GIL."""

    def run() -> None:
        with _lock:
            _numba()

    with ThreadPoolExecutor(1) as spare:
        spare.submit(run)
        yield


class _Deferred:
    """Stands for a Numba dispatcher that is built on first use, from Python or from a kernel."""

    def __init__(self, function: Callable[..., Any], build: Callable[[], Any]) -> None:
        update_wrapper(self, function)
        self._function, self._build = function, build
        self._built: Any = None

    def resolve(self) -> Any:
        if self._built is None:
            with _lock:
                if self._built is None:
                    self._built = self._build_or_interpret()
        return self._built

    def _build_or_interpret(self) -> Any:
        if _numba().config.DISABLE_JIT:
            from tree2str.runtime.interpreter import interpreted

            return interpreted(self._function)
        return self._build()

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.resolve()(*arguments, **keywords)


@cache
def _numba() -> Any:
    """Numba, taught to compile a call to a stand-in as a call to its dispatcher."""
    import numba
    from numba.extending import typeof_impl

    typeof_impl.register(_Deferred)(lambda deferred, _: numba.typeof(deferred.resolve()))
    return numba


def _inlined(function: Callable[..., Any]) -> Any:
    numba = _numba()
    dispatcher = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    # Numba would compile the step again for each constant that is passed to it.
    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda types, named: template(
        tuple(map(numba.types.unliteral, types)), named
    )
    return dispatcher
