"""Word alignments written as `0-0 1-2`: source first, counted from 0."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from tree2str.formats.lines import tokens
from tree2str.runtime.errors import InputError

Links: TypeAlias = list[tuple[int, int]]

#: Gold alignments mark a link as only possible with 0?1, 0p1 or 0-1-P. It is a link all the same.
_LINK = re.compile(r"([0-9]{1,9})[-?psPS]([0-9]{1,9})(?:[-/]?[psPS])?")


def parse_links(line: str, source_length: int, target_length: int) -> Links:
    links = set()
    for token in tokens(line):
        if not (found := _LINK.fullmatch(token)):
            raise InputError(f"{token[:40]!r} is not a link like 0-2")
        source, target = int(found[1]), int(found[2])
        if source >= source_length or target >= target_length:
            raise InputError(
                f"link {token} is outside a pair of {source_length} and {target_length} words; "
                "links are source-target, counted from 0"
            )
        links.add((source, target))
    return sorted(links)


def format_links(links: Iterable[tuple[int, int]]) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)
