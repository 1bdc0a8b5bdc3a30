"""A derivation as Yamada and Knight drew it: parsed, reordered, with insertions, translated."""

from collections.abc import Sequence

from tree2str.display.drawing import Box
from tree2str.search.derivation import Step
from tree2str.syntax.tree import Tree

STAGES = ("parsed", "reordered", "inserted", "translated")
#: The probabilities that each later stage brings.
_SHOWN = {"reordered": "rp", "inserted": "nw", "translated": "tp"}


def stage_tree(tree: Tree, steps: Sequence[Step], stage: str) -> Box:
    if stage == "parsed" or not steps:
        return _parsed(tree)
    built: list[Box] = []
    for step in reversed(steps):
        below = {slot: built.pop() for slot in step.template if isinstance(slot, int)}
        built.append(_box(step, below, tree.words, stage))
    return built[0]


def _parsed(tree: Tree) -> Box:
    boxes: list[Box] = []
    for node in tree.nodes:
        children = [boxes[child] for child in node.children]
        boxes.append(
            Box(node.label, children=children or [Box(tree.words[node.position], "source")])
        )
    return boxes[-1] if boxes else Box("(empty)")


def _box(step: Step, below: dict[int, Box], words: Sequence[str], stage: str) -> Box:
    """A step over the boxes of its tails. Source words that it drops come first."""
    done = stage == "translated"
    unshown = {position for position, _ in step.links}
    children = [
        Box(words[position], "dropped" if done else "source")
        for position in step.own_positions
        if position not in unshown
    ]
    for place, symbol in enumerate(step.template):
        sources = [position for position, linked in step.links if linked == place]
        if isinstance(symbol, int):
            children.append(below[symbol])
        elif not sources:
            if stage != "reordered":
                children.append(Box(symbol, "inserted"))
        elif done:
            children.append(Box(symbol, "target"))
        else:  # A source word stands where its first target word will.
            children += [Box(words[p], "source") for p in sources if p in unshown]
            unshown.difference_update(sources)
    notes = [f"{n}={p:.2g}" for n, p in step.probabilities.items() if n in _SHOWN[stage]]
    if stage == "reordered":
        for place, symbol in enumerate(step.template):
            if isinstance(symbol, int):
                below[symbol].notes += _order_notes(step, place, named=False)
            else:  # The bottom line is kept for words, so a word's notes go on its step.
                notes += _order_notes(step, place, named=True)
    inner = step.tails[0] if len(step.tails) == 1 and not step.own_positions else None
    if inner is None or inner.label != step.place.label:
        return Box(step.place.label, notes=notes, children=children)
    # An insertion beside a node is drawn on that node.
    spliced = [
        box for child in children for box in (child.children if child is below[0] else [child])
    ]
    return Box(step.place.label, notes=below[0].notes + notes, children=spliced)


def _order_notes(step: Step, place: int, *, named: bool) -> list[str]:
    """How likely the part at this place is to lie on its side of its head, and of its next sister.

    Those settle the order. The trace has the other sisters too. `named` notes open with its word.
    """
    notes, sister_noted = [], False
    for places, words, probability, head in step.orders:
        if head == 0 and places[1] == place:
            notes.append(f"{words[1] if named else ''}>{words[0]}={probability:.2g}")
        elif places[0] == place and (head == 1 or (head is None and not sister_noted)):
            notes.append(f"{words[0] if named else ''}<{words[1]}={probability:.2g}")
            sister_noted |= head is None
    return notes
