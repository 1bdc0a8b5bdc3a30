"""Translations as Moses n-best lines, and their derivations as a trace."""

from collections.abc import Iterator

from tree2str.decoding.translation import Translation
from tree2str.lexicon.guesser import WAYS
from tree2str.search.derivation import Step
from tree2str.systems.rules.table import shown, variable


def nbest_line(number: int, text: str, translation: Translation) -> str:
    """Bars that would read as a separator are escaped as Moses escapes them."""
    text = text.replace("|||", "&#124;" * 3)
    features = " ".join(f"{name}= {value:.8g}" for name, value in translation.features.items())
    return f"{number} ||| {text} ||| {features} ||| {translation.score:.8g}"


def trace_lines(number: int, translation: Translation) -> Iterator[str]:
    """A line for each step, indented by its depth, in the order of the translation."""
    # Of a lattice's words, only those on the path taken.
    taken = translation.steps[0].place.positions if translation.steps else ()
    yield f"sentence {number}: {' '.join(translation.source.words[at] for at in taken)}"
    yield f"translation: {translation.text}"
    if translation.reranked_by:
        values = (f"{name}={translation.features[name]:.4g}" for name in translation.reranked_by)
        yield f"reranked from place {translation.rank + 1}: {' '.join(values)}"
    for step in translation.steps:
        chances = " ".join(f"{name}={value:.3g}" for name, value in step.probabilities.items())
        line = f"{step.place.label}  {action(step, translation.source.words)}  {chances}"
        yield "  " * min(step.depth, 60) + line.rstrip(" ")
    yield ""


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
    return f"{kind} {source} -> {target or '(nothing)'}"
