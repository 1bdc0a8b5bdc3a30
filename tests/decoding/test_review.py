import json
import pickle

import numpy as np
import pytest

import tree2str
from tree2str.align.aligned import Aligned, encode_links
from tree2str.cli.main import main
from tree2str.decoding.clues import Decoded
from tree2str.decoding.confidence import CONSTANT, confidence_of, fit_confidence
from tree2str.decoding.review import Reviewer
from tree2str.lexicon.absorption import Absorption
from tree2str.lexicon.halves import Halves
from tree2str.lexicon.marks import Forms, Marks
from tree2str.search.hypergraph import ORIGIN
from tree2str.search.usage import Usage

TREE = "(S (NP (DT the) (NN king)) (VP (VBZ buys) (NP (DT the) (NN {}))) (. .))"
BOOK, STRANGE = TREE.format("book"), TREE.format("Zorblax")


def test_a_known_sentence_has_no_warning_though_its_articles_are_dropped(model):
    assert model.translate(BOOK).warnings == ()


def test_an_unknown_word_is_named_and_lowers_the_confidence(model):
    strange = model.translate(STRANGE)
    assert strange.warnings == (("copied", "Zorblax", 4),)
    assert 0 < strange.confidence < model.translate(BOOK).confidence <= 1


def test_a_verb_that_training_knows_only_as_a_noun_is_a_guess(channel):
    source = "(S (NP (DT the) (NN king)) (VP (VBP book) (NP (DT the) (NN book))) (. .))"
    assert channel.translate(source).warnings == (("guessed", "book", 2),)
    assert channel.translate(source, glossary={"book": "किताब"}).warnings == ()


@pytest.mark.parametrize("word", ["42", "a@b.org", "%"])
def test_what_is_meant_to_be_copied_brings_no_warning(model, word):
    assert model.translate(TREE.format(word)).warnings == ()


def test_positions_are_the_users_own_after_a_term_and_within_a_batch(model):
    lists = model.decode([BOOK, STRANGE], glossary={"the king": "वह 7"})
    assert [best.warnings for (best,) in lists] == [(), (("copied", "Zorblax", 4),)]


def test_each_entry_of_a_list_has_its_own_review_which_a_copy_keeps(model):
    entries = model.nbest(STRANGE, 4)
    assert len({entry.confidence for entry in entries}) > 1
    for entry in entries:
        assert ("copied", "Zorblax", 4) in entry.warnings
        copy = pickle.loads(pickle.dumps(entry))
        assert (copy.warnings, copy.review.rate()) == (entry.warnings, entry.review.rate())


@pytest.mark.parametrize(
    ("source", "target", "links", "expected"),
    [
        ("the king sleeps", "राजा है", [(1, 0)], [("dropped", "sleeps", 2)]),
        ("the king sleeps", "राजा सोता", [(1, 0)], []),  # Unlinked, but there all the same.
        ("king 20", "राजा २०", [(0, 0), (1, 1)], []),
        ("king 20-year", "राजा", [(0, 0)], [("number", "20-year", 1)]),
        ("king", "१७४७", [(0, 0)], [("number", "१७४७", None)]),
        ("5 5", "5", [(0, 0)], [("number", "5", 0), ("number", "5", 1)]),
    ],
)
def test_dropped_words_and_changed_numbers(channel, source, target, links, expected):
    assert warnings_of(channel.stored, Marks.none(), source, target, links) == expected


@pytest.mark.parametrize(
    ("target", "links", "expected"),
    [("राजा है", [(0, 0)], []), ("राजा सोता", [(0, 0), (1, 1)], [("dropped", "sleeps", 1)])],
)
def test_a_word_that_leaves_a_mark_is_judged_by_it(channel, target, links, expected):
    words, forms = (
        np.array([word == wanted for word in vocabulary.words], np.int64)
        for vocabulary, wanted in zip(channel.stored.vocabularies, ("sleeps", "है"), strict=False)
    )
    flags, no_pairs = np.zeros((3, 1), bool), np.zeros((2, 0), np.int64)
    marks = Marks(words, words, Forms(forms, *no_pairs), *flags)
    assert warnings_of(channel.stored, marks, "king sleeps", target, links) == expected


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("king sleeps", "घड़ी", []),
        ("king sleeps", "राजा", [("dropped", "sleeps", 1)]),
        ("book sleeps", "घड़ी", [("dropped", "sleeps", 1)]),
    ],
)
def test_a_word_that_its_neighbours_translation_takes_in_is_not_dropped(
    channel, source, target, expected
):
    sources, targets, _ = channel.stored.vocabularies
    pairs = [
        *[("king sleeps", "घड़ी", [(0, 0)])] * 3,
        *[("king sleeps", "राजा सोता", [(0, 0), (1, 1)])] * 9,
        *[("book", "घड़ी", [(0, 0)]), ("sleeps", "है", [])] * 3,  # Not one sentence.
    ]
    aligned = Aligned(
        source=sources.encode(words.split() for words, _, _ in pairs),
        target=targets.encode(words.split() for _, words, _ in pairs),
        links=encode_links([links for _, _, links in pairs]),
    )
    stored = channel.stored.with_tables({"absorption": Absorption.learn(aligned)})
    assert warnings_of(stored, Marks.none(), source, target, [(0, 0)]) == expected


@pytest.mark.parametrize(
    ("tag", "alone", "expected"),
    [("RP", [0, 1], [("dropped", "the", 1)]), ("RP", [], []), ("DT", [0, 1], [])],
)
def test_a_particle_may_vanish_only_in_a_rule_with_its_verb(channel, tag, alone, expected):
    given = channel.stored, Marks.none(), "buys the", "राजा", [(0, 0)]
    assert warnings_of(*given, tags=["VBD", tag], alone=alone) == expected


@pytest.mark.parametrize(
    ("target", "expected"), [("राजा", [("dropped", "king", 0)]), ("राजा किताब", [])]
)
def test_a_half_without_its_mark_is_dropped(channel, target, expected):
    source, words, _ = channel.stored.vocabularies
    forms = np.zeros(len(words), np.int64)
    forms[words.find("किताब")] = 1
    nothing, flag = np.zeros(len(source), np.int64), np.zeros(1, bool)
    half = Halves(*np.array([[source.find("king")], [words.find("राजा")], [0]]))
    forms = Forms(forms, nothing[:0], nothing[:0])
    marks = Marks(nothing, nothing, forms, flag, flag, flag, halves=half)
    assert warnings_of(channel.stored, marks, "king", target, [(0, 0)]) == expected


def warnings_of(stored, marks, source, target, links, tags=(), alone=()):
    source, target = source.split(), target.split()
    ids = stored.vocabularies.target.encode([target]).values
    positions, places = np.array(links).T
    origins = np.zeros(len(source), ORIGIN)
    inserted, alone = np.delete(ids, places), np.array(alone, int)
    usage = Usage(np.arange(len(source)), origins, positions, ids[places], inserted, alone)
    decoded = Decoded(source, target, ids, usage, {"lm": -1.0, "class_lm": -1.0}, fine_tags=tags)
    reviewer = Reviewer(stored.with_tables({"marks": marks}))
    return list(reviewer.review(decoded, {CONSTANT: 0}).warnings)


def test_a_guess_from_a_relative_is_named():
    verbs = ["walk", "talk", "jump", "kick", "lift", "push"]
    pairs = [(form, verb.upper()) for verb in verbs for form in (verb, f"{verb}ed")] * 4
    pairs += [("paint", "DRAW")] * 4
    sources, targets = zip(*pairs, strict=True)
    model = tree2str.train(sources, [f"x{t[::-1]}" for t in targets], system="phrase")
    best = model.translate("painted")
    assert (best.text, best.warnings) == ("xWARD", (("guessed", "painted", 0),))


def test_the_fit_finds_a_planted_relation_and_leans_on_the_prior_with_few_sentences():
    values = np.random.default_rng(0).random((5000, 2))
    clues = [{"useful": a, "noise": b, "fixed": 1.0} for a, b in values]
    scores, prior = 0.2 + 0.5 * values[:, 0], {CONSTANT: 0.5, "noise": 0.3}
    fitted = fit_confidence(clues, scores, prior)
    assert [confidence_of(own, fitted) for own in clues] == pytest.approx(scores, abs=0.01)
    assert fit_confidence(clues[:3], scores[:3], prior)["noise"] == pytest.approx(0.3, abs=0.05)


def test_tuning_fits_the_confidence_to_dev_and_the_model_keeps_it(channel, demo, tmp_path):
    trees = tree2str.read_trees(demo / "test.ptb")
    before = np.mean([best.confidence for (best,) in channel.decode(trees)])
    channel.tune(trees, ["zzz"] * len(trees), rounds=1)
    channel.save(tmp_path)
    after = np.mean([best.confidence for (best,) in tree2str.load(tmp_path).decode(trees)])
    assert after < 0.05 and before > 0.3


def test_the_command_line_gives_json_counts_traces_and_a_report(folders, write, tmp_path, capsys):
    model, source = str(folders / "fragment"), str(write("in", f"{STRANGE}\n(S (\n{BOOK}\n"))
    assert main(["decode", model, source, "--format", "json"]) == 1
    strange, bad, plain = map(json.loads, capsys.readouterr().out.splitlines())
    assert strange["text"] == "राजा Zorblax ख़रीदता है ।" and strange["problem"] == ""
    assert strange["warnings"] == [{"kind": "copied", "word": "Zorblax", "position": 4}]
    assert (bad["text"], bad["confidence"]) == ("", 0) and "in:2" in bad["problem"]
    assert plain["warnings"] == [] and plain["confidence"] > strange["confidence"]

    main(["decode", model, source, "--trace", "-"])
    printed = capsys.readouterr()
    assert "warning: Zorblax was copied" in printed.out
    assert printed.err.splitlines()[-1].startswith(
        "1 of 3 sentence(s) have warnings: 0 word(s) guessed, 1 copied, 0 dropped, 0 translated"
    )
    main(["report", model, source, "-o", str(tmp_path / "page.html")])
    assert "; Zorblax was copied</span>" in (tmp_path / "page.html").read_text()


def test_an_uncommon_word_is_missed_though_half_its_uses_had_no_link():
    pairs = [("the cat", "neko", "1-0"), ("the cat", "sono neko", "0-0 1-1")] * 800
    pairs += [("cat swims", "neko", "0-0"), ("cat swims", "neko oyogu", "0-0 1-1")] * 3
    sources, targets, links = zip(*pairs, strict=True)
    stored = tree2str.train(sources, targets, system="phrase", alignment=links).stored
    found = warnings_of(stored, Marks.none(), "the cat swims", "neko", [(1, 0)])
    assert found == [("dropped", "swims", 2)]


def test_a_translation_that_rests_on_one_pair_is_named():
    pairs = [("cat sleeps", "neko neru")] * 3 + [("nobody sleeps", "kara neru"), ("Tom", "Tom")]
    links = ["0-0 1-1"] * 4 + ["0-0"]
    model = tree2str.train(*zip(*pairs, strict=True), system="phrase", alignment=links)
    assert model.translate("nobody sleeps").warnings == (("rare", "nobody", 0),)
    assert model.translate("Tom sleeps").warnings == ()
    assert model.translate("nobody sleeps", glossary={"nobody": "daremo"}).warnings == ()


def test_a_word_of_several_uses_is_named_unless_two_of_them_agree_on_a_stem():
    pairs = [("ball fell", f"boru {target}") for target in ("shiai", "korogaru", "hazumu")]
    pairs += [("ball rose", f"boru {target}") for target in ("agaru", "agari")]
    model = tree2str.train(*zip(*pairs, strict=True), system="phrase", alignment=["0-0 1-1"] * 5)
    assert model.translate("ball fell").warnings == (("rare", "fell", 1),)
    assert model.translate("ball rose").warnings == ()
