"""Extraction and matching against their definitions, on tiny random corpora."""

import math
from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.rulebooks import labels_of, source_of, template_of
from tests.strategies import bracketed, dependency_trees, seeds
from tree2str.align.aligned import Aligned, encode_links
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.pairs import encode_arcs
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Workers
from tree2str.syntax.heads import default_head_rules
from tree2str.systems.fragment import matching as fragment_matching
from tree2str.systems.fragment.extraction import extract_fragments
from tree2str.systems.fragment.frontiers import MAX_SYMBOLS, MAX_VARIABLES, VARIABLE
from tree2str.systems.fragment.spans import encode_spans
from tree2str.systems.phrase.extraction import extract_phrases
from tree2str.systems.rules.building import build_table
from tree2str.systems.rules.counting import Pruning
from tree2str.systems.rules.direct import DirectModel, Scorer
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.treelet import matching as treelet_matching
from tree2str.systems.treelet.extraction import extract_treelets
from tree2str.systems.treelet.projection import project
from tree2str.systems.treelet.questions import Asking
from tree2str.systems.treelet.shapes import LABEL_BASE, MAX_SIZE, WILDCARD, Family

WORDS, LABELS = Vocabulary("abc"), Vocabulary(["N", "V", "NP", "VP", "X", "root", "obj", "det"])
SIZE = 8  # more than any word's id
phrase_trees = bracketed(5, 3).map(default_head_rules().mark)

NO_SCORER = Scorer.of(DirectModel.none(), Ragged.of([]))


@st.composite
def corpora(draw, trees, *, positional=False, most_sources=3):
    """Trees, and their aligned words. If `positional`, each word stands for its position."""
    drawn = draw(st.lists(trees, min_size=1, max_size=3))
    sources, targets, links = [], [], []
    for tree in drawn:
        size, target = len(tree.words), draw(st.lists(st.integers(0, 2), min_size=1, max_size=6))
        linked = st.sets(st.integers(0, size - 1), max_size=most_sources)
        own = sorted((i, j) for j in range(len(target)) for i in draw(linked))
        sources.append(range(size) if positional else list(map(WORDS.find, tree.words)))
        targets.append(range(len(target)) if positional else target)
        links.append(own or [(0, 0)])
    return drawn, Aligned(Ragged.of(sources), Ragged.of(targets), encode_links(links))


def evidence_of(aligned):
    return Evidence.of(aligned, *np.zeros((2, 2, SIZE), bool))


def phrases(trees, aligned):
    return extract_phrases(evidence_of(aligned))


def fragments(trees, aligned):
    return extract_fragments(encode_spans(trees, aligned.source, LABELS), evidence_of(aligned))


def projected(trees, aligned):
    family, evidence = Family.of(encode_arcs(trees, aligned.source, LABELS)), evidence_of(aligned)
    return family, evidence, project(family, evidence, np.linspace(-1, 1, SIZE))


def treelets(trees, aligned):
    return extract_treelets(*projected(trees, aligned))


def sides(instance):
    """Its source words, its template, and its links as (index of the source word, place)."""
    words = [word for word in instance["source"][: instance["source_length"]].tolist() if word >= 0]
    template = instance["target"][: instance["target_length"]].tolist()
    cells = product(range(8), range(len(template)))
    return words, template, [(i, j) for i, j in cells if int(instance["links"][j]) >> i & 1]


def pairs_of(aligned):
    return zip(*(side.rows() for side in aligned), strict=True)


def book_of(instances):
    return build_table(
        lambda shard, _: shard, [instances], None, 1, Stash(), Workers(1), {0: Pruning((1,))}
    )


@pytest.mark.parametrize(
    "extract, trees",
    [(phrases, phrase_trees), (fragments, phrase_trees), (treelets, dependency_trees())],
)
@given(st.data())
def test_an_instance_has_the_links_between_its_words(extract, trees, data):
    drawn, aligned = data.draw(corpora(trees, positional=True))
    for number, tree in enumerate(drawn):
        alone = aligned.take(np.array([number]))
        for instance in extract([tree], alone):
            words, template, links = sides(instance)
            expected = [[i, j] for i, j in alone.links.rows()[0] if i in words and j in template]
            assert sorted([words[i], template[j]] for i, j in links) == expected


def lexical_weight(pairs, given, made, links):
    """log lex(made | given, links) of Koehn, Och and Marcu (2003). None is the empty word."""
    counts = Counter()
    for source, target, own in pairs:
        counts.update((source[i], target[j]) for i, j in own)
        counts.update((e, None) for i, e in enumerate(source) if i not in {i for i, _ in own})
        counts.update((None, f) for j, f in enumerate(target) if j not in {j for _, j in own})

    def w(f, e):
        return counts[e, f] / sum(count for (other, _), count in counts.items() if other == e)

    return sum(
        math.log(np.mean([w(f, given[i]) for i, j in links if j == place] or [w(f, None)]))
        for place, f in enumerate(made)
        if f >= 0
    )


@pytest.mark.parametrize(
    "extract, trees",
    [(phrases, phrase_trees), (fragments, phrase_trees), (treelets, dependency_trees())],
)
@given(st.data())
def test_lexical_weights_follow_the_formula(extract, trees, data):
    drawn, aligned = data.draw(corpora(trees, most_sources=2))
    forward = list(pairs_of(aligned))
    backward = [(target, source, [(j, i) for i, j in own]) for source, target, own in forward]
    for instance in extract(drawn, aligned):
        words, template, links = sides(instance)
        expected = (
            lexical_weight(forward, words, template, links),
            lexical_weight(backward, template, words, [(j, i) for i, j in links]),
        )
        found = instance["lexical"], instance["inverse_lexical"]
        assert found == pytest.approx(expected, abs=1e-4)


def connected_sets(heads):
    """Each treelet's root and words."""
    for size in range(1, MAX_SIZE + 1):
        for words in combinations(range(len(heads)), size):
            roots = [word for word in words if heads[word] not in words]
            if len(roots) == 1:
                yield roots[0], words


def is_under(heads, word, top):
    return word == top or (word >= 0 and is_under(heads, heads[word], top))


def treelet_pairs(heads, repaired, owners, links):
    """(source, template, weight), from the source tree, the projected tree and the links."""
    linked = {j for _, j in links}

    def extents(root):
        """The target positions of its subtree, and the same without unlinked edges."""
        below = [j for j, owner in enumerate(owners) if is_under(repaired, owner, root)]
        core = [j for j in below if j in linked]
        if not core:
            return range(0), range(0)
        return range(below[0], below[-1] + 1), range(core[0], core[-1] + 1)

    def stays_together(words, target, top):
        firsts = dict.fromkeys(owners[j] for j in target)
        ranks = [n for n, word in enumerate(firsts) if is_under(heads, word, top)]
        return not ranks or ranks[-1] - ranks[0] < len(ranks)

    for root in range(len(heads)):
        whole, core = extents(root)
        for extent in {whole, core}:
            before, after = range(extent.start, core.start), range(core.stop, extent.stop)
            yield (WILDCARD,), (*before, -1, *after), 1 / len({whole, core})
    for root, words in connected_sets(heads):
        reaches = [[j for i, j in links if i == word] for word in words]
        spanned = {j for own in reaches if own for j in range(min(own), max(own) + 1)}
        survives = all(repaired[word] == heads[word] for word in words if word != root)
        owned = all(owners[j] in words for j in spanned)
        uncovered = [word for word, head in enumerate(heads) if head in words and word not in words]
        splits = any(
            owners[j] in words
            for (one, low), (other, high) in product(links, repeat=2)
            if one == other and one in uncovered
            for j in range(low + 1, high)
        )
        if survives and owned and not splits and all(i in words for i, j in links if j in spanned):
            for extent in set(extents(root)):
                target = tuple(j for j in extent if owners[j] in words)
                if all(stays_together(words, target, top) for top in words):
                    yield words, target, 1 / len(set(extents(root)))


@settings(max_examples=150)
@given(corpora(dependency_trees(6), positional=True, most_sources=2))
def test_treelet_extraction_equals_the_definition(corpus):
    trees, aligned = corpus
    expected = Counter()
    for number, tree in enumerate(trees):
        alone = aligned.take(np.array([number]))
        family, _, projection = projected([tree], alone)
        given = family.arcs.heads, projection.heads, projection.owners, alone.links.values
        expected.update(treelet_pairs(*(array.tolist() for array in given)))
    assert expected == Counter(
        (tuple(row["source"][: row["source_length"]]), tuple(sides(row)[1]), float(row["weight"]))
        for row in treelets(trees, aligned)
    )


def rules_of(edges):
    """(head, tails, row of the rules) for each edge."""
    bundles = np.repeat(np.arange(len(edges.sizes)), edges.sizes).tolist()
    for row, bundle in enumerate(bundles):
        yield int(edges.heads[bundle]), tuple(edges.tails.row(bundle).tolist()), row


def masks_of(templates, links, row):
    return links[templates.starts[row] : templates.starts[row + 1]].tolist()


def stored_masks(book, rule):
    first = book.table.rules[rule]["first_symbol"]
    return book.table.links[first : first + len(template_of(book, rule))].tolist()


@given(corpora(phrase_trees, most_sources=1), phrase_trees, seeds)
def test_every_fragment_that_fits_gives_an_edge(corpus, new, seed):
    instances = fragments(*corpus)
    book, trees = book_of(instances), [new, corpus[0][0]]
    spans = encode_spans(trees, WORDS.encode(tree.words for tree in trees), LABELS)
    words, table = spans.words.values.tolist(), spans.spans.values
    bases = spans.words.starts[spans.spans.owners]
    extents = [range(b + s["start"], b + s["end"]) for b, s in zip(bases, table, strict=True)]
    gains = np.random.default_rng(seed).normal(size=(len(words),) * 2)
    seen = {
        (row["source_length"], *row["labels"][: 2 + 2 * row["source_length"]])
        for row in instances
        if not sides(row)[0]
    }

    def fits(source, start, end):
        """Each way to lay the symbols over the tokens, as (tokens, span or None) for each."""
        if not source or start >= end:
            yield from [[]] if not source and start == end else []
            return
        options = [(range(start, start + 1), None)] if source[0] == words[start] else []
        if source[0] == VARIABLE:
            options = [(own, span) for span, own in enumerate(extents) if own.start == start]
        for first in options:
            yield from ([first, *rest] for rest in fits(source[1:], first[0].stop, end))

    expected = {}
    for rule, (root, extent) in product(range(len(book.notes)), enumerate(extents)):
        places = book.table.shapes["places"][book.table.rules[rule]["shape"]]
        for pieces in fits(source_of(book, rule), extent.start, extent.stop):
            tails = tuple(span for _, span in pieces if span is not None)
            assert len(tails) <= MAX_VARIABLES and len(pieces) <= MAX_SYMBOLS
            labels = [table[span][end] for span in (root, *tails) for end in ("first", "last")]
            if len(tails) < len(pieces) or (len(tails), *labels) in seen:
                expected[root, tails, rule] = sum(
                    gains[np.ix_(pieces[one][0], pieces[other][0])].sum()
                    for one, other in product(range(len(pieces)), repeat=2)
                    if 0 <= places[one] < places[other]
                )
    found = {}
    (edges,) = fragment_matching.match_fragments(book.table, spans, gains, NO_SCORER, beam=10**12)
    templates, links, features, origins = edges.rules
    for head, tails, row in rules_of(edges):
        rule = int(origins[row]["row"])
        assert templates.row(row).tolist() == template_of(book, rule)
        assert masks_of(templates, links, row) == stored_masks(book, rule)
        found[head, tails, rule] = fragment_matching.LAYOUT.by_name(features)["order"][row]
    assert len(found) == templates.size
    assert found == pytest.approx(expected, abs=1e-4)


@given(corpora(dependency_trees(), most_sources=1), dependency_trees(), seeds)
def test_every_treelet_that_fits_gives_an_edge(corpus, new, seed):
    book, trees = book_of(treelets(*corpus)), [new, corpus[0][0]]
    arcs = encode_arcs(trees, WORDS.encode(tree.words for tree in trees), LABELS)
    heads, words = arcs.heads.tolist(), arcs.words.tolist()
    subtree, wrapped = treelet_matching.SUBTREE, treelet_matching.WRAPPED
    expected = set()
    for rule in range(len(book.notes)):
        source, labels = source_of(book, rule), labels_of(book, rule)
        if source == [WILDCARD]:
            wanted = [label // LABEL_BASE for label in labels[:2]]
            for word in range(len(words)):
                if [arcs.relations[word], arcs.fine_tags[word]] == wanted:
                    expected.add((3 * word + wrapped, frozenset([3 * word + subtree]), rule))
            continue
        parents = [label % LABEL_BASE - 1 for label in labels[: len(source)]]
        for root, own in connected_sets(heads):
            shape = [-1 if word == root else own.index(heads[word]) for word in own]
            if [words[word] for word in own] == source and shape == parents:
                left = [w for w, head in enumerate(heads) if head in own and w not in own]
                expected.add((3 * root + subtree, frozenset(3 * w + wrapped for w in left), rule))
    gains = np.random.default_rng(seed).normal(size=(len(words),) * 2)
    # Which wildcards are safe is tested with the treelet system. Here all of them are.
    book.table.shapes["seen"] = 3
    edges = treelet_matching.match_treelets(
        book.table,
        Family.of(arcs),
        gains,
        NO_SCORER,
        grammatical=np.ones(99, bool),
        asking=Asking(*np.full((2, len(words)), -1)),
        beam=10**12,
    )
    templates, links, _, origins = edges.rules
    found = set()
    for head, tails, row in rules_of(edges):
        rule, template = int(origins[row]["row"]), templates.row(row).tolist()
        assert sorted(-1 - symbol for symbol in template if symbol < 0) == [*range(len(tails))]
        assert origins[row]["kind"] == (b"attach" if rule < 0 else b"treelet")
        if rule >= 0:
            found.add((head, frozenset(tails), rule))
            written = zip(template, masks_of(templates, links, row), strict=True)
            stored = zip(template_of(book, rule), stored_masks(book, rule), strict=True)
            assert [s for s in written if s[0] >= 0] == [s for s in stored if s[0] >= 0]
    assert found == expected
