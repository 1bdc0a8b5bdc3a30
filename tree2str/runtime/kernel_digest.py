"""A digest of all that a kernel's machine code depends on, and of nothing else.

It is taken from the running code and not from the source files, so an edit to a comment or to a
Python function beside the kernel keeps the compiled kernel, and an edit to a distant step does not.
"""

import dis
import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tree2str.runtime.resources import PACKAGE

#: These say how kernels are compiled, and write machine code of their own.
_COMPILER_FILES = ("jit.py", "lanes.py")


def kernel_digest(function: Callable[..., Any], signature: Any) -> str:
    """Of its bytecode, the steps and constants that it can reach, and its arguments' types."""
    digest = hashlib.sha256()
    for name in _COMPILER_FILES:
        digest.update((PACKAGE / "runtime" / name).read_bytes())
    for part in (*_type_parts(signature), *_value_parts(function, set())):
        digest.update(part.encode() + b"\0")
    return digest.hexdigest()


def _type_parts(types: Any) -> Iterator[str]:
    """A named tuple's type does not print the names of its fields, by which kernels find them."""
    for kind in types:
        yield str(kind)
        if hasattr(kind, "types"):
            yield repr(getattr(kind, "fields", ()))
            yield from _type_parts(kind.types)


def _value_parts(value: Any, seen: set[FunctionType]) -> Iterator[str]:
    value = getattr(value, "__wrapped__", value)  # A step stands in for its function.
    if isinstance(value, FunctionType):
        yield f"{value.__module__}.{value.__qualname__}"
        if value not in seen:
            seen.add(value)
            closed_over = [cell.cell_contents for cell in value.__closure__ or ()]
            yield from _value_parts((value.__defaults__, *closed_over), seen)
            yield from _code_parts(value.__code__, value.__globals__, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, value.tobytes()))
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", ())))
        for item in value:
            yield from _value_parts(item, seen)
    elif isinstance(value, type) and hasattr(value, "_fields"):
        yield repr((value, value._fields, getattr(value, "_field_defaults", {})))
    elif isinstance(value, ModuleType):
        if value.__name__.startswith("tree2str"):
            raise ValueError(f"a kernel must import what it needs from {value.__name__} by name")
        yield value.__name__
    else:
        yield repr(value)


def _code_parts(code: CodeType, scope: dict[str, Any], seen: set[FunctionType]) -> Iterator[str]:
    yield repr((code.co_code, code.co_names, code.co_varnames, code.co_argcount))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_parts(constant, scope, seen)
        else:
            yield repr(constant)
    for name in _globals_read(code):
        if name in scope:  # Otherwise it is built in.
            yield from _value_parts(scope[name], seen)


@cache
def _globals_read(code: CodeType) -> list[str]:
    return sorted({i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"})
