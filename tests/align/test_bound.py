import numpy as np

from tree2str.align.aligned import Aligned, encode_links
from tree2str.align.bound import bound_words, with_bound_words
from tree2str.corpus.vocabulary import Vocabulary


def aligned(rows):
    """Each row is a target, with the source position of each of its words or None."""
    vocabulary = Vocabulary.of([list(row) for row in rows])
    links = [sorted((i, j) for j, i in enumerate(row.values()) if i is not None) for row in rows]
    target = vocabulary.encode([list(row) for row in rows])
    return Aligned(target, target, encode_links(links)), vocabulary


def test_an_ending_is_bound_and_a_particle_that_follows_any_noun_is_not():
    rows = [
        {f"noun{n}": 1, "o": None, f"verb{n % 3}": 0, "ta": None, **{f"w{k}": 2 for k in range(9)}}
        for n in range(60)
    ]
    pairs, vocabulary = aligned(rows)
    assert [vocabulary[word] for word in np.flatnonzero(bound_words(pairs, vocabulary))] == ["ta"]


def test_a_run_of_bound_words_shares_the_link_before_it_within_its_own_sentence():
    rows = [
        {"eat": 1, "te": None, "iru": None, "fish": 0},
        {"te": None, "o": None, "iru": None, "eat": 2},
        {"eat": 0, "te": 1, "iru": None},
    ]
    pairs, vocabulary = aligned(rows)
    bound = np.isin(vocabulary.words, ["te", "iru"])
    assert with_bound_words(pairs, bound).links.rows() == [
        [[0, 3], [1, 0], [1, 1], [1, 2]],
        [[2, 3]],
        [[0, 0], [1, 1], [1, 2]],
    ]
