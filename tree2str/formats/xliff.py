"""Bilingual documents in XLIFF 1.2 and 2."""

from collections.abc import Iterator, Sequence

from tree2str.formats.lines import FilePath, display_name
from tree2str.formats.pairs import UNNAMED, Pair, Pairs, Unit, language_code, select
from tree2str.formats.segments import Element, elements, text_of

#: In these states a target is a copy of the source, or a suggestion that nobody has accepted.
_UNTRANSLATED = {"new", "needs-translation"}
#: How `decode` marks its own translations: on a target in version 1.2, and on a segment in 2.
REVIEW_OF_TARGET = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_OF_SEGMENT = {"state": "initial", "subState": "tree2str:needs-review"}


def read_xliff(path: FilePath, columns: Sequence[str] | None) -> Pairs:
    declared, units = "", []
    for element in elements(path, "trans-unit", "segment"):
        source = language_code(_inherited(element, "source-language", "srcLang")) or UNNAMED[0]
        target = language_code(_inherited(element, "target-language", "trgLang"))
        if target in ("", source):
            target = UNNAMED[1]
        declared = declared or source
        for pair in _pairs(element):
            units.append(Unit({source: pair.source, target: pair.target}, pair.problem))
    return select(units, declared, columns, display_name(path))


def _inherited(element: Element, *attributes: str) -> str:
    """The nearest value of any of the attributes, on the element or above it."""
    for holder in (element, *element.iterancestors()):
        for attribute in attributes:
            if value := holder.get(attribute):
                return value
    return ""


def _pairs(unit: Element) -> Iterator[Pair]:
    source, target = unit.find("{*}source"), unit.find("{*}target")
    if source is None:
        return
    if _inherited(unit, "translate") == "no":
        yield Pair(text_of(source), "", "not to be translated")
    elif target is None or _is_untranslated(unit, source, target):
        yield Pair(text_of(source), "", "untranslated")
    elif _has(target, REVIEW_OF_TARGET) or _has(unit, REVIEW_OF_SEGMENT):
        yield Pair(text_of(source), "", "machine translation that nobody has reviewed")
    elif (sources := _sentences(unit.find("{*}seg-source"))) and (targets := _sentences(target)):
        yield from (Pair(text, targets.get(number, "")) for number, text in sources.items())
    else:
        yield Pair(text_of(source), text_of(target))


def _has(element: Element, attributes: dict[str, str]) -> bool:
    return all(element.get(name) == value for name, value in attributes.items())


def _is_untranslated(unit: Element, source: Element, target: Element) -> bool:
    if unit.get("state") == "initial":  # XLIFF 2's default, which some tools never change
        return text_of(source) == text_of(target)
    return target.get("state") in _UNTRANSLATED


def _sentences(paragraph: Element | None) -> dict[str, str]:
    """The sentences that XLIFF 1.2 marks within a unit, by their number."""
    if paragraph is None:
        return {}
    return {
        mark.get("mid"): text_of(mark) for mark in paragraph.iterfind(".//{*}mrk[@mtype='seg']")
    }
