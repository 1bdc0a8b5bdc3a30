"""Message catalogues of gettext."""

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tree2str.formats.lines import FilePath, display_name, read_blocks
from tree2str.formats.pairs import UNNAMED, Pair, Pairs, Unit, language_code, select
from tree2str.runtime.errors import InputError


def parse_po(content: bytes, name: str) -> Any:
    """polib's catalogue."""
    import polib

    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "messages.po")  # polib follows the declared charset only in a file.
        copy.write_bytes(content)
        try:
            return polib.pofile(str(copy))
        except UnicodeError:
            raise InputError(
                f"{name} is not in the charset of its header. Save it as UTF-8"
            ) from None
        except (OSError, ValueError, IndexError) as error:
            reason = str(error).replace(f"{copy} ", "")
            raise InputError(f"cannot read {name} as a PO file: {reason}") from None


def read_po(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    name = display_name(path)
    catalogue = parse_po(b"".join(read_blocks(path)), name)
    source = language_code(catalogue.metadata.get("X-Source-Language", "")) or UNNAMED[0]
    target = language_code(catalogue.metadata.get("Language", ""))
    if target in ("", source):
        target = UNNAMED[1]
    units = [
        Unit({source: pair.source, target: pair.target}, pair.problem)
        for entry in catalogue
        if not entry.obsolete
        for pair in _pairs(entry)
    ]
    return select(units, source, columns, name)


def _pairs(entry: Any) -> Iterator[Pair]:
    forms = [text for _, text in sorted(entry.msgstr_plural.items())] or [entry.msgstr]
    if not any(forms):
        yield Pair(entry.msgid, "", "untranslated")
    elif entry.fuzzy:
        yield Pair(entry.msgid, forms[0], "fuzzy")
    elif len(forms) > 2:  # Which of them is the singular differs from language to language.
        yield Pair(entry.msgid, forms[0], "more than two plural forms")
    else:
        yield from map(Pair, (entry.msgid, entry.msgid_plural), forms)
