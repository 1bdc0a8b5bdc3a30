from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.strategies import bracketed
from tree2str.align.aligned import Aligned, encode_links
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.runtime.arrays import Ragged
from tree2str.syntax.heads import default_head_rules
from tree2str.systems.fragment import extraction, frontiers
from tree2str.systems.fragment.spans import encode_spans, extents
from tree2str.systems.rules.evidence import Evidence


def by_definition(spans, links, length):
    """Rules as (source, target), words standing for their positions."""
    ranges = {}
    for start, end in spans:
        own = [j for i, j in links if start <= i < end]
        if own and all(start <= i < end for i, j in links if min(own) <= j <= max(own)):
            ranges[start, end] = min(own), max(own) + 1

    def cuts(start, end):
        if start == end:
            yield []
            return
        yield from ([start, *rest] for rest in cuts(start + 1, end))
        for span in ranges:
            if span[0] == start and span[1] <= end:
                yield from ([span, *rest] for rest in cuts(span[1], end))

    linked = {j for _, j in links}
    for root, (low, high) in ranges.items():
        for cut in cuts(*root):
            holes = [ranges[item] for item in cut if isinstance(item, tuple)]
            limit = frontiers.MAX_SYMBOLS if holes else frontiers.MAX_WORDS
            if cut == [root] or len(holes) > frontiers.MAX_VARIABLES or len(cut) > limit:
                continue
            growth = extraction.GROWTH[len(holes)]
            for start in range(max(0, low - growth), low + 1):
                for end in range(high, min(length, high + growth) + 1):
                    if not linked & {*range(start, low), *range(high, end)}:
                        target = list(range(start, end))
                        for number, (first, last) in enumerate(holes):
                            target[target.index(first) : target.index(last - 1) + 1] = [-1 - number]
                        yield (
                            tuple(-1 if isinstance(item, tuple) else item for item in cut),
                            tuple(target),
                        )


@given(bracketed(7, 5), st.integers(1, 7), st.data())
def test_extraction_equals_the_definition(tree, length, data):
    size = len(tree.words)
    cells = st.tuples(st.integers(0, size - 1), st.integers(0, length - 1))
    links = sorted(data.draw(st.sets(cells, min_size=1, max_size=6)))
    aligned = Aligned(Ragged.of([range(size)]), Ragged.of([range(length)]), encode_links([links]))
    spans = encode_spans([default_head_rules().mark(tree)], aligned.source, Vocabulary([]))
    bounds = spans.spans.values[["start", "end"]].tolist()
    assert set(extents(tree)) <= set(bounds)
    found = extraction.extract_fragments(spans, Evidence.of(aligned, *np.zeros((2, 2, 7), bool)))
    assert Counter(
        (tuple(row["source"][: row["source_length"]]), tuple(row["target"][: row["target_length"]]))
        for row in found
    ) == Counter(by_definition(bounds, links, length))


def test_rules_come_from_the_users_alignment():
    trees = ["(VP (VB ate) (NP (NN rice)))", "(VP (VB ate) (NP (NN fish)))"] * 2
    model = tree2str.train(trees, ["R o E", "F o E"] * 2, alignment=["0-2 1-0"] * 4)
    rules = {(row["source"], row["target"]) for row in model.table("rules", "ate NP")}
    assert rules == {("VP( ate [0:NP] )", "[0] o E")}
    crossed = tree2str.train(trees, ["R o E", "F o E"] * 2, alignment=["0-0 1-2"] * 4)
    assert "R o [0]" in [row["target"] for row in crossed.table("rules", "ate NP")]


def test_the_tables_reorder_what_no_fragment_covers(folders):
    model = tree2str.load(folders / "fragment")
    translation = model.translate("(ODD (IN upon) (NEW (XX zz)))")
    assert "reorder" in [step.kind for step in translation.steps]
    assert {"upon", "zz"} <= set(translation.words)
