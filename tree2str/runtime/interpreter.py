"""Kernels as plain Python, for NUMBA_DISABLE_JIT=1: slow, but a debugger can step through them.

Compiled code differs from NumPy in three ways, which the arguments are wrapped to imitate:

- A record's fields are attributes.
- A number that is read from an array is widened to 64 bits.
- Integers wrap around. Here they do so when they are stored, passed to a step or returned.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        named = {name: _as_compiled(value) for name, value in keywords.items()}
        with np.errstate(all="ignore"):
            return _as_compiled(function(*map(_as_compiled, arguments), **named))

    return call


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _as_compiled(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _to_store(value, self.dtype))


class _Record:
    """One element of an array of records. Setting a field changes the array."""

    def __init__(self, fields: np.void) -> None:
        self.__dict__["_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields.dtype.names:
            raise AttributeError(name)
        return _as_compiled(self._fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._fields[name] = _to_store(value, self._fields.dtype[name])

    __getitem__ = __getattr__
    __setitem__ = __setattr__

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._fields.dtype.names})


def _as_compiled(value: Any) -> Any:
    """The value as compiled code sees it."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer) and not isinstance(value, np.uint64):
        return _wrapped(int(value), bits=64, signed=True)
    if isinstance(value, float | np.floating):
        return np.float64(value)  # Unlike a Python float, it may be divided by zero.
    if isinstance(value, np.void):
        return _Record(value)
    if isinstance(value, np.ndarray) and not isinstance(value, _Array):
        return value.view(_Array)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_as_compiled, value))
    return value


def _to_store(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, _Record):
        return value._fields
    if dtype.kind in "iu" and isinstance(value, int | np.integer):
        return _wrapped(int(value), bits=8 * dtype.itemsize, signed=dtype.kind == "i")
    return value


def _wrapped(value: int, *, bits: int, signed: bool) -> int:
    lowest = -(1 << (bits - 1)) if signed else 0
    return (value - lowest) % (1 << bits) + lowest
