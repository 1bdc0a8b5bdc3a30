"""Numbers in words, and ranges, into a language that counts otherwise than English."""

import itertools

import pytest

import tree2str
from tree2str.corpus.vocabulary import SentenceWords, Vocabulary
from tree2str.decoding.number_order import reversed_ends
from tree2str.formats.sentence import Sentence
from tree2str.syntax.building import flat_tree

NOUNS = {"cats": "billi", "dogs": "kutte", "cows": "gaay", "hens": "murgi"}
VERBS = {"sleep": "sote", "run": "daudte", "eat": "khate"}
COUNTS = {
    "one": "ek",
    "two": "do",
    "three": "teen",
    "ten": "das",
    "twenty": "bees",
    "4": "4",
    "7": "7",
    "two hundred": "do sau",
    "three hundred": "teen sau",
    "4 million": "40 lakh",
    "7 million": "70 lakh",
    "4 billion": "4 arab",
    "7 billion": "7 arab",
    "4 to 7": "4 se 7",
}


def tree(count, noun="cats", verb="sleep"):
    leaves = " ".join(f"({'TO' if word == 'to' else 'CD'} {word})" for word in count.split())
    return f"(S (NP (QP {leaves}) (NNS {noun})) (VP (VBP {verb})))"


def trained(counts, system):
    pairs = [
        (tree(count, noun, verb), f"{counts[count]} {NOUNS[noun]} {VERBS[verb]}")
        for count, noun, verb in itertools.product(counts, NOUNS, VERBS)
    ]
    pairs += [(tree("twelve", "dogs"), "das do kutte sote")]
    pairs += [
        (f"(S (NP (NNS {noun})) (VP (VBP run) (PP (TO to) (NNS {other}))))", target)
        for noun, other in itertools.product(NOUNS, repeat=2)
        for target in [f"{NOUNS[noun]} {NOUNS[other]} ko daudte"] * 4
    ]
    return tree2str.train(*map(list, zip(*pairs, strict=True)), system=system)


@pytest.fixture(scope="module", params=["channel", "fragment", "treelet", "phrase"])
def counting(request):
    return trained(COUNTS, request.param)


@pytest.mark.parametrize(
    ("count", "expected"),
    [
        ("twenty", "bees"),
        ("twenty two", "22"),
        ("Twenty-two", "22"),
        ("forty", "40"),
        ("twelve", "12"),
        ("two hundred", "do sau"),
        ("two hundred and ten", "210"),
        ("2.5 million", "2500000"),
        ("million", "1000000"),
        ("billion", "arab"),
        ("2.5 billion", "2.5 arab"),
        ("twenty three billion", "23 arab"),
        ("15 to 18", "15 se 18"),
        ("three to ten", "3 se 10"),
        ("15 % to 18 %", "15 % se 18 %"),
        ("$ 15 to $ 18", "$ 15 se $ 18"),
        ("2 to 3 billion", "2 se 3 arab"),
        ("2 to 3 million", "2000000 se 3000000"),
        ("fifty to two hundred", "50 se 2 sau"),
        ("18 - 15 - 11", "18 - 15 - 11"),
        ("nineteen eighty - four", "1984"),
    ],
)
def test_a_number_keeps_its_value(counting, count, expected):
    assert counting.translate(tree(count)).text == f"{expected} billi sote"


def test_the_digits_are_linked_to_all_the_words_of_the_number(counting):
    assert {(0, 0), (1, 0)} <= set(counting.translate(tree("twenty two")).links)


def test_a_glossary_overrules_the_digits(counting):
    found = counting.translate(tree("twenty two"), glossary={"twenty two": "baees"})
    assert found.text == "baees billi sote"


def test_a_multiplier_never_takes_a_unit_of_another_size():
    counts = COUNTS | {f"{n} million": f"{n} milyon" for n in (1, 2, 3)}
    (entries,) = trained(counts, "treelet").decode([tree("15 million")], nbest=200, jobs=1)
    assert entries[0].text == "15 milyon billi sote"
    assert not any("lakh" in entry.words for entry in entries)


def test_a_range_has_a_dash_if_the_corpus_shows_no_word_for_it():
    counts = {count: target for count, target in COUNTS.items() if "to" not in count}
    assert trained(counts, "treelet").translate(tree("15 to 18")).text == "15 - 18 billi sote"


def test_no_entry_of_a_list_runs_two_numbers_together(counting):
    source = "(S (NP (CD 15) (NNS cats)) (VP (VBP run) (PP (TO to) (CD 18))))"
    (entries,) = counting.decode([source], nbest=200, jobs=1)
    assert not any("15 18" in entry.text or "18 15" in entry.text for entry in entries)


@pytest.mark.parametrize(
    ("start", "end", "expected"), [("15", "18", "15 18"), ("ten", "two", "10 2")]
)
def test_no_entry_of_a_list_reverses_a_start_and_an_end(counting, start, end, expected):
    phrases = f"(PP (IN from) (CD {start})) (PP (TO to) (CD {end}))"
    (entries,) = counting.decode([f"(S (NNS dogs) (VP (VBP run) {phrases}))"], nbest=300, jobs=1)
    assert {" ".join(filter(str.isdigit, entry.words)) for entry in entries} == {expected}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("From 82 seats to about 109", [0, 1, 0, 0]),
        ("to 82 from 109", [0, 0, 0, 0]),
        ("from 82 friends to buy 109 books", [0, 0, 0, 0]),
        ("from page 82 to page 109", [0, 1, 0, 0]),
        ("from 82 towns , 109 came", [0, 0, 0, 0]),
    ],
)
def test_an_end_is_reversed_only_if_it_never_follows_its_start(source, expected):
    rows = [row.split() for row in ("82'den 109'a", "१०९ tak ८२ se", "109 82 109", "109")]
    target = Vocabulary.of(rows)
    sentence, words = Sentence(flat_tree(source.split()), ""), SentenceWords(target, {})
    assert reversed_ends(sentence, words, target.encode(rows)).tolist() == expected


def test_without_a_tree_each_end_keeps_its_own_postposition():
    pairs = [
        (f"{noun} {verb} {word} {number}", f"{NOUNS[noun]} {number} {after} {VERBS[verb]}")
        for noun, verb, number in itertools.product(NOUNS, VERBS, ("4", "7"))
        for word, after in (("from", "se"), ("to", "tak"))
    ]
    model = tree2str.train(*map(list, zip(*pairs, strict=True)), system="phrase")
    entries = model.nbest("cats run from 15 to 18", 300)
    whole = [entry.text for entry in entries if {"se", "tak"} <= set(entry.words)]
    assert whole and all("15 se" in text or "se 15" in text for text in whole)


def test_a_start_and_an_end_that_are_parsed_as_one_phrase_stay_together_and_warn(counting):
    phrase = "(NP (QP (CD 15) (TO to) (CD 18)) (NNS cats))"
    found = counting.translate(f"(S (NP (NNS dogs)) (VP (VBP run) (PP (IN from) {phrase})))")
    assert "15 se 18" in found.text and ("number", "15 to 18", 3) in found.warnings


def test_a_word_of_another_language_is_no_number():
    model = tree2str.train(["ten kot", "ten pies"], ["cat", "dog"], system="phrase")
    assert "10" not in model.translate("ten kot").words


@pytest.mark.parametrize(
    ("count", "expected"), [("52 to 48", "52 - 48"), ("ten twenty", "10 20"), ("2 to 90", "2 - 90")]
)
def test_numbers_that_may_be_meant_otherwise_keep_their_order_and_warn(counting, count, expected):
    found = counting.translate(tree(count))
    assert found.text == f"{expected} billi sote"
    assert list(found.warnings) == [("number", count, 0)]


def test_a_plain_range_brings_no_warning(counting):
    assert not counting.translate(tree("three to ten")).warnings


def test_both_numbers_get_a_multiplier_that_they_share(counting):
    assert {"2000000", "3000000"} <= set(counting.translate(tree("two or three million")).words)


def test_the_words_of_two_numbers_do_not_run_together(counting):
    source = "(S (NP (CD ten) (NNS cats)) (VP (VBP run) (PP (TO to) (CD two))))"
    (entries,) = counting.decode([source], nbest=200, jobs=1)
    assert not any("das do" in entry.text or "do das" in entry.text for entry in entries)


def test_digits_alone_take_a_common_ending_but_become_no_other_word():
    endings = {str(year): f"{year}-ben" for year in range(1990, 2000)}
    model = trained(COUNTS | endings | {"30": "30-gaz-rekha"}, "treelet")
    assert model.translate("(S (NP (CD 30)))").text == "30"
    assert model.translate("(S (NP (CD 1990)))").text == "1990-ben"
