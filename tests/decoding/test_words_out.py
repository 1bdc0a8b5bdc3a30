import pytest

import tree2str

SYSTEMS = ["channel", "fragment", "treelet", "phrase"]
TRIPLES = {
    "the dog runs": "der Hund läuft",
    "a cat sleeps": "eine Katze schläft",
    "this bird sings": "dieser Vogel singt",
    "my horse eats": "mein Pferd frisst",
    "our fish swims": "unser Fisch schwimmt",
}


def tree(text):
    return "(S (NP (DT {}) (NN {})) (VP (VBZ {})))".format(*text.split())


@pytest.mark.parametrize("sentence", ["(NP (DT the))", "(NP (DT The) (DT the) (. .))"])
def test_words_that_are_always_dropped_still_give_a_word(model, sentence):
    (entries,) = model.decode([sentence], nbest=20, jobs=1)
    assert entries and all(any(map(str.isalpha, entry.text)) for entry in entries)


def test_the_same_words_are_dropped_beside_another(model):
    assert "the" not in model.translate("(NP (DT the) (NN boy))").words


@pytest.mark.parametrize("system", SYSTEMS)
@pytest.mark.parametrize("sources", [["the dog runs"] * 20, list(TRIPLES)])
def test_words_that_only_occur_together_are_learned(system, sources):
    model = tree2str.train(list(map(tree, sources)), [TRIPLES[s] for s in sources], system=system)
    assert all(model.translate(tree(source)).text == TRIPLES[source] for source in set(sources))
