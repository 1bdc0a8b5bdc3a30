"""What the kernels that walk a sentence's arcs find, beside the definitions."""

from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tree2str.morphology.contexts import ONCE, TEMPLATES, source_features
from tree2str.order.pairs import MAX_SISTER_GAP, Arcs, dependents_of, related_pairs
from tree2str.systems.rules.cues import BEYOND, FAMILY_SIZE, NO_MEMBER, relatives_of


@st.composite
def sentences(draw):
    """One sentence, whose families may be wider than any limit."""
    order = draw(st.permutations(range(draw(st.sampled_from([1, 2, 6, 20])))))
    heads, parents = np.full(len(order), -1), draw(st.sampled_from([1, 2, 20]))
    for rank, word in enumerate(order[1:], 1):
        heads[word] = draw(st.sampled_from(order[: min(rank, parents)]))
    labels = st.lists(st.integers(0, 2), min_size=len(order), max_size=len(order))
    columns = [np.array(draw(labels), np.int32) for _ in range(4)]
    return Arcs(np.array([0, len(order)]), *columns, heads)


def below(arcs, head):
    return np.flatnonzero(arcs.heads == head).tolist()


def nearest_first(arcs, head):
    return sorted(below(arcs, head), key=lambda word: abs(word - head))


@given(sentences())
def test_dependents_and_related_pairs(arcs):
    words, expected = range(len(arcs.heads)), []
    assert dependents_of(arcs).rows() == [below(arcs, head) for head in words]
    nearest = dependents_of(arcs, nearest_first=True)
    assert nearest.rows() == [nearest_first(arcs, head) for head in words]
    for head in words:
        family = enumerate(sorted([head, *below(arcs, head)]))
        for (first, one), (second, other) in combinations(family, 2):
            if head in (one, other) or second - first <= MAX_SISTER_GAP:
                expected.append([one, other, head])
    assert sorted(related_pairs(arcs).tolist()) == sorted(expected)


@given(sentences())
def test_the_direct_models_relatives(arcs):
    def family(head):
        members = nearest_first(arcs, head) if head >= 0 else []
        relations = arcs.relations[members].tolist()
        turns = {word: relations[:at].count(relations[at]) for at, word in enumerate(members)}
        return (sorted(members, key=turns.get) + [NO_MEMBER] * FAMILY_SIZE)[:FAMILY_SIZE]

    size, above = len(arcs.heads), {w: h for w, h in enumerate(arcs.heads.tolist()) if h >= 0}
    for word, found in enumerate(relatives_of(arcs).tolist()):
        near = [word + gap if 0 <= word + gap < size else BEYOND for gap in (0, -1, 1, -2, 2)]
        head = above.get(word, BEYOND)
        sisters = [NO_MEMBER if own == word else own for own in family(head)]
        assert found == [*near, head, above.get(head, BEYOND), size - 1, *family(word), *sisters]


@given(sentences(), sentences())
def test_a_word_has_ending_features_for_each_relative_and_none_of_another_sentence(arcs, other):
    def features(own):
        return source_features(own, np.column_stack([own.words] * 3)).rows()

    assert features(Arcs.join([arcs, other])) == features(arcs) + features(other)
    for word, found in enumerate(features(arcs)):
        sisters = below(arcs, arcs.heads[word])
        near = [
            own
            for own in sisters
            if abs(sisters.index(own) - sisters.index(word)) <= MAX_SISTER_GAP
        ]
        lower = sum(len(below(arcs, own)) for own in below(arcs, word))
        assert (
            len(found) == len(TEMPLATES[ONCE]) + 3 * len(below(arcs, word)) + len(near) - 1 + lower
        )
