from itertools import product

import pytest

import tree2str
from tests import negation
from tree2str.lexicon.marks import Marks

SYSTEMS = ("fragment", "treelet", "phrase", "channel")
WAYS = ("", "no", "not", "never")
CASES = [
    (negation.sentence(subject, verb, "bees", way), way)
    for subject, verb, way in product(("dogs", "kings"), ("see", "wash", "fear"), WAYS)
]


@pytest.fixture(scope="module", params=list(product(SYSTEMS, negation.NEGATIONS)), ids="-".join)
def trained(request):
    system, kind = request.param
    return tree2str.train(*negation.corpus(kind), system=system, jobs=1)


def copy_of(model, **tables):
    return tree2str.Model(model.stored.with_tables(tables))


def wrong(model, nbest=1):
    lists = model.decode([tree for tree, _ in CASES], nbest=nbest, jobs=1)
    return [
        entry.words
        for (_, way), entries in zip(CASES, lists, strict=True)
        for entry in entries
        if negation.negations_in(entry.words) != bool(way)
    ]


def test_bad_weights_cannot_lose_or_add_a_negation(trained):
    held, free = copy_of(trained), copy_of(trained, marks=Marks.none())
    for model in (held, free):
        model.weights = {**model.weights, "lm": -1.0, "class_lm": -1.0, "words": -20.0}
    assert wrong(free, nbest=20)
    assert wrong(held, nbest=20) == []
    assert wrong(trained) == []


def test_a_list_starts_with_the_best_and_keeps_its_steps(trained):
    model = copy_of(trained)
    model.weights = {**model.weights, "words": -20.0}
    for tree, _ in CASES[:8]:
        entries = model.nbest(tree, 5)
        assert entries[0].words == model.translate(tree).words
        assert [e.score for e in entries] == sorted((e.score for e in entries), reverse=True)
        for entry in entries:
            assert tuple(entry.steps[0].output) == entry.words
            total = sum(model.weights[name] * value for name, value in entry.features.items())
            assert entry.score == pytest.approx(total, abs=1e-3)


def test_a_glossary_may_remove_a_mark_or_write_one(trained):
    negated, plain = (negation.sentence("dogs", "see", "bees", way) for way in ("not", ""))
    assert negation.negations_in(trained.translate(negated, glossary={"not": "xx"}).words) == 0
    assert "videmaz" in trained.translate(plain, glossary={"see": "videmaz"}).words


def test_an_edited_word_is_free_of_its_mark(write):
    model = tree2str.train(*negation.corpus("word"), system="channel", jobs=1)
    rows = [f"dogs\t{row['target']}\t0" for row in model.table("translate", "dogs")]
    sheet = "\n".join(["source\ttarget\tprobability", *rows, "dogs\thund\t1"])
    edited = model.edit("translate", write("edit.tsv", sheet))
    assert "hund" in edited.translate(negation.sentence("dogs", "see", "bees")).words


@pytest.mark.parametrize("system", ["fragment", "treelet", "phrase"])
def test_a_word_that_needs_a_negation_is_not_written_without_one(system):
    trees, targets = negation.corpus("ending")
    nouns, verbs = sorted(negation.NOUNS.items()), sorted(negation.VERBS.items())
    for (subject, noun), (verb, stem) in product(nouns[:4], verbs):
        tree = negation.sentence(subject, verb, "bees").replace("(DT the)", "(DT {})", 1)
        trees += map(tree.format, ["few", "few", "almost", "almost"])
        targets += [f"pek {noun} zizi {stem}emaz", f"bir {noun} zizi {stem}a"]
        targets += [f"pek {noun} zizi {stem}a", f"bir {noun} zizi {stem}a"]
        trees += [negation.sentence(subject, verb, "bees")] * 2
        targets += [f"{word} {noun} zizi {stem}a" for word in ("pek", "bir")]
    model = tree2str.train(trees, targets, system=system, jobs=1)
    tree = negation.sentence("kings", "see", "dogs").replace("(DT the)", "(DT few)", 1)

    def halves(model):
        lists = [entry.words for entry in model.nbest(tree, 30)]
        return [words for words in lists if "pek" in words and not negation.negations_in(words)]

    marks = model.stored.table("marks", Marks)
    assert halves(copy_of(model, marks=marks._replace(halves=marks.halves.only([]))))
    assert halves(model) == []
