"""Translations as Moses n-best lines, and their derivations as a trace."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tree2str.channel.leaves import FROM_DICTIONARY
from tree2str.decoding.review import COPIED, DROPPED, GUESSED, NUMBER, RARE, WordWarning
from tree2str.decoding.translation import Translation
from tree2str.lexicon.guesser import WAYS
from tree2str.search.derivation import OrderDecision, Step
from tree2str.systems.rules.table import shown, variable

_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def nbest_line(number: int, text: str, translation: Translation) -> str:
    """Bars that would read as a separator are escaped as Moses escapes them."""
    text = text.replace("|||", "&#124;" * 3)
    features = " ".join(f"{name}= {value:.8g}" for name, value in translation.features.items())
    return f"{number} ||| {text} ||| {features} ||| {translation.score:.8g}"


def json_line(
    entries: Sequence[Translation], spell: Callable[[Translation], str], listed: bool
) -> str:
    """One sentence's result. If `listed`, all its entries follow under "nbest"."""

    def fields(entry: Translation) -> dict[str, Any]:
        return {
            "text": spell(entry),
            "confidence": round(entry.confidence, 3),
            "warnings": [warning._asdict() for warning in entry.warnings],
            "score": entry.score,
        }

    line = fields(entries[0]) | {"problem": entries[0].problem}
    if listed:
        line["nbest"] = list(map(fields, entries))
    return json_text(line)


def json_text(value: Any) -> str:
    """On one line. JSON allows three characters as they are at which many readers end a line."""
    return json.dumps(value, ensure_ascii=False).translate(_LINE_BREAKS)


def described(warning: WordWarning) -> str:
    if warning.kind == RARE:
        return f"{shown(warning.word)} was translated so only once in training"
    if warning.kind != NUMBER:
        return f"{shown(warning.word)} was {warning.kind}"
    if warning.position is None:
        return f"the number {shown(warning.word)} is not in the source"
    return f"the number {shown(warning.word)} is not in the translation"


class WarningTally:
    """Counts the warnings of a run, for one line at its end."""

    def __init__(self) -> None:
        self._kinds: Counter[str] = Counter()
        self._sentences = self._warned = 0

    def add(self, translation: Translation) -> None:
        self._sentences += 1
        self._warned += bool(translation.warnings)
        self._kinds.update(warning.kind for warning in translation.warnings)

    def __str__(self) -> str:
        kinds = self._kinds
        line = (
            f"{self._warned} of {self._sentences} sentence(s) have warnings: "
            f"{kinds[GUESSED]} word(s) guessed, {kinds[COPIED]} copied, {kinds[DROPPED]} dropped, "
            f"{kinds[RARE]} translated so only once, {kinds[NUMBER]} number(s) changed."
        )
        return f"{line} --format json names them." if self._warned else line


def trace_lines(number: int, translation: Translation) -> Iterator[str]:
    """A line for each step, indented by its depth, in the order of the translation."""
    # Of a lattice's words, only those on the path taken.
    taken = translation.steps[0].place.positions if translation.steps else ()
    yield f"sentence {number}: {' '.join(translation.source.words[at] for at in taken)}"
    yield f"translation: {translation.text}"
    if translation.source:
        yield f"confidence: {translation.confidence:.2f}"
    yield from (f"warning: {described(warning)}" for warning in translation.warnings)
    if translation.reranked_by:
        values = (f"{name}={translation.features[name]:.4g}" for name in translation.reranked_by)
        yield f"reranked from place {translation.rank + 1}: {' '.join(values)}"
    for step in translation.steps:
        chances = " ".join(f"{name}={value:.3g}" for name, value in step.probabilities.items())
        line = f"{step.place.label}  {action(step, translation.source.words)}  {chances}"
        if step.orders:
            line = f"{line.rstrip(' ')}  order: {' '.join(map(_decision, step.orders))}"
        yield "  " * min(step.depth, 60) + line.rstrip(" ")
    yield ""


def _decision(decision: OrderDecision) -> str:
    first, second = map(shown, decision.words)
    return f"{first}<{second}={decision.probability:.2g}"


def action(step: Step, words: tuple[str, ...]) -> str:
    """What a step does, in words."""
    written = [shown(symbol) for symbol in step.template if isinstance(symbol, str)]
    if step.kind == "reorder":
        order = [step.tails[slot].label for slot in step.template if isinstance(slot, int)]
        return f"reorder {' '.join(tail.label for tail in step.tails)} -> {' '.join(order)}"
    if step.kind == "insert":
        side = "left" if isinstance(step.template[0], str) else "right"
        return f"insert {written[0]} {side}" if written else "insert nothing"
    if step.kind == "join":
        return f"join {len(step.tails)} phrase(s)"
    pieces = [(position, shown(words[position])) for position in step.own_positions]
    pieces += [(tail.positions[0], f"[{n}:{tail.label}]") for n, tail in enumerate(step.tails)]
    source = " ".join(text for _, text in (sorted(pieces) if step.tails else pieces))
    target = " ".join(shown(s) if isinstance(s, str) else variable(s) for s in step.template)
    kind = WAYS[step.row] if step.kind == "guess" else step.kind
    if (step.kind, step.row) == ("glossary", FROM_DICTIONARY):
        kind = "dictionary"
    if "reinflected" in step.features:
        kind = f"{kind} with another ending"
    return f"{kind} {source} -> {target or '(nothing)'}"
