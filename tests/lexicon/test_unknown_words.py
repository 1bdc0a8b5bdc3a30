import random

import pytest

import tree2str
from tree2str.lexicon.literals import is_literal
from tree2str.lexicon.transliteration import learn_transliteration

LETTERS = dict(zip("abdeiklmnorstux", [*"абдеиклмнорсту", "кс"], strict=True))


def names(count, seed):
    chance = random.Random(seed)
    return [
        "".join(chance.choice("bdklmnrstx") + chance.choice("aeiou") for _ in range(3))
        for _ in range(count)
    ]


def spelt(name):
    return "".join(LETTERS[letter] for letter in name)


def test_transliterations_are_mined_from_noise():
    real = [(name, spelt(name)) for name in names(300, 0)]
    noise = [(one, spelt(other)) for one, other in zip(names(600, 1), names(600, 2), strict=True)]
    transliterator, mined = learn_transliteration(real + noise)
    assert mined[:300].mean() > 0.95 and mined[300:].mean() < 0.05
    strange, *found = transliterator.spell(["façade", *names(20, 3)], 3)
    assert [spellings[0][0] for spellings in found] == list(map(spelt, names(20, 3)))
    assert strange == []


def test_noise_alone_teaches_no_transliteration():
    noise = [(one, spelt(other)) for one, other in zip(names(900, 1), names(900, 2), strict=True)]
    assert learn_transliteration(noise)[0] is None


@pytest.fixture(scope="module", params=["fragment", "treelet"])
def guessing_model(request):
    verbs = {
        "walk": "шагать",
        "jump": "прыгать",
        "cook": "варить",
        "play": "играть",
        "look": "глядеть",
    }
    forms = {verb + ending: meaning for verb, meaning in verbs.items() for ending in ("s", "ed")}
    forms["paints"] = "красить"
    chance = random.Random(0)
    pairs = [(name, chance.choice(list(forms))) for name in names(500, 0)]
    trees = [f"(S (NP (NNP {name})) (VP (VB {verb})))" for name, verb in pairs]
    targets = [f"{spelt(name)} {forms[verb]}" for name, verb in pairs]
    trees.append("(S (NP (NNP 42)) (VP (VB walks)))")
    targets.append("сорок шагать")
    return tree2str.train(trees, targets, system=request.param)


@pytest.mark.parametrize(
    "subject, verb, expected",
    [
        ("Maxibo", "walks", "максибо шагать"),
        ("maxibo", "painted", "максибо красить"),
        *(
            (word, "walks", f"{word} шагать")
            for word in ("42", "Bob@mail.ru", "setName", "HashMap", "Ωμέγα")
        ),
    ],
)
def test_unknown_words_in_a_sentence(guessing_model, subject, verb, expected):
    assert guessing_model.translate(f"(S (NP (NNP {subject})) (VP (VB {verb})))").text == expected


def test_what_counts_as_a_literal():
    kept = "3.5 1,000 COVID-19 http://a.b/c www.x.org me@x.org a_b f() main.py --jobs /usr <b> #tag"
    words = "Sydney McDonald U.S. well-known n't . -- and/or"
    assert all(map(is_literal, kept.split()))
    assert not any(map(is_literal, words.split()))


def test_a_hyphenated_word_is_translated_in_parts(guessing_model):
    found = guessing_model.translate("(S (NP (NNP Maxibo-looks)) (VP (VB walks)))").text
    assert found.replace("-", " ") == "максибо глядеть шагать"
