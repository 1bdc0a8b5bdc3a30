from itertools import product

import pytest

from tree2str.syntax.tag_rules import TagRules

spacy = pytest.importorskip("spacy")


def rule(pos, *tokens, index=0, **attributes):
    return {"patterns": [list(tokens)], "attrs": {"POS": pos, **attributes}, "index": index}


SIMPLE = [
    rule("NOUN", {"TAG": "N"}, LEMMA="thing"),
    rule("VERB", {"tag": "V"}),
    rule("AUX", {"TAG": "V", "LOWER": {"IN": ["is", "has"]}}),
    rule("PRON", {"LOWER": "it", "DEP": {"NOT_IN": ["det"]}}),
]
OTHERS = [
    [],
    [rule("VERB", {"DEP": "det"}, {"LOWER": "is"}, index=1), rule("X", {"DEP": "det", "TAG": "V"})],
    [rule("ADJ", {"LOWER": {"NOT_IN": ["is"]}, "TAG": "Z"})],
    [rule("ADJ", {"ORTH": "Dog"}, TAG="J")],
    [rule("ADJ", {"POS": "NOUN"})],
]


@pytest.mark.parametrize("others", OTHERS)
def test_words_get_what_spacys_own_ruler_gives_them(others):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add_patterns(SIMPLE + others)
    rules = TagRules(nlp)
    assert nlp.pipe_names == []
    rows = product(["det", "obj"], "NVZ", ["", "NUM"], ["It", "is", "Dog", "has"])
    deps, tags, pos, words = map(list, zip(*rows, strict=True))

    def tagged(apply):
        doc = spacy.tokens.Doc(nlp.vocab, words, tags=tags, pos=pos, deps=deps)
        return [(token.pos_, token.tag_) for token in apply(doc)]

    assert tagged(rules.apply) == tagged(ruler) != tagged(lambda doc: doc)
