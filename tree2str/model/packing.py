"""Tables to and from flat sets of named arrays, led by their type annotations."""

from collections.abc import Iterator, Mapping
from types import NoneType, UnionType
from typing import Any, get_args, get_type_hints

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array


def pack(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, np.ndarray | int):
        yield name, np.asarray(value, order="C")
    elif isinstance(value, Vocabulary):
        yield name, value.to_array()
    elif value is not None:
        for field in get_type_hints(type(value)):
            yield from pack(f"{name}.{field}", getattr(value, field))


def unpack(name: str, kind: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
        if not any(other.startswith(f"{name}.") for other in arrays):
            return None
    if kind is int:
        return int(arrays[name])
    if kind is Vocabulary:
        return Vocabulary.from_array(arrays[name])
    if kind in (Array, Any):
        return arrays[name]
    fields = get_type_hints(kind).items()
    return kind(*(unpack(f"{name}.{field}", inner, arrays) for field, inner in fields))
