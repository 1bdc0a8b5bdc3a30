import itertools
import json
import pickle
import random
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tree2str
from tests.running_text import ADJECTIVES, NAMES, NOUNS, VERBS, corpus
from tree2str.corpus.dev import read_dev
from tree2str.decoding.combinations import best_combinations
from tree2str.decoding.engine import Engine
from tree2str.report.translations import trace_lines

SENTENCES = ["The dog sees the red cat.", "The old king likes the horse.", "The cat finds Zork."]
PARAGRAPH = " ".join(SENTENCES)


@pytest.fixture(scope="module", params=["phrase", "parser"])
def raw(request, raw_folder):
    if request.param == "phrase":
        return tree2str.load(raw_folder)
    if "en_core_web_sm" not in pytest.importorskip("spacy").util.get_installed_models():
        pytest.skip("spaCy's English model is not installed")
    return tree2str.train(*corpus(), parser="spacy", tokenize="und", jobs=1)


def is_spelt_by_its_steps(translation):
    return " ".join(translation.steps[0].output).lower() == " ".join(translation.words).lower()


def running(model, line):
    return model.detokenize(model.translate(line))


@given(
    st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=4), max_size=4), st.integers(1, 9)
)
def test_the_best_combinations_are_those_of_enumeration(lists, count):
    def total(row):
        return sum(own[entry] for own, entry in zip(lists, row, strict=True))

    first, *others = itertools.product(*(range(len(own)) for own in lists))
    found = list(map(tuple, best_combinations([np.array(own) for own in lists], count).tolist()))
    assert found[0] == first and len(set(found)) == len(found)
    assert list(map(total, found[1:])) == sorted(map(total, others), reverse=True)[: count - 1]


def test_a_paragraph_is_its_sentences(raw):
    whole, parts = raw.translate(PARAGRAPH), list(map(raw.translate, SENTENCES))
    assert raw.detokenize(parts[0]) == "Hundo katon ruga vidas."
    assert whole.text == " ".join(part.text for part in parts)
    assert raw.detokenize(whole) == " ".join(map(raw.detokenize, parts))
    assert whole.score == pytest.approx(sum(part.score for part in parts))
    assert whole.score == pytest.approx(sum(raw.weights[n] * v for n, v in whole.features.items()))

    def linked(translation):
        return [(translation.source.words[s], translation.words[t]) for s, t in translation.links]

    assert linked(whole) == [pair for part in parts for pair in linked(part)]
    lengths = [len(part.source.words) for part in parts]
    assert whole.confidence == pytest.approx(
        np.average([p.confidence for p in parts], None, lengths)
    )
    assert [whole.source.words[w.position] for w in whole.warnings] == ["Zork"]
    copy = pickle.loads(pickle.dumps(whole))
    assert (copy.text, copy.links, copy.warnings) == (whole.text, whole.links, whole.warnings)


def test_the_list_of_a_paragraph_has_the_best_of_all_combinations(raw):
    lists = [raw.nbest(sentence, 6) for sentence in SENTENCES]
    scores = [sum(entry.score for entry in row) for row in itertools.product(*lists)]
    found = raw.nbest(PARAGRAPH, 6)
    assert [entry.score for entry in found] == pytest.approx(sorted(scores, reverse=True)[:6])
    assert len({entry.text for entry in found}) == 6
    assert all(map(is_spelt_by_its_steps, found))


def test_a_line_of_thousands_of_words_is_one_line(raw):
    lines = [" ".join([SENTENCES[0]] * 170), "", "the dog sees the cat, " * 170, SENTENCES[1]]
    long, empty, endless, last = (own[0] for own in raw.decode(lines, jobs=1, beam=5))
    assert long.words == raw.translate(SENTENCES[0], beam=5).words * 170
    assert (empty.text, endless.problem, endless.words.count("vidas")) == ("", "", 170)
    assert last == raw.translate(SENTENCES[1], beam=5)


def test_traces_and_reports_show_every_sentence_and_the_users_placeholders(raw, tmp_path):
    line = "The dog sees <b>{pet}</b>. The king likes the horse."
    trace = "\n".join(trace_lines(0, raw.translate(line)))
    assert "sentence 0: The dog sees {pet} . The king likes the horse ." in trace
    assert "{pet} -> {pet}" in trace and "cevalon" in trace.partition("{pet} -> {pet}")[2]
    assert tree2str.write_report(raw, tmp_path / "page.html", [line, "<hr>"], jobs=1) == []
    assert "&lt;b&gt;{pet}&lt;/b&gt;" in (tmp_path / "page.html").read_text()


def test_tuning_takes_a_tagged_paragraph_as_one_line(raw):
    source = ["<p>The dog sees {pet}. The <b>king</b> likes the horse.</p>"]
    target = ["<p>Hundo {pet} vidas. <b>Rego</b> cevalon amas.</p>"]
    dev, decoder = read_dev(source, [target], False, raw.intake), raw.decoder(jobs=1)
    ((texts, features),) = decoder.run(Engine.candidates, dev.sentences, decoder.request.listing(5))
    best = [texts.spellings[word] for word in texts.words.row(0)]
    assert [word.lower() for word in best] == [word.lower() for word in dev.references[0][0]]
    scores = features @ decoder.request.search.weights
    assert len(scores) == 5 and scores == pytest.approx(sorted(scores, reverse=True))
    dev = read_dev([PARAGRAPH], [target], False, raw.intake)
    ((_, features),) = decoder.run(Engine.candidates, dev.sentences, decoder.request)
    assert features[0] == pytest.approx(list(raw.translate(PARAGRAPH).features.values()), abs=1e-3)


@pytest.mark.parametrize(
    "line, expected",
    [
        (
            "The <b>dog</b> <i>sees</i> the <u>red cat</u>.",
            "<b>Hundo</b> <u>katon ruga</u> <i>vidas</i>.",
        ),
        ("The dog sees the [**red** cat](a_b.md).", "Hundo [katon **ruga**](a_b.md) vidas."),
        ("{who} sees {{pet}}.", "{who} {{pet}} vidas."),
        ("The <b>d</b>og sees <img src='a'/>.", "<b>Hundo</b> <img src='a'/> vidas."),
        ("<p>The dog sees the cat.</p> <p>%s</p>", "<p>Hundo katon vidas.</p> <p>%s</p>"),
        ("- The dog sees the cat.\n\nThe cat sees %s.", "- Hundo katon vidas.\n\nKato %s vidas."),
        ("<i>The dog sees %s. The cat</i> sees %s.", "<i>Hundo %s vidas. Kato</i> %s vidas."),
        ("%s: <b>%d</b> (%d%%)", "%s: <b>%d</b> (%d%%)"),
        ("THE DOG SEES {pet}.", "HUNDO {pet} VIDAS."),
    ],
)
def test_tags_and_placeholders_go_where_their_words_go(raw, line, expected):
    assert running(raw, line) == expected


PAIRS = [("<b>", "</b>"), ('<a href="x. Y">', "</a>"), ("<g id='1'>", "</g>"), ("[", "](u_v)")]
PLACEHOLDERS = ["{name}", "{{n}}", "%s", "%1$s", "${u}", "%d", "&amp;", "&lt;", '<x id="2"/>', "⬚"]
CODE = re.compile("|".join(map(re.escape, [*itertools.chain(*PAIRS), *PLACEHOLDERS])))
TAG = re.compile("|".join(map(re.escape, itertools.chain(*PAIRS))))


@st.composite
def tagged_lines(draw):
    """Any words and placeholders, in sentences, with nested pairs of tags around any of them."""
    word = st.sampled_from([*NOUNS, *VERBS, *ADJECTIVES, "the", "Zork", *PLACEHOLDERS])
    words = []
    for inner in draw(st.lists(st.lists(word, max_size=5), min_size=1, max_size=3)):
        words += ["The", *inner, "dog."]

    def tagged(words, pairs):
        if not pairs or not words:
            return words
        start = draw(st.integers(0, len(words) - 1))
        end = draw(st.integers(start + 1, len(words)))
        cut = draw(st.integers(1, len(pairs)))
        held = " ".join(tagged(words[start:end], pairs[1:cut]))
        return [*words[:start], held.join(pairs[0]), *tagged(words[end:], pairs[cut:])]

    return " ".join(tagged(words, draw(st.lists(st.sampled_from(PAIRS), unique=True))))


def nests(text):
    """Each pair of tags, with those that it is inside."""
    found, opened = set(), []
    for tag in TAG.findall(text):
        if tag in dict(PAIRS):
            opened.append(tag)
            found.add(tuple(opened))
        else:
            assert dict(PAIRS)[opened.pop()] == tag
    return found


@given(tagged_lines())
def test_codes_come_through_once_and_well_nested_and_change_no_word(raw, line):
    untagged = raw.translate(TAG.sub("", line))
    entries = raw.nbest(line, 3)
    assert entries[0].source == untagged.source
    assert TAG.sub("", raw.detokenize(entries[0])) == raw.detokenize(untagged)
    for entry in entries:
        assert is_spelt_by_its_steps(entry)
        for text in (entry.text, raw.detokenize(entry)):
            assert sorted(CODE.findall(text)) == sorted(CODE.findall(line))
            assert nests(text) == nests(line)


def test_a_corpus_teaches_neither_its_tags_nor_its_placeholders():
    source, target = corpus()
    choose = random.Random(0).choice
    for _ in range(30):
        noun, name = choose(list(NOUNS)), choose(["{user}", "%s"])
        source.append(f'<p>The <a href="x">{noun}</a> likes {name}.</p>')
        target.append(f'<p><a href="x">{NOUNS[noun].title()}</a> {name} amas.</p>')
    source += ["Welcome back."] * 5
    target += ["Bonvenon {user} reen."] * 5
    options = {"system": "phrase", "tokenize": "und", "tokenize_source": "en", "jobs": 1}
    dev = ["<b>%s sees the cat.</b> The dog likes %s."], ["<b>%s katon vidas.</b> Hundo %s amas."]
    model = tree2str.train(source, target, dev=dev, **options)
    assert max(model.summary["tuning"]["scores"]) == pytest.approx(100)
    for side in model.stored.vocabularies[:2]:
        assert not re.search("[<>{}%]|href|user", " ".join(side.words))
    welcome = model.translate("Welcome back.")
    assert model.detokenize(welcome) == "Bonvenon reen."
    assert {at for _, at in welcome.links} <= {0, 1, 2} and len(welcome.steps[0].output) == 3


def test_warnings_name_a_pair_without_words_and_placeholders_that_changed_places():
    source, target = corpus()
    source += ["Give %s to %d now."] * 20
    target += ["Al %d donu %s nun."] * 20
    model = tree2str.train(source, target, system="phrase", tokenize="und", tokenize_source="en")
    swapped = model.translate("Give %s to %d now.")
    assert swapped.words.index("%d") < swapped.words.index("%s")
    assert [w.word for w in swapped.warnings if w.kind == "reordered"] == ["%s", "%d"]
    assert "reordered" not in [w.kind for w in model.translate("Give %1$s to %2$d now.").warnings]
    emptied = model.translate("The dog sees <b>the</b> <i>cat</i>.")
    assert "<b></b>" in emptied.text
    assert [(w.kind, w.word, w.position) for w in emptied.warnings] == [("emptied", "<b>", 3)]


def test_tokenised_text_and_trees_go_through_as_they_are(folders, raw):
    line = "the king buys <script> . the {name} sings ."
    plain = tree2str.load(folders / "phrase").translate(line)
    assert plain.source.words == tuple(line.split())
    rows = ["1\t<b>\t_\tNOUN\tNN\t_\t0\troot\t_\t_", "2\t</b>\t_\tNOUN\tNN\t_\t1\tdep\t_\t_"]
    assert raw.translate("\n".join(rows)).source.words == ("<b>", "</b>")


def test_a_pipe_is_answered_line_by_line(raw_folder):
    command = [
        sys.executable,
        "-m",
        "tree2str",
        "decode",
        raw_folder,
        "--detokenize",
        "--jobs",
        "2",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    exchanges = [
        ("<p>", "<p>"),
        ("The dog sees %s. The cat sees %s.", "Hundo %s vidas. Kato %s vidas."),
    ]
    with subprocess.Popen([*command, "--format", "json"], **pipes) as process:
        for line, expected in exchanges:
            print(line, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["text"] == expected
    assert process.returncode == 0


def test_without_a_parser_a_placeholder_is_searched_as_a_name_that_the_model_knows(raw_folder):
    model = tree2str.load(raw_folder)
    held = model.translate("The dog sees {pet}.")
    names = [model.translate(f"The dog sees {name}.") for name in NAMES]
    assert held.words[1] == "{pet}"
    assert held.features["lm"] in [pytest.approx(named.features["lm"]) for named in names]


def test_explain_judges_the_sentence_that_decoding_searches(raw):
    assert raw.explain("The dog sees <b>{pet}</b>.", "Hundo <b>{pet}</b> vidas.").verdict == "best"
    (several,) = raw.explain_all([PARAGRAPH], ["Hundo."], jobs=1)
    assert "several sentences" in several.problem


def test_a_reranker_is_tuned_on_paragraphs(raw_folder):
    model, (source, target) = tree2str.load(raw_folder), corpus(8)
    model.add_feature(lambda translation: len(translation.words), name="size")
    dev = [[" ".join(side[:4]), " ".join(side[4:])] for side in (source, target)]
    assert model.tune(*dev, rounds=1, nbest=5, jobs=1) == pytest.approx(100)
    joined = model.translate(dev[0][0])
    assert joined.features["size"] == len(joined.words)
