import pytest

from tools.benchmark.corpora import PARSED, RAW
from tools.benchmark.parts.negation import NEGATIONS, Counts, count, negated


@pytest.mark.parametrize(
    ("language", "negative", "positive"),
    [
        ("en", "She doesn’t know.", "She knows the notary."),
        ("hi", "वह नहीं आया ।", "वह नया है ।"),
        ("tr", "Bunu istemiyorum.", "Bunu istiyorum."),
        ("de", "Keine Kinder spielen.", "Kleine Kinder spielen."),
        ("ja", "行 か な い 。", "行 く 。"),
    ],
)
def test_a_negation_is_found(language, negative, positive, write):
    assert negated(write("text", f"{negative}\n\n{positive}\n"), language) == [True, False, False]


def test_every_corpus_has_its_negations():
    languages = {code for pair in (PARSED | RAW).values() for code in (pair.source, pair.target)}
    assert languages <= NEGATIONS.keys()


def test_free_translations_are_not_counted():
    found = count(
        sources=[True, True, True, False, False, False],
        references=[True, True, False, True, False, False],
        outputs=[True, False, False, False, True, True],
    )
    assert found == Counts(negated=2, lost=1, plain=2, added=2)
