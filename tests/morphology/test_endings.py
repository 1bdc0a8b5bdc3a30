"""A made-up language with two classes of vowels, in which some forms never occur in training."""

import random

import numpy as np
import pytest

import tree2str
from tree2str.corpus.vocabulary import Vocabularies, Vocabulary
from tree2str.morphology.classifier import WIDTH, Classifier
from tree2str.morphology.division import Division, divide
from tree2str.morphology.endings import Endings
from tree2str.morphology.paradigms import NEW, paradigms_of
from tree2str.report.translations import trace_lines
from tree2str.runtime.arrays import Ragged
from tree2str.systems.extending import ExtendedSearcher
from tree2str.systems.inflecting import InflectingSearcher
from tree2str.systems.searcher import Searcher

CASES = {"in": "dV", "from": "tVn", "to": "yV", "with": "lVm"}
ONSETS = [first + vowel for first in "bgkmprstz" for vowel in "ou"]
#: Each noun's stem. Its endings repeat its last vowel.
NOUNS = {
    f"{onset}x{vowel}ing": f"{onset}v{vowel}{'rkn'[number % 3]}"
    for number, onset in enumerate(ONSETS)
    for vowel in "ae"
}
VERBS = {"sleeps": "nuk", "sings": "fil", "waits": "hop"}
#: These are never seen after `from`.
HELD_OUT = ("boxaing", "kuxeing", "poxeing")


def form(noun, case):
    return NOUNS[noun] + CASES[case].replace("V", NOUNS[noun][-2])


def tree(verb, case, noun):
    rows = [
        ("She", "PRON", 2, "nsubj"),
        (verb, "VERB", 0, "root"),
        (case, "ADP", 4, "case"),
        (noun, "NOUN", 2, "obl"),
        (".", "PUNCT", 2, "punct"),
    ]
    return "".join(
        f"{number}\t{word}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n"
        for number, (word, tag, head, relation) in enumerate(rows, 1)
    )


def corpus(source, telling=True):
    """Unless it is `telling`, a noun's case has nothing to do with its preposition."""
    chance, sources, targets = random.Random(0), [], []
    while len(sources) < 2200:
        verb, case, noun = (chance.choice(list(words)) for words in (VERBS, CASES, NOUNS))
        if case != "from" or noun not in HELD_OUT:
            sources.append(source(verb, case if telling else chance.choice(list(CASES)), noun))
            targets.append(f"Wa {form(noun, case)} {VERBS[verb]}.")
    return sources, targets


def text(verb, case, noun):
    return f"She {verb} {case} {noun}."


def phrase_model(telling=True, **options):
    return tree2str.train(
        *corpus(text, telling), system="phrase", tokenize_source="en", jobs=1, **options
    )


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("endings")
    phrase_model(tokenize="und", output=root / "phrase")
    tree2str.train(*corpus(tree), tokenize="und", iterations=2, jobs=1, output=root / "treelet")
    return root


@pytest.fixture(params=[("phrase", text), ("treelet", tree)], ids=["phrase", "treelet"])
def inflecting(request, saved):
    """A model, and what makes its sources."""
    name, source = request.param
    return tree2str.load(saved / name), source


@pytest.mark.parametrize("noun", HELD_OUT)
def test_a_form_that_training_never_saw_is_written_as_one_word(inflecting, noun):
    model, source = inflecting
    found, wanted = model.translate(source("sings", "from", noun)), form(noun, "from")
    assert model.stored.vocabularies.target.find(wanted) < 0
    assert found.words == ("Wa", wanted, "fil", ".")
    assert (3, 1) in found.links
    assert [(warning.kind, warning.word) for warning in found.warnings] == [("guessed", noun)]
    assert any("another ending" in line and wanted in line for line in trace_lines(1, found))
    assert found.score == pytest.approx(
        sum(model.weights[name] * value for name, value in found.features.items()), abs=1e-3
    )


def test_seen_forms_stay_and_bring_no_warning(inflecting):
    model, source = inflecting
    for noun in list(NOUNS)[1:5]:
        found = model.translate(source("waits", "with", noun))
        assert model.detokenize(found) == f"Wa {form(noun, 'with')} hop."
        assert not found.warnings


def test_a_sentence_does_not_depend_on_its_batch(inflecting):
    model, source = inflecting
    sources = [source("sleeps", "from", noun) for noun in (*HELD_OUT, "unheard")]
    together = [(best.words, best.score) for (best,) in model.decode(sources, jobs=1)]
    assert together == [(alone.words, alone.score) for alone in map(model.translate, sources)]


def test_a_term_keeps_its_ending(inflecting):
    model, source = inflecting
    term = form("boxaing", "in")
    found = model.translate(source("sings", "from", "boxaing"), glossary={"boxaing": term})
    assert term in found.words


def test_explain_reaches_a_new_form(inflecting):
    model, source = inflecting
    sentence = source("sings", "from", "boxaing")
    runner_up = model.nbest(sentence, 2)[1]
    assert form("boxaing", "from") in runner_up.text.lower()
    explanation = model.explain(sentence, runner_up.text)
    assert explanation.verdict == "model"
    assert explanation.forced.score == pytest.approx(runner_up.score)


def test_explain_knows_a_new_form_by_its_capital(inflecting):
    model, source = inflecting
    word = form("boxaing", "from")
    explanation = model.explain(source("sings", "from", "boxaing"), f"{word.title()} fil.")
    assert explanation.target[0] == word
    assert not explanation.missing


def test_whatever_a_system_may_override_is_passed_on_to_it():
    own = {"guided", "with_variants"}  # The first calls `chart`, and the second is called here.
    methods = {name for name, value in vars(Searcher).items() if callable(value)}
    assert methods - own <= {*vars(ExtendedSearcher), *vars(InflectingSearcher)}


def test_a_corrected_model_still_makes_forms(inflecting):
    model, source = inflecting
    taught = model.update([source("sings", "in", "garden")], ["Wa lumarda fil."])
    assert form("boxaing", "from") in taught.translate(source("sings", "from", "boxaing")).words


def test_no_form_has_the_wrong_vowel(saved):
    model = tree2str.load(saved / "phrase").stored.table("endings", Endings)
    rows = model.paradigms.endings
    forms = {
        model.stems[s] + model.endings[e] for s, e in zip(rows.owners, rows.values, strict=True)
    }
    assert forms == {form(noun, case) for noun in NOUNS for case in CASES}


def test_there_is_no_model_if_the_source_says_nothing_of_endings(tmp_path):
    assert "ending" not in phrase_model(False, tokenize="und", output=tmp_path / "model").weights


def test_tokenised_targets_get_no_model():
    assert "ending" not in phrase_model(tokenize="none").weights


def divided(pairs):
    vocabularies = Vocabularies(*map(Vocabulary, zip(*pairs, strict=True)), Vocabulary([]))
    sides = zip(vocabularies, zip(*pairs, strict=True), strict=False)
    found = divide(*(own.encode([words]).values for own, words in sides), vocabularies)
    parts = zip(vocabularies.target.words, found.stem_of, found.ending_of, strict=True)
    return {word: (found.stems[s], found.endings[e]) for word, s, e in parts if s >= 0}


def test_words_share_a_stem_only_if_they_share_a_meaning():
    stems = {"house": "talo", "car": "auto", "cat": "kissa", "tree": "puu", "ball": "pallo"}
    pairs = [(word, stem + end) for word, stem in stems.items() for end in ("", "n", "lla", "ssa")]
    found = divided([*pairs, ("claw", "talolle"), ("anton", "Anton"), ("anton", "Anto")])
    assert found == {
        word: (stems[source], word.removeprefix(stems[source])) for source, word in pairs
    }


@pytest.mark.parametrize(
    ("seen", "negative", "shown"),
    [((), 0, [0]), (("zzarte",), 0, []), ((), 9, [1]), ((), 4, [])],
    ids=["plain", "another word", "negative", "perhaps negative"],
)
def test_a_new_form_is_no_other_word_and_hides_no_negation(seen, negative, shown):
    """Ten stems take `de` and `te`, but the last lacks `te`. The rest take other endings."""
    stems = Vocabulary([f"{n}zar" for n in "abcdefghiz"] + [f"{n}o" for n in range(30)])
    stem_of = np.delete(np.repeat(np.arange(40), 2), 19)
    ending_of = np.delete([0, 1] * 10 + [2, 3] * 30, 19)
    marks = ((ending_of == 1) & (stem_of < negative)).astype(np.int64)
    division = Division(stems, Vocabulary(["de", "te", "mi", "ni"]), stem_of, ending_of)
    found = paradigms_of(division, seen, marks)
    new = found.words == NEW
    pairs = list(zip(found.endings.owners[new], found.endings.values[new], strict=True))
    assert pairs == [(9, 1)] * len(shown)
    assert found.marks[new].tolist() == shown


def test_the_classifier_is_a_softmax_of_summed_vectors():
    chance = np.random.default_rng(0)
    features, classes = (chance.normal(size=(n, WIDTH)).astype(np.float32) for n in (3, 5))
    classifier = Classifier(np.array([10, 20, 30]), features, classes)
    hidden = classifier.hidden(Ragged.of([[30, 7, 10], [], [20]], np.int64))
    scores = np.array([features[0] + features[2], np.zeros(WIDTH), features[1]]) @ classes.T
    wanted = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
    found = classifier.log_probabilities(hidden, Ragged.of([[4, 0], [1], [2]]))
    assert found == pytest.approx(wanted[[0, 0, 1, 2], [4, 0, 1, 2]], abs=1e-3)
