"""What the labels of the usual annotation schemes mean."""

from collections.abc import Iterable
from functools import cache

from tree2str.runtime.resources import shipped


def label_meanings(labels: Iterable[str]) -> dict[str, str]:
    """Of those labels that have a known meaning, in alphabetical order."""
    found = {label: _meaning(label) for label in sorted(labels, key=str.casefold)}
    return {label: meaning for label, meaning in found.items() if meaning}


def _meaning(label: str) -> str:
    known = _known()
    if label in known:
        return known[label]
    phrase, _, parent = label.partition("/")
    if parent and phrase in known:
        return f"{known[phrase]} under {parent}"
    relation, _, subtype = label.partition(":")
    if subtype and relation in known:
        return f"{known[relation]} ({subtype})"
    return ""


@cache
def _known() -> dict[str, str]:
    lines = shipped("grammars", "labels.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(None, 1) for line in lines if line and not line.startswith("#"))
    return {label: meaning for labels, meaning in entries for label in labels.split("|")}
