"""Pairs as JSON objects, one on each line or all in one list."""

import json
from collections.abc import Sequence
from typing import Any

from tree2str.formats.lines import FilePath, display_name, read_lines
from tree2str.formats.pairs import Pair, Pairs, content_columns, in_doubt, role_columns
from tree2str.runtime.errors import InputError


def read_jsonl(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    name, lines = display_name(path), list(read_lines(path))
    written = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    if written and written[0][1].lstrip().startswith("["):
        records = [_fields(value, name) for value in _load("\n".join(lines), name, 1)]
    else:
        records = [_fields(_load(line, name, n), f"{name}:{n}") for n, line in written]
    keys = list(dict.fromkeys(key for record in records for key in record))
    columns = columns or role_columns(keys) or content_columns(keys)
    if len(columns) != 2:
        raise in_doubt(name, keys)
    spellings = {key.casefold(): key for key in keys} | {key: key for key in keys}
    source, target = (spellings.get(key) or spellings.get(key.casefold()) for key in columns)
    if source is None or target is None:
        raise InputError(
            f"{name} holds {', '.join(keys) or 'nothing'}, not {' and '.join(columns)}"
        )
    return Pairs(columns, [Pair(row.get(source, ""), row.get(target, "")) for row in records])


def _load(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}:{first_line + error.lineno - 1}: this is not JSON ({error.msg}). "
            "Give one object on each line, or one list of objects"
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}:{first_line}: this JSON is too deep or too large") from None


def _fields(record: Any, place: str) -> dict[str, str]:
    """An object's texts. Hugging Face's data sets keep them inside "translation"."""
    if not isinstance(record, dict):
        raise InputError(f'{place}: expected an object such as {{"en": "Yes", "fr": "Oui"}}')
    if isinstance(record.get("translation"), dict):
        record = record["translation"]
    return {key: value for key, value in record.items() if isinstance(value, str)}
