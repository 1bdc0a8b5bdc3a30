import pytest

from tests.lexicon.dictionaries import dictionary_of
from tree2str.lexicon.numbers import numbers_in
from tree2str.lexicon.numerals import Numerals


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


@pytest.fixture(scope="module")
def numerals():
    return Numerals(
        dictionary_of(
            {
                "two": (50, {"2": 40, "5": 2}),
                "hundred": (10, {"100": 6}),
                "kabul": (30, {"Kabul": 25, "1747": 3}),
                "3": (60, {"3": 50, "drei": 7}),
                "21": (4, {"twenty": 4, "one": 4}),
                "1930s": (9, {"1930": 9, "decade": 9}),
                "10,000": (4, {"万": 4}),
                "20,000": (3, {"万": 3}),
                "covid-19": (9, {"covid": 9}),
            }
        ),
        {},
    )


@pytest.mark.parametrize(
    ("source", "target", "changes"),
    [
        ("two", "2", 0),
        ("two", "2 2", 1),
        ("two", "5", 1),
        ("two hundred", "200", 0),
        ("two kabul", "200", 1),
        ("kabul", "1747", 1),
        ("3", "drei", 0),
        ("3", "३", 0),
        ("3 3", "3", 1),
        ("3", "4", 2),
        ("21", "twenty one", 0),
        ("21", "twenty", 1),
        ("1930s", "1930 decade", 0),
        ("1930s", "decade", 1),
        ("10,000", "万", 1),
        ("10,000", "10.000", 0),
        ("covid-19", "covid", 1),
        ("covid-19", "covid - 19", 0),
        ("", "12", 1),
    ],
)
def test_numbers_lost_or_invented(numerals, source, target, changes):
    assert numerals.changes(source.split(), target.split()) == changes
