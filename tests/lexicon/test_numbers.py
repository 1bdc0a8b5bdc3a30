import pytest

from tree2str.lexicon.numbers import numbers_in


@pytest.mark.parametrize(
    ("word", "numbers"),
    [
        ("year", ""),
        ("20-year-old", "20"),
        ("२०", "20"),
        ("１，０００", "1000"),
        ("٣٫٥", "3.5"),
        ("3,5", "3.5"),
        ("1.000,25", "1000.25"),
        ("1,000.25", "1000.25"),
        ("12,34,567", "1234567"),
        ("1'000", "1000"),
        ("0.125", "0.125"),
        ("1990's", "1990"),
        ("3.", "3"),
        ("12.05.2020", "12 05 2020"),
        ("10:30", "10 30"),
        ("2-2", "2 2"),
    ],
)
def test_numbers_have_one_spelling(word, numbers):
    assert numbers_in(word) == tuple(numbers.split())
