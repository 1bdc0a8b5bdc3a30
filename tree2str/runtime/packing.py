"""Tables to and from flat sets of named arrays, led by their type annotations."""

from collections.abc import Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_type_hints

import numpy as np

from tree2str.runtime.arrays import Array

_fields = cache(get_type_hints)


def pack(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    """A value is an array, a number, a string, None, a class of such fields, or has `to_array`."""
    if isinstance(value, np.ndarray | int | float):
        yield name, np.asarray(value, order="C")
    elif isinstance(value, str):
        yield name, np.frombuffer(value.encode(errors="backslashreplace"), np.uint8)
    elif hasattr(value, "to_array"):
        yield name, value.to_array()
    elif value is not None:
        for field in _fields(value.__class__):
            yield from pack(f"{name}.{field}", getattr(value, field))


def unpack(name: str, kind: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
        if name not in arrays and not any(other.startswith(f"{name}.") for other in arrays):
            return None
    if kind in (Array, Any):
        return arrays[name]
    if kind in (int, float):
        return kind(arrays[name])
    if kind is str:
        return arrays[name].tobytes().decode()
    if hasattr(kind, "from_array"):
        return kind.from_array(arrays[name])
    fields = _fields(kind).items()
    return kind(*(unpack(f"{name}.{field}", inner, arrays) for field, inner in fields))
