import numpy as np
import pytest
from hypothesis import given

from tests.strategies import dependency_trees, seeds
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.fronting import Roles, find_fronted, learn_fronting
from tree2str.order.pairs import encode_arcs
from tree2str.syntax.building import from_heads
from tree2str.systems.treelet.shapes import Family

#: Each word is form/tag/head/relation. Heads count from 1.
STATEMENT = "he/P/2/nsubj ate/V/0/root figs/N/2/obj"
QUESTION = "which/WDT/2/det figs/N/5/obj did/V/5/aux he/P/5/nsubj eat/V/0/root"
RELATIVE = "figs/N/0/root which/WDT/4/obj he/P/4/nsubj ate/V/1/acl:relcl"
DISTANT = "what/P/5/obj she/P/3/nsubj said/V/0/root he/P/5/nsubj ate/V/3/ccomp"


def encoded(*texts):
    """The arcs of some sentences, their roles, and their words."""
    trees, labels = [], []
    for text in texts:
        words, tags, heads, relations = zip(*(w.split("/") for w in text.split()), strict=True)
        trees.append(from_heads(words, tags, [int(head) - 1 for head in heads], relations))
        labels += [*tags, *relations]
    words, labels = Vocabulary.of(tree.words for tree in trees), Vocabulary(labels)
    arcs = encode_arcs(trees, words.encode(tree.words for tree in trees), labels)
    return arcs, Roles.of(labels), [word for tree in trees for word in tree.words]


def treated(pairs, times=20):
    """After training on (source, target), the first source as it is shown, and its heads."""
    arcs, roles, _ = encoded(*[source for source, _ in pairs] * times)
    places = [
        target.split().index(form) if form in target.split() else np.nan
        for source, target in pairs * times
        for form in (word.split("/")[0] for word in source.split())
    ]
    first, words = arcs.between(0, 1), encoded(pairs[0][0])[2]
    lifted, order, _, _ = learn_fronting(arcs, np.array(places), roles).apply(first, roles)
    return " ".join(words[n] for n in order), [words[head] for head in lifted.heads]


@pytest.mark.parametrize(
    "text, expected",
    [
        (STATEMENT, []),
        (QUESTION, [("figs", "eat")]),
        (RELATIVE, [("which", "ate")]),
        (DISTANT, [("what", "said")]),
        ("where/WRB/3/advmod he/P/3/nsubj ate/V/0/root", [("where", "ate")]),
        ("then/RB/3/advmod he/P/3/nsubj ate/V/0/root", []),
        ("who/WP/2/nsubj ate/V/0/root", []),
        ("er/P/3/sb Feigen/N/3/oa isst/V/0/root", []),
        ("was/P/3/oa er/P/3/sb isst/V/0/root", [("was", "isst")]),
        # The whole clause has not moved, only its first word.
        (
            "when/WRB/3/advmod I/P/3/nsubj came/V/5/advcl he/P/5/nsubj ate/V/0/root",
            [("when", "came")],
        ),
    ],
)
def test_fronted_phrases_and_the_clauses_that_they_open(text, expected):
    arcs, roles, words = encoded(text)
    found = find_fronted(arcs, roles)
    assert [(words[w], words[c]) for w, c in zip(*found[:2], strict=True)] == expected


def test_questions_and_relative_clauses_are_learned_apart():
    question, relative = (QUESTION, "he which figs eat"), (RELATIVE, "figs which he ate")
    statement = (STATEMENT, "he figs ate")
    assert treated([question, relative, statement])[0] == "did he eat which figs"
    assert treated([relative, question, statement])[0] == "figs which he ate"


def test_one_case_does_not_show_fronting():
    pairs = [(QUESTION, "which figs he eat"), (STATEMENT, "he figs ate")]
    assert treated(pairs[:1] + pairs[1:] * 5, times=1)[0] == "did he eat which figs"
    assert treated(pairs)[0] == "which figs did he eat"


@pytest.mark.parametrize(
    "target, shown, head",
    [
        ("she said he what ate", "she said he ate what", "ate"),
        ("she said what he ate", "what she said he ate", "ate"),
        ("what she said he ate", "what she said he ate", "said"),
    ],
)
def test_a_phrase_is_lifted_only_if_it_leaves_its_clause_in_the_target(target, shown, head):
    order, heads = treated([(DISTANT, target), (STATEMENT, "he figs ate")])
    assert (order, heads[0]) == (shown, head)


def test_simple_questions_speak_for_distant_ones():
    pairs = [(DISTANT, ""), (QUESTION, "which figs he eat"), (STATEMENT, "he ate figs")]
    assert treated(pairs)[1][0] == "said"


@given(dependency_trees(8), seeds)
def test_any_tree_stays_a_tree_and_each_word_in_its_sentence(tree, seed):
    random, size = np.random.default_rng(seed), len(tree.words)
    labels = Vocabulary(["nsubj", "obj", "WP", "other"])
    arcs = encode_arcs([tree] * 30, Vocabulary(tree.words).encode([tree.words] * 30), labels)
    relations, tags = np.tile(random.integers(-1, 4, (2, size)), 30)
    arcs, roles = (
        arcs._replace(relations=np.maximum(relations, 0), fine_tags=tags),
        Roles.of(labels),
    )
    places = np.tile(random.permutation(size), 30).astype(float)
    lifted, order, _, _ = learn_fronting(arcs, places, roles).apply(arcs, roles)
    assert sorted(order) == [*range(30 * size)]
    assert (order // size == np.arange(30 * size) // size).all()
    depths = Family.of(lifted).depths
    assert ((depths > 0) == (arcs.heads >= 0)).all()
    assert Family.of(lifted.reordered(order)).depths.tolist() == depths[order].tolist()
