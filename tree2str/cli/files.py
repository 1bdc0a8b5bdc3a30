"""Which of a command's arguments name what it reads, and which what it writes."""

from collections.abc import Iterator, Mapping
from typing import Any

_OUTPUTS = ("output", "path", "trace", "corrections")
#: Any other argument counts as an input if a file has its name, so a new option is guarded too.
_NOT_FILES = {
    *("action", "by", "clauses", "cluster", "columns", "command", "format", "host", "kind"),
    *("method", "metric", "metrics", "name", "optimizer", "parser", "query", "symmetrize"),
    *("system", "table", "tokenize", "tokenize_source", "transforms", "languages"),
}


def outputs_of(options: Mapping[str, Any]) -> list[str]:
    """With `-` for standard output, unless -o is given."""
    named = [options[name] for name in _OUTPUTS if options.get(name)]
    return named if options.get("output") or options.get("path") else [*named, "-"]


def inputs_of(options: Mapping[str, Any]) -> Iterator[object]:
    for name, value in options.items():
        if name in _OUTPUTS or name in _NOT_FILES or name == "folder":
            continue
        if name == "model" and options["command"] == "tune":  # Its job is to change the model.
            continue
        if name == "features":
            yield from (feature.rpartition(":")[0] for feature in value)
        elif isinstance(value, list):
            yield from value
        else:
            yield value
