"""How many sentences a source has, without reading them as sentences."""

from collections.abc import Sized
from itertools import chain, islice
from os import PathLike

from tree2str.formats.detection import holds_trees, is_conll
from tree2str.formats.lines import is_stream, read_lines
from tree2str.runtime.errors import InputError

#: So many lines show a file's format.
_JUDGED = 200


def about_how_many(source: object) -> int | None:
    """For showing progress. None for a source that can be read only once, or not to its end."""
    if not isinstance(source, str | PathLike):
        return len(source) if isinstance(source, Sized) else None
    if source == "-" or is_stream(source):
        return None
    try:
        lines = read_lines(source)
        first, opening = list(islice(lines, _JUDGED)), ""
        if holds_trees(first):
            opening = "1\t" if is_conll(first) else "("
        return sum(line.startswith(opening) for line in chain(first, lines))
    except InputError:  # Its real reader says so, in its turn.
        return None
