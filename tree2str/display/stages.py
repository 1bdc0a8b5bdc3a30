"""A derivation as Yamada and Knight drew it: parsed, reordered, with insertions, translated."""

from collections.abc import Sequence

from tree2str.display.drawing import Box
from tree2str.lexicon.guesser import COPY
from tree2str.search.derivation import Step
from tree2str.syntax.tree import Tree

STAGES = ("parsed", "reordered", "inserted", "translated")
#: The probabilities that each later stage brings.
_SHOWN = {"reordered": "rp", "inserted": "nw", "translated": "tp"}


class Words:
    """The role of each word of a derivation, and the step that it belongs to.

    Source word 3 has the key s3 in every drawing, target word 3 has t3, and step 3 has r3.
    """

    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = steps
        #: By source position, the number of its step. A lattice's unused words have none.
        self.source_steps = {at: n for n, step in enumerate(steps) for at in step.own_positions}
        built: list[list[tuple[int, int]]] = []
        for number, step in reversed(list(enumerate(steps))):
            parts = [
                [(number, place)] if isinstance(symbol, str) else built.pop()
                for place, symbol in enumerate(step.template)
            ]
            built.append([origin for part in parts for origin in part])
        #: By target position, the number of its step and its place in that step's template.
        self.target_origins = built[0] if built else []
        self.target_positions = {origin: at for at, origin in enumerate(self.target_origins)}

    def source_box(self, position: int, word: str) -> Box:
        role = "dropped"
        if position in self.source_steps:
            step = self._steps[self.source_steps[position]]
            sources, targets = _unlinked(step)
            if position not in sources:
                role = "source"
            elif targets:
                role = "unlinked"
        return Box(word, role, key=f"s{position}")

    def target_box(self, position: int, word: str) -> Box:
        number, place = self.target_origins[position]
        step = self._steps[number]
        sources, targets = _unlinked(step)
        if place in targets:
            role = "unlinked" if sources else "inserted"
        elif step.kind == "guess":
            role = "copied" if step.row == COPY else "guessed"
        else:
            role = "target"
        return Box(word, role, key=f"t{position}")

    def rows(self, source: Sequence[str], target: Sequence[str]) -> tuple[list[Box], list[Box]]:
        """The two sentences, word by word."""
        return (
            [self.source_box(position, word) for position, word in enumerate(source)],
            [self.target_box(position, word) for position, word in enumerate(target)],
        )


def _unlinked(step: Step) -> tuple[set[int], set[int]]:
    """The source positions, and the places in the template, of a step's words with no link.

    If both sides have some, the rule puts the ones for the others, and neither drops nor inserts.
    """
    places = {place for place, symbol in enumerate(step.template) if isinstance(symbol, str)}
    return (
        set(step.own_positions) - {position for position, _ in step.links},
        places - {place for _, place in step.links},
    )


def stage_tree(tree: Tree, steps: Sequence[Step], stage: str) -> Box:
    if stage == "parsed" or not steps:
        return _parsed(tree)
    words = Words(steps)
    built: list[Box] = []
    for number, step in reversed(list(enumerate(steps))):
        below = {slot: built.pop() for slot in step.template if isinstance(slot, int)}
        children = _children(number, step, below, tree, words, stage)
        built.append(_box(number, step, below, children, stage))
    return built[0]


def _source_word(tree: Tree, position: int) -> Box:
    return Box(tree.words[position], "source", key=f"s{position}")


def _parsed(tree: Tree) -> Box:
    boxes: list[Box] = []
    for node in tree.nodes:
        children = [boxes[child] for child in node.children]
        boxes.append(Box(node.label, children=children or [_source_word(tree, node.position)]))
    return boxes[-1] if boxes else Box("(empty)")


def _children(
    number: int, step: Step, below: dict[int, Box], tree: Tree, words: Words, stage: str
) -> list[Box]:
    """A step's words among the boxes of its tails. Source words with no link come first."""
    done = stage == "translated"
    unshown = {position for position, _ in step.links}
    children = []
    for position in step.own_positions:
        if position not in unshown:
            box = words.source_box(position, tree.words[position])
            if not done:
                children.append(_source_word(tree, position))
            elif box.role == "dropped":
                children.append(box)
    for place, symbol in enumerate(step.template):
        if isinstance(symbol, int):
            children.append(below[symbol])
        else:
            box = words.target_box(words.target_positions[number, place], symbol)
            if done or (stage == "inserted" and box.role in ("inserted", "unlinked")):
                children.append(box)
            else:  # A source word stands where its first target word will.
                sources = [at for at, linked in step.links if linked == place and at in unshown]
                children += [_source_word(tree, position) for position in sources]
                unshown.difference_update(sources)
    return children


def _box(number: int, step: Step, below: dict[int, Box], children: list[Box], stage: str) -> Box:
    notes = [f"{n}={p:.2g}" for n, p in step.probabilities.items() if n in _SHOWN[stage]]
    if stage == "reordered":
        for place, symbol in enumerate(step.template):
            if isinstance(symbol, int):
                below[symbol].notes += _order_notes(step, place, named=False)
            else:  # The bottom line is kept for words, so a word's notes go on its step.
                notes += _order_notes(step, place, named=True)
    inner = step.tails[0] if len(step.tails) == 1 and not step.own_positions else None
    if inner is None or inner.label != step.place.label:
        return Box(step.place.label, notes=notes, children=children, key=f"r{number}")
    # An insertion beside a node is drawn on that node.
    spliced = [
        box for child in children for box in (child.children if child is below[0] else [child])
    ]
    key = f"{below[0].key} r{number}"
    return Box(step.place.label, notes=below[0].notes + notes, children=spliced, key=key)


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
