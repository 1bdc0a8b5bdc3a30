import pytest

from tree2str.text.number_pairs import Joint, pair_of


def pair(text):
    """The two numbers are in brackets."""
    words, spans = [], []
    for token in text.split():
        if token.startswith("["):
            start = len(words)
        words.append(token.strip("[]"))
        if token.endswith("]"):
            spans.append(range(start, len(words)))
    return pair_of(words, *spans)


@pytest.mark.parametrize(
    ("text", "joint"),
    [
        ("[5] to [10]", Joint.RANGE),
        ("[1] to [100]", Joint.RANGE),
        ("[9:30] until [5]", Joint.RANGE),
        ("from berlin for [5] to [10] days", Joint.RANGE),
        ("from page [5] to [10]", Joint.FROM),
        ("between [5] and [10]", Joint.ENDS),
        ("[52] to [48]", Joint.DOUBTFUL),
        ("rose [20] to [1,500]", Joint.DOUBTFUL),
        ("[seven] [thirty]", Joint.NOTHING),
        ("[3] – [1]", Joint.DASH),
    ],
)
def test_what_joins_two_numbers(text, joint):
    assert pair(text).joint == joint


@pytest.mark.parametrize("text", ["[3] of [5]", "[3] and [5]", "rose [3] % to [5 million]"])
def test_other_numbers_do_not_belong_together(text):
    assert pair(text) is None


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("[two] or [three hundred]", "hundred"),
        ("[two] to [three hundred thousand]", "hundred thousand"),
        ("[fifty] to [two hundred thousand]", "thousand"),
        ("[fifty] to [two hundred]", ""),
        ("from [900] to [1.2 million]", ""),
        ("[two thousand] to [three million]", ""),
    ],
)
def test_the_multipliers_that_the_first_number_shares(text, shared):
    assert list(pair(text).shared) == shared.split()
