"""One bad link must not let a word invent content or lose it, whatever the weights."""

import pytest

import tree2str
from tree2str.runtime.packing import unpack
from tree2str.systems.fragment.system import FragmentSystem
from tree2str.systems.rules.counting import Pruning
from tree2str.systems.rules.migration import upgrade_rules
from tree2str.systems.rules.table import Rulebook

SYSTEMS = ("fragment", "treelet", "phrase")


def tree(adjective, noun):
    return f"(NP (JJ {adjective}) (NN {noun}))"


#: Each pair with its links, and how often it occurs.
PAIRS = [
    *((tree("big", f"n{n}"), f"large{n} w{n}", "0-0 1-1", 3) for n in range(8)),
    (tree("big", "n0"), "huge w0", "0-0 1-1", 9),
    (tree("big", "n1"), "largest w1", "0-0 1-1", 1),  # a new form of a known translation
    (tree("big", "n2"), "purple w2", "0-0 1-1", 1),  # a free translation, linked all the same
    (tree("big", "n3"), "w3", "1-0", 2),  # left out
    (tree("odd", "n4"), "weird w4", "0-0 1-1", 1),  # all that is known of a rare word
    *((tree(f"a{n}", f"n{n % 8}"), f"j{n} w{n % 8}", "0-0 1-1", 2) for n in range(20)),
]


@pytest.fixture(scope="module", params=SYSTEMS)
def trained(request):
    trees, targets, links = zip(*(p[:3] for p in PAIRS for _ in range(p[3])), strict=True)
    return tree2str.train(trees, targets, alignment=links, system=request.param, jobs=1)


def offered(model, adjective, noun):
    return [entry.words for entry in model.nbest(tree(adjective, noun), 200)]


def test_a_word_linked_once_to_a_common_word_is_never_written(trained):
    assert not any("purple" in words for words in offered(trained, "big", "n2"))
    assert any("purple" in row["target"] for row in trained.table("rules", "big", sentences=True))


def test_a_thin_table_keeps_only_the_doubtful_rules_that_recur(monkeypatch):
    monkeypatch.setattr(FragmentSystem, "prunings", {0: Pruning((1,), thin=True)})
    trees, targets, links = zip(*(p[:3] for p in PAIRS for _ in range(p[3])), strict=True)
    model = tree2str.train(trees, targets, alignment=links, system="fragment", jobs=1)
    listed = {row["target"] for row in model.table("rules", "big", sentences=True, top=1000)}
    assert {"largest", "w3"} <= listed and "purple" not in listed
    assert ("w3",) not in offered(model, "big", "n3")


def test_a_content_word_is_never_dropped(trained):
    assert ("w3",) not in offered(trained, "big", "n3")


def test_a_new_form_and_a_rare_words_only_translation_stay(trained):
    assert ("largest", "w1") in offered(trained, "big", "n1")
    assert trained.translate(tree("odd", "n4")).words == ("weird", "w4")


def test_an_old_model_gains_the_same_doubts(trained):
    arrays = dict(trained.stored.arrays)
    noted = arrays.pop("rules.table.doubtful")
    assert 0 < noted.sum() < len(noted)
    book = unpack("rules", Rulebook, upgrade_rules(arrays, 2))
    assert book.table.doubtful.tolist() == noted.tolist()


@pytest.mark.parametrize("unlinked", [1, 4])
@pytest.mark.parametrize("system", SYSTEMS)
def test_a_verb_that_often_lacks_a_link_neither_vanishes_nor_becomes_a_particle(system, unlinked):
    filler = [
        (tree(f"a{n % 9}", f"n{n % 8}"), f"j{n % 9} w{n % 8} ni", "0-0 1-1") for n in range(72)
    ]
    went = [
        *[(tree("went", "n1"), "gone w1", "0-0 1-1")] * 4,
        *[(tree("went", "n2"), "w2", "1-0")] * 2,
        *[(tree("went", "n5"), "w5", "1-0")] * unlinked,
        (tree("went", "n3"), "ni w3", "0-0 1-1"),
    ]
    trees, targets, links = zip(*filler * 40, *went, strict=True)
    model = tree2str.train(trees, targets, alignment=links, system=system, jobs=1)
    for noun in ("n2", "n3", "n4"):
        assert all("gone" in words for words in offered(model, "went", noun))


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_full_stop_does_not_translate_the_verb_before_it(system):
    def clause(noun, verb):
        return f"(S (NN {noun}) (VP (VBD {verb}) (. .)))"

    pairs = [
        (clause(f"n{n % 8}", f"v{n % 9}"), f"w{n % 8} u{n % 9} .", "0-0 1-1 2-2") for n in range(72)
    ]
    said = [(clause("n1", "said"), "w1 dedi .", "0-0 1-1 2-2")] * 4
    said += [(clause(f"n{n}", "said"), f"w{n} .", "0-0 2-1") for n in (2, 3, 4)]
    trees, targets, links = zip(*pairs * 20, *said, strict=True)
    model = tree2str.train(trees, targets, alignment=links, system=system, jobs=1)
    assert all("dedi" in entry.words for entry in model.nbest(clause("n5", "said"), 50))
