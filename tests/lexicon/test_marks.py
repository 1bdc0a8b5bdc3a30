import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests import negation
from tree2str.align.aligned import Aligned, encode_links
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.lexicon import mark_learning
from tree2str.lexicon.mark_learning import learn_marks
from tree2str.lexicon.marks import UNLIMITED, Forms, Marks
from tree2str.lexicon.pieces import LEAST_SENTENCES, RUNS, pieces_of
from tree2str.lexicon.weak_causes import Regression
from tree2str.runtime.arrays import Ragged, pair_keys

WORD = st.integers(0, 3)
SETS = st.integers(0, 7)


@given(
    st.lists(SETS, min_size=4, max_size=4),
    st.dictionaries(st.tuples(WORD, WORD), SETS),
    st.lists(st.lists(st.integers(-2, 5), max_size=7), max_size=4),
)
def test_forms_that_overlap_count_once(words, pairs, rows):
    keys = sorted(pairs)
    forms = Forms(
        words=np.array(words, np.int64),
        pairs=np.array([pair_keys(*key) for key in keys], np.int64),
        of_pairs=np.array([pairs[key] for key in keys], np.int64),
    )
    marks = Marks.none()._replace(forms=forms, repeats=np.zeros(3, bool))

    def runs(row, mark):
        inside = {n for n, word in enumerate(row) if 0 <= word < 4 and words[word] >> mark & 1}
        joins = 0
        for n in range(len(row) - 1):
            if pairs.get((row[n], row[n + 1]), 0) >> mark & 1:
                inside |= {n, n + 1}
                joins += 1
        return len(inside) - joins

    expected = [[runs(row, mark) for mark in range(3)] for row in rows]
    assert marks.shown(Ragged.of(rows)).tolist() == expected


def test_bounds_follow_triggers_and_causes():
    marks = Marks.none()._replace(
        triggers=np.array([3, 0, 0]),
        causes=np.array([3, 3, 0]),
        repeats=np.array([True, False]),
        needs_cause=np.array([False, True]),
        limited=np.array([True, False]),
    )
    least, most = marks.bounds(Ragged.of([[0, 0, 1], [1], [2, -1]]))
    assert least.tolist() == [[2, 1], [0, 0], [0, 0]]
    assert most.tolist() == [[3, UNLIMITED], [1, UNLIMITED], [UNLIMITED, 0]]


@given(st.lists(st.lists(st.sampled_from(["ab", "Ab", "abab", "bab", "b", ","])), min_size=1))
def test_pieces_are_the_common_words_runs_and_pairs(sentences):
    vocabulary = Vocabulary(["ab", "Ab", "abab", "bab", "b", ","])
    incidence = pieces_of(vocabulary.encode(sentences), vocabulary).incidence
    having = {}
    for number, words in enumerate(sentences):
        found = [pair for pair in zip(words, words[1:], strict=False) if "," not in pair]
        for word in (f"<{word.lower()}>" for word in words if word != ","):
            found += [(word,)]
            found += [word[n : n + k] for k in RUNS for n in range(len(word) - k + 1)]
        for piece in found:
            having.setdefault(piece, set()).add(number)
    expected = sorted(sorted(rows) for rows in having.values() if len(rows) >= LEAST_SENTENCES)
    rows = incidence.sentences.rows()
    assert sorted(row for row in rows if len(row) >= LEAST_SENTENCES) == expected
    for number, items in enumerate(incidence.items.rows()):
        assert sorted(items) == [item for item, row in enumerate(rows) if number in row]


def learned(sources, targets, links=()):
    """Every pair has the same links."""
    source, target = Vocabulary.of(sources), Vocabulary.of(targets)
    links = encode_links([links for _ in sources])
    aligned = Aligned(source.encode(sources), target.encode(targets), links)
    return learn_marks(aligned, Vocabularies(source, target, Vocabulary([]))), source, target


@pytest.mark.parametrize("kind", ["word", "ending", "pair"])
def test_a_negation_is_learned_wherever_it_stands(kind):
    trees, lines = negation.corpus("ending" if kind == "ending" else "word")
    if kind == "pair":  # Neither word says anything alone.
        lines = [line.replace("nek", "na i") if "nek" in line else f"i {line} na" for line in lines]
    sources, targets = [tree2str.as_tree(t).words for t in trees], [t.split() for t in lines]
    marks, source, target = learned(sources, targets)
    (mark,) = np.flatnonzero(marks.bounds(source.encode([["not"]])).least[0])
    triggers = {source[word] for word in np.flatnonzero(marks.triggers >> mark & 1)}
    assert triggers == {"no", "not", "never"}
    negated = [bool(triggers & set(words)) for words in sources]
    assert marks.shown(target.encode(targets))[:, mark].tolist() == negated


def test_a_form_that_is_too_rare_to_be_a_piece_counts_if_it_is_linked():
    pairs = [("no a", "kein x")] * 40 + [("no a", "niemand x")] * 2 + [("b a", "y x")] * 200
    sides = [[text.split() for text in side] for side in zip(*pairs, strict=True)]
    source, target = map(Vocabulary.of, sides)
    links = encode_links([[(0, 0), (1, 1)]] * len(pairs))
    aligned = Aligned(source.encode(sides[0]), target.encode(sides[1]), links)
    marks = learn_marks(aligned, Vocabularies(source, target, Vocabulary([])))
    assert marks.shown(target.encode([["kein"], ["niemand"], ["x"]])).tolist() == [[1], [1], [0]]


def from_pairs(*counted, links=()):
    pairs = [pair for *pair, count in counted for _ in range(count)]
    sides = ([text.split() for text in side] for side in zip(*pairs, strict=True))
    return learned(*sides, links)


def with_negation(*counted):
    """The first words are linked. So `never` has a translation beside its mark, the first."""
    negated = [(f"not {verb}", f"{verb * 2} nai", 100) for verb in "acd"]
    plain = [(verb, verb * 2, 400) for verb in "acd"]
    never = "never a", "kesshite aa nai", 60
    return from_pairs(*negated, never, *plain, *counted, links=[(0, 0)])


def test_a_trigger_calls_for_nothing_in_an_idiom():
    marks, source, _ = from_pairs(
        ("never a", "nie x", 150),
        ("never fails", "stets", 8),
        ("always b", "stets y", 40),
        ("never b", "y", 2),
        ("c a", "z x", 600),
    )
    rows = ["never a", "never fails", "never fails never a", "never b", "a never", "fails a"]
    sources = source.encode(row.split() for row in rows)
    assert marks.bounds(sources).least[:, 0].tolist() == [1, 0, 1, 1, 1, 0]
    assert marks.bounds(sources).most[1, 0] > 0


def test_two_words_may_be_a_cause_though_neither_is_one_alone():
    marks, source, _ = from_pairs(
        ("not a", "x nai", 150),
        ("have to a", "x nai", 20),
        ("have b", "y aru", 400),
        ("to b", "y ni", 400),
        ("a", "x", 400),
    )
    rows = ["not a", "have to a", "to have a", "a"]
    least, most = marks.bounds(source.encode(row.split() for row in rows))
    (mark,) = np.flatnonzero(least[0] > least[3])
    assert least[:, mark].tolist() == [1, 0, 0, 0]
    assert (most[:, mark] > 0).tolist() == [True, True, False, False]


def test_a_word_that_only_looks_negative_is_no_form():
    verbs = [(f"not {stem}", f"{stem}maz", 10) for stem in "abcdefghijkl"]
    prayers = [(word, "namaz", 2) for word in ("prayer", "pray", "worship", "rite")]
    marks, _, target = from_pairs(*verbs, *prayers, ("a", "ar", 600))
    assert marks.shown(target.encode([["bmaz"], ["namaz"]]))[:, 0].tolist() == [1, 0]


def test_a_word_that_leaves_its_mark_half_the_time_has_none():
    sources = [["a", "very"] if n % 4 == 0 else ["a"] for n in range(400)]
    targets = [["x", "molto"] if n % 8 == 0 else ["x"] for n in range(400)]
    assert learned(sources, targets)[0].size == 0


def test_a_minor_pair_counts_only_for_the_words_that_it_was_seen_with():
    marks, source, target = from_pairs(
        ("is not a", "x na i", 150),
        ("do not b", "yu ru na", 5),
        ("is a", "x i", 300),
        ("do b", "yu ru", 200),
        ("c", "z na", 300),
    )
    (mark,) = np.flatnonzero(marks.bounds(source.encode([["not"]])).least[0])
    outputs = target.encode([["ru", "na"], ["x", "na", "i"]])

    def shown(text):
        return marks.for_source(source.encode([text.split()]).values).shown(outputs)[:, mark]

    assert shown("do not a").tolist() == [1, 1]
    assert shown("is not a").tolist() == [0, 1]


def test_a_weak_cause_holds_only_in_sentences_like_those_where_it_gave_the_mark():
    marks, source, _ = with_negation(
        ("could you a", "x nai ka", 30),
        ("we could a", "x dekita", 50),
        ("unable a", "x nai", 5),
        ("you a", "x", 400),
        ("we a", "x", 400),
    )
    rows = ["not a", "could you a", "we could a", "we unable a", "we a", "we could not a"]
    sources = source.encode(row.split() for row in rows)
    least, most = marks.bounds(sources)
    (mark,) = np.flatnonzero(least[0] > least[4])
    assert most[:, mark].tolist() == [1, 1, 0, 1, 0, 1]
    edited = marks.released(np.array([source.find("could")]))
    assert edited.bounds(sources).most[2, mark] == 1


def test_the_regression_of_weak_causes_finds_the_rates_of_its_sentences():
    sources = Ragged.of([[0, 1]] * 200 + [[1, 0]] * 200 + [[]] * 200)
    shown = np.concatenate([np.arange(200) < hits for hits in (20, 160, 100)])
    found = Regression.fit(sources, shown).probabilities(Ragged.of([[0, 1], [1, 0], []]))
    assert found == pytest.approx([0.1, 0.8, 0.5], abs=0.02)


def test_two_words_are_a_weak_cause_too():
    marks, source, _ = with_negation(
        ("you have another", "kimi y nai", 30),
        ("we have another", "ware y", 50),
        ("we have", "ware z", 300),
        ("you have", "kimi z", 300),
        ("another", "y", 300),
    )
    sources = source.encode([["you", "have", "another"], ["we", "have", "another"]])
    assert marks.bounds(sources).most[:, 0].astype(bool).tolist() == [True, False]


def test_a_rare_cause_is_found_outside_the_sample_that_gives_the_marks(monkeypatch):
    monkeypatch.setattr(mark_learning, "MOST_WORDS", 1500)  # Every second pair.
    alternating = [("b", "y", 1), ("rarely a", "metta x nai", 1)] * 3
    marks, source, _ = with_negation(*alternating)
    assert marks.bounds(source.encode([["rarely", "a"], ["b"]])).most[:, 0].tolist() == [1, 0]


def test_only_a_translation_that_came_with_the_mark_needs_it():
    marks, source, target = with_negation(
        ("few a", "hotondo x nai", 20),
        ("few b", "wazuka y", 40),
        ("b", "y", 100),
        ("almost a", "hotondo x", 20),
        ("far a", "tooi x", 10),
        ("content far", "manzoku tooi nai", 10),
        ("content", "manzoku", 3),
    )

    def incomplete(text, *outputs):
        rows = target.encode(output.split() for output in outputs)
        words = source.encode([text.split()]).values
        return marks.incomplete(words, rows, marks.shown(rows))[:, 0].tolist()

    assert incomplete("few a", "hotondo x", "hotondo x nai", "wazuka x") == [True, False, False]
    assert incomplete("almost a", "hotondo x") == [False]
    assert incomplete("content", "manzoku") == [False]  # Its mark may have been owed to "far".
    marks = marks.released(np.array([source.find("few")]))
    assert incomplete("few a", "hotondo x") == [False]
