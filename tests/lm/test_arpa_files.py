"""Language models that other toolkits wrote, and those that do not suit the corpus."""

import math

import pytest

from tree2str import InputError
from tree2str.corpus.vocabulary import Vocabulary
from tree2str.lm.arpa import read_arpa, require_coverage

PLAIN = (
    "\\data\\\nngram 1=4\nngram 2=2\n\\1-grams:\n-1 a -0.5\n-2 <unk> -0.25\n-99 <s>\n-0.3 </s>\n"
    "\\2-grams:\n-0.2 <s> a\n-0.1 a <unk>\n\\end\\\n"
)
NOTES = "Start mark: \\data\\\nngram 1=nr\n\\1-grams:\np wd bo\n\\end\\\n\n"
CAPITALS = PLAIN.replace("<unk>", "<UNK>").replace("s>", "S>")


@pytest.mark.parametrize("text", [PLAIN, NOTES + PLAIN, CAPITALS])
def test_forms_of_one_model(write, text):
    model, _ = read_arpa(write("a", text))
    assert model.score([0, -1]) / math.log(10) == pytest.approx(-0.2 - 0.1 - 0.25 - 0.3)


@pytest.mark.parametrize(
    "content, cause",
    [
        (f"iARPA\n{PLAIN}", "IRSTLM's iARPA"),
        (b"mmap lm format version 5\n\0\0\x80?\xff", "binary file, such as KenLM"),
        (PLAIN.encode("utf-16"), "Save the file as UTF-8"),
        ("some text\n", "not an ARPA file"),
    ],
)
def test_other_formats_are_named(write, content, cause):
    with pytest.raises(InputError, match=cause):
        read_arpa(write("a", content))


@pytest.mark.parametrize(
    "known, cause",
    [("a . 1", "only 25% .* lacks 'b'.* language"), ("a b c D", "75% .*100%.* case")],
)
def test_a_model_that_lacks_the_words_is_refused(known, cause):
    with pytest.raises(InputError, match=cause):
        require_coverage(
            Vocabulary(known.split()), [["a", "b", "c", "d", ".", ".", ".", "1"]], "lm"
        )


@pytest.mark.parametrize("known, warned", [("abc", True), ("abcd", False)])
def test_a_model_that_lacks_some_gets_a_warning(caplog, known, warned):
    require_coverage(Vocabulary(known), [list("abcd")], "lm")
    assert ("only 75%" in caplog.text) is warned
