"""The spans that fragments can cover: a tree with all its likely binarisations, packed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Array, Ragged, offsets, record
from tree2str.syntax.dependencies import projective
from tree2str.syntax.tree import Tree

#: Any run of up to this many sisters is a span. So are longer ones that reach an end or the head.
MAX_RUN = 4
#: A node with more children than this has only the short runs.
MAX_WIDTH = 12

#: `first` and `last` are the labels of a run's ends; a phrase has `last` = WHOLE.
SPAN = record(
    start=np.int32, end=np.int32, first=np.int32, last=np.int32, parent=np.int32, head=np.int32
)
WHOLE = -2


class Spans(NamedTuple):
    """Some sentences, and their spans by start and then by end."""

    words: Ragged
    spans: Ragged  # SPAN
    starting: Array  # [token] the first span, in spans.values, that starts there or later

    def renumbered(self, words: Array, labels: Array) -> "Spans":
        """With new ids, given as for EncodedTrees.renumbered."""
        spans = self.spans.values.copy()
        for field in ("first", "last", "parent"):
            spans[field] = labels[spans[field]]
        renamed = self.words._replace(values=words[self.words.values])
        return Spans(renamed, self.spans._replace(values=spans), self.starting)


def label_name(first: int, last: int, labels: Vocabulary) -> str:
    name = labels[first] if first >= 0 else "?"
    if last == WHOLE:
        return name
    return f"{name}+{labels[last] if last >= 0 else '?'}"


def extents(tree: Tree) -> list[tuple[int, int]]:
    """Where each node of a projective tree starts and ends."""
    found: list[tuple[int, int]] = []
    for _, children, position, _, _ in tree.nodes:
        span = (found[children[0]][0], found[children[-1]][1]) if children else None
        found.append(span or (position, position + 1))
    return found


def encode_spans(trees: Sequence[Tree], words: Ragged, labels: Vocabulary) -> Spans:
    """For trees whose heads are marked, and their words' ids."""
    rows: list[int] = []
    sizes = []
    for tree in trees:
        found = _spans_of(projective(tree), labels)
        sizes.append(len(found))
        for extent in sorted(found):
            rows += extent
            rows += found[extent]
    spans = Ragged(offsets(sizes), np.array(rows, np.int32).view(SPAN))
    tokens = words.starts[spans.owners] + spans.values["start"]
    return Spans(words, spans, offsets(np.bincount(tokens, minlength=len(words.values))))


def _spans_of(tree: Tree, vocabulary: Vocabulary) -> dict[tuple[int, int], tuple[int, ...]]:
    """(start, end) -> the rest of its SPAN."""
    nodes, extent, heads = tree.nodes, extents(tree), tree.head_words()
    labels = [vocabulary.ids.get(node.label, -1) for node in nodes]
    phrases = {extent[-1]: (labels[-1], WHOLE, labels[-1], heads[-1])}
    runs: dict[tuple[int, int], tuple[int, ...]] = {}
    lowest: list[tuple[int, ...]] = []  # [node] the children where its words first divide
    for index, (_, children, _, head, _) in enumerate(nodes):
        parent, width = labels[index], len(children)
        lowest.append(lowest[children[0]] if width == 1 else children)
        for child in children:  # The top of a chain of only children names their span.
            phrases[extent[child]] = (labels[child], WHOLE, parent, heads[child])
        for left in range(width - 1):
            one, neighbour = children[left], children[left + 1]
            joined = []  # first node, last node, and the node that lends its head word
            for right in range(
                left + 1, width if width <= MAX_WIDTH else min(width, left + MAX_RUN)
            ):
                headed = left <= head <= right
                if right - left < MAX_RUN or headed or left == 0 or right == width - 1:
                    joined.append((one, children[right], index if headed else children[right]))
            # A child with the near end of its neighbour: a subject and its auxiliary, say.
            if lowest[neighbour]:
                joined.append((one, lowest[neighbour][0], one))
            if lowest[one]:
                joined.append((lowest[one][-1], neighbour, neighbour))
            for first, last, word in joined:
                runs[extent[first][0], extent[last][1]] = (
                    labels[first],
                    labels[last],
                    parent,
                    heads[word],
                )
    return runs | phrases
