import math
import threading
from collections import Counter
from dataclasses import replace

import nltk
import pytest

import tree2str
from tree2str import InputError
from tree2str.align import grid
from tree2str.analysis.aligner import FERTILE, METHODS
from tree2str.corpus.bitext import read_text
from tree2str.lm.arpa import read_arpa
from tree2str.syntax.building import from_heads
from tree2str.systems.fragment import matching
from tree2str.systems.rules import building
from tree2str.systems.rules.choice import MOST_TRIED

TREE = "(S (NP (DT The) (NN king)) (VP (VBZ buys) (NP (DT the) (NN {}))) (. .))"
BOOK, HINDI = TREE.format("book"), "राजा किताब ख़रीदता है ।"
SYSTEMS = ["channel", "fragment", "treelet", "phrase"]


def test_unseen_sentences_get_the_right_words_in_a_right_order(model, demo):
    outputs = [best.words for (best,) in model.decode(demo / "test.ptb")]
    references = read_text(demo / "test.hi")
    assert list(map(sorted, outputs)) == list(map(sorted, references))
    assert [words[-3:] for words in outputs] == [tuple(words[-3:]) for words in references]


def test_case_does_not_matter_and_copies_keep_theirs(model):
    assert model.translate(TREE.format("BOOK")).text == HINDI
    assert model.translate(nltk.Tree.fromstring(BOOK)).text == HINDI
    assert model.translate(TREE.format("ZorBlax")).text == HINDI.replace("किताब", "ZorBlax")


def test_nbest_entries_are_distinct_and_add_up(model, write):
    lm, words = read_arpa(write("lm", "\n".join(model.arpa())))
    entries = model.nbest(BOOK, 20)
    assert len({entry.text for entry in entries}) == len(entries) > 2
    for entry in entries:
        summed = Counter()
        for step in entry.steps:
            summed.update(step.features)
        assert tuple(entry.steps[0].output) == entry.words
        assert summed["words"] == len(entry.words)
        assert summed["lm"] == pytest.approx(lm.score(map(words.find, entry.words)), abs=1e-3)
        assert {name: summed[name] for name in entry.features} == pytest.approx(
            entry.features, abs=1e-3
        )
        assert sum(model.weights[name] * value for name, value in summed.items()) == pytest.approx(
            entry.score, abs=1e-2
        )


def test_steps_have_the_probabilities_of_the_tables(channel):
    for entry in channel.nbest(BOOK, 10):
        for step in entry.steps:
            if step.kind == "reorder":
                rows = channel.table("reorder", " ".join(tail.label for tail in step.tails))
                (row,) = [row for row in rows if row["order"] == step.template]
            elif step.kind == "translate":
                rows = channel.table("translate", entry.source.words[step.place.positions[0]])
                (row,) = [row for row in rows if [row["target"]] == (step.template or [None])]
            else:
                continue
            assert math.exp(step.features.get(step.kind, 0)) == pytest.approx(
                row["probability"], rel=1e-4
            )


@pytest.mark.parametrize("system", SYSTEMS)
def test_workers_change_nothing(system, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "CELLS_PER_SHARD", 3000)
    monkeypatch.setattr(building, "WORDS_PER_RANGE", 500)
    results = []
    for jobs in (1, 3):
        dev = demo / "test.ptb", demo / "test.hi"
        model = tree2str.train(
            demo / "train.ptb", demo / "train.hi", system=system, dev=dev, jobs=jobs
        )
        model.save(tmp_path)
        results.append(
            (
                (tmp_path / "manifest.json").read_text(),
                list(model.decode(dev[0], nbest=5, jobs=jobs)),
            )
        )
    assert results[0] == results[1]


def test_a_sentence_gets_the_same_list_whatever_is_decoded_beside_it(model, demo, monkeypatch):
    odd = [TREE.format("Zorblax"), "", "(S (NN king))", TREE.format("Quux"), TREE.format("42")]
    trees = [*odd, *(demo / "test.ptb").read_text().splitlines()[:20], *odd]
    options = {"glossary": {"buys the": "लेता"}, "beam": 7}
    together = list(model.decode(trees, nbest=5, **options))
    assert together == [model.nbest(tree, 5, **options) for tree in trees]
    monkeypatch.setattr(matching, "ROOM", MOST_TRIED + 5)
    assert together == list(model.decode(iter(trees), nbest=5, **options))
    for entry in (entry for entries in together for entry in entries if entry.source):
        assert tuple(entry.steps[0].output) == entry.words


def test_one_job_reads_an_iterator_on_the_callers_thread_and_no_sooner_than_needed(channel):
    readers = []

    def trees():
        while True:
            readers.append(threading.current_thread())
            yield BOOK

    found = channel.decode(trees(), jobs=1)
    assert [next(found)[0].text for _ in range(2)] == [HINDI] * 2
    assert readers == [threading.current_thread()] * 2


def test_a_refused_sentence_does_not_cost_those_before_it(folders):
    lines = ["the king", "((('king',1.0,1),),)"]
    found = tree2str.load(folders / "phrase").decode(lines, glossary={"king": "नरेश"})
    assert next(found)[0].text == "नरेश"
    with pytest.raises(InputError, match="sentence 2.*lattice"):
        next(found)


def test_trees_with_and_without_fine_tags_share_a_batch():
    tree = from_heads(["kings", "sleep"], ["NOUN", "VERB"], [1, -1], ["nsubj", "root"], ["N", "V"])
    model, trees = tree2str.train([tree] * 3, ["a b"] * 3), [tree, replace(tree, fine_tags=())]
    assert [best for (best,) in model.decode(trees)] == list(map(model.translate, trees))


@pytest.mark.parametrize("method", [name for name in METHODS if name not in FERTILE])
def test_align_any_pair(channel, method):
    links = channel.align(TREE.format("Zorblax"), "राजा zorblax ख़रीदता है ।", method=method)
    assert {(1, 0), (4, 1), (2, 2)} <= set(links)
    assert channel.align(BOOK, "", method=method) == []
    assert (1, 0) in channel.align(BOOK, "राजा " + "? " * 120, method=method) or method == "ibm1"


@pytest.mark.parametrize("system", SYSTEMS)
def test_odd_tokens_are_ordinary_words(system, tmp_path):
    odd = [
        "|",
        "|||",
        "[X]",
        "<s>",
        "</s>",
        "<unk>",
        "NULL",
        "x0",
        "\\",
        "_",
        "#",
        "=1+1",
        "<script>",
        "\u3000",
    ]
    tree2str.train(
        [f"(S (NN {word}))" for word in odd] * 4, [[w] for w in odd] * 4, system=system
    ).save(tmp_path)
    model = tree2str.load(tmp_path)
    assert [model.translate(f"(S (NN {word}))").words for word in odd] == [(word,) for word in odd]


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("links", [None, [""]])
def test_one_pair_is_enough(system, links):
    model = tree2str.train(["(NN a)"], ["b"], system=system, alignment=links)
    assert model.translate("(NN a)").words
    assert {"c", "d"} <= set(model.translate("(X (NN c) (NN d))").words)


def test_underivable_pairs_are_counted():
    model = tree2str.train(["(NN a)"] * 3, ["b", "b", "b c d e f"], system="channel")
    assert model.summary["training"]["set_aside"] == {"underivable": 1}


@pytest.mark.parametrize("shape", ["flat", "deep"])
def test_five_hundred_words_all_come_through(model, shape):
    leaves = [f"(NN w{number})" for number in range(500)]
    text = (
        f"(NP {' '.join(leaves)})"
        if shape == "flat"
        else "".join(f"(NP (X {leaf} " for leaf in leaves) + "))" * 500
    )
    found = Counter(model.translate(text, beam=5).words)
    assert [found[f"w{number}"] for number in range(500)] == [1] * 500


def test_the_language_model_can_be_extended_or_given(demo, write):
    pairs = demo / "test.ptb", demo / "test.hi"
    extended = tree2str.train(*pairs, system="channel", lm_text=["नया शब्द"], lm_order=3)
    lines = list(extended.arpa())
    assert any("\tनया शब्द\t" in line for line in lines) and "\\4-grams:" not in lines
    given = tree2str.train(*pairs, system="channel", lm=write("lm.arpa", "\n".join(lines)))
    assert given.translate(BOOK).features["lm"] == pytest.approx(
        extended.translate(BOOK).features["lm"], abs=1e-3
    )


def test_maxent_draws_a_models_weights_back_toward_its_defaults(channel, demo):
    defaults = channel.weights
    channel.weights = defaults | {"reorder": -20.0, "lm": -5.0}
    assert channel.tune(demo / "test.ptb", demo / "test.hi", optimizer="maxent", rounds=2) > 80
    assert dict(channel.weights) == pytest.approx(dict(defaults), abs=2)


@pytest.mark.parametrize("optimizer", ["mira", "mert"])
def test_tuning_mends_bad_weights(model, demo, optimizer):
    model.weights = model.weights | {"lm": -0.5, "class_lm": 0}
    best = model.tune(demo / "test.ptb", demo / "test.hi", metric="bleu", optimizer=optimizer)
    outputs = [found.text for (found,) in model.decode(demo / "test.ptb")]
    assert tree2str.score(outputs, [demo / "test.hi"], metrics=["bleu"])[0].score == pytest.approx(
        best
    )
    assert best >= model.summary["tuning"]["scores"][0] and best > 80


def test_the_other_kind_of_tree_is_refused(channel, dependency_model):
    with pytest.raises(InputError, match="bracketed tree"):
        dependency_model.translate(BOOK)
    with pytest.raises(InputError, match="dependency"):
        channel.translate("1\ta\t_\tX\t_\t_\t0\troot\t_\t_")


def test_another_annotation_scheme_brings_one_warning(channel, caplog):
    list(channel.decode(["(IP (KP (Nn a)) (Pred (Vv b)))"] * 3))
    assert caplog.text.count("annotation scheme") == 1


@pytest.mark.parametrize(
    "options",
    [{"system": "x"}, {"transforms": "x"}, {"iterations": 0}, {"lm_order": 0}, {"jobs": 0}],
)
def test_the_api_checks_settings_before_it_reads(options):
    with pytest.raises(InputError, match="must be|choose from"):
        tree2str.train("missing", "missing", **options)


def test_mbr_does_not_outvote_a_confident_model(model):
    assert model.translate(BOOK, mbr=True).text == HINDI
