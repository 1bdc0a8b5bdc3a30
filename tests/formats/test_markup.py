import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import respects, zones
from tree2str import InputError
from tree2str.formats.markup import format_markup, parse_markup
from tree2str.formats.plf import format_plf, looks_plf, parse_plf
from tree2str.formats.sources import read_line
from tree2str.syntax.lattice import Lattice

ODD = [
    "a",
    "<zone>",
    "</zone>",
    "<wall/>",
    "<wall",
    "/>",
    "&lt;zone>",
    "&amp;lt;finite>",
    "'",
    "\\",
]
odd_words = st.lists(st.sampled_from([*ODD, '"', "''", "\u00a0x", "&lt;"]), min_size=1, max_size=6)


@given(st.data(), odd_words)
def test_markup_reads_back(data, words):
    marks = data.draw(zones(len(words)))
    found, read, *_ = parse_markup(format_markup(words, marks).split(" "))
    assert (found, set(read.spans), set(read.walls)) == (words, set(marks.spans), set(marks.walls))


@given(st.data(), st.integers(1, 7))
def test_an_order_is_mended_only_where_it_must_be(data, length):
    marks, order = data.draw(zones(length)), data.draw(st.permutations(range(length)))
    mended = marks.mend(order)
    assert sorted(mended) == sorted(order) and respects(mended, marks)
    assert mended == order or not respects(order, marks)
    again = data.draw(st.permutations(range(length)))
    assert respects(again, marks.reordered(mended)) == respects([mended[n] for n in again], marks)


def paths(lattice, node=0):
    if node == len(lattice.depths) - 1:
        yield 0.0, ()
    for arc in lattice.arcs:
        if arc.start == node:
            yield from ((arc.score + s, (arc.word, *rest)) for s, rest in paths(lattice, arc.end))


@given(st.data(), odd_words)
def test_a_lattice_holds_its_orders_and_only_permutations(data, words):
    orders = data.draw(st.lists(st.permutations(range(len(words))), min_size=1, max_size=5))
    lattice = Lattice.of_orders([(-rank, order) for rank, order in enumerate(orders)])
    scores, found = zip(*paths(lattice), strict=True)
    assert set(map(tuple, orders)) <= set(found)
    assert all(sorted(order) == list(range(len(words))) for order in found)
    assert sum(map(math.exp, scores)) == pytest.approx(1)
    assert looks_plf(line := format_plf(words, lattice))
    spelt, read = parse_plf(line)
    assert sorted([spelt[w] for w in path] for _, path in paths(read)) == sorted(
        [words[w] for w in order] for order in found
    )


@pytest.mark.parametrize(
    "line, cause",
    [
        ("((('a',1,1),)", "not well-formed"),
        ("((('a',1,2),),)", "a later node"),
        ("((('a',1,0),),)", "a later node"),
        ("((('a',-0.5,1),),)", "not its log"),
        ("((('a',1,1),),(),(('b',1,1),),)", "no path"),
        ("((('a',1,1),(3,1,1),),)", "needs a word"),
        ("((('a',1,1),__import__('os'),),)", "not well-formed"),
        ("((('a',1,1)," + "(" * 5000, "not well-formed"),
        ("(" + "(('a',1,1),)," * 5001 + ")", "the limit is"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_lattice_is_one_bad_sentence(line, cause):
    assert cause in read_line(line, "x:1").problem


@given(st.lists(st.sampled_from([*ODD, "<finite>", "</finite>", "(", ")", ",", "1"]), max_size=9))
def test_no_line_breaks_the_readers(parts):
    assert read_line("((('a',1" + "".join(parts), "").place == ""
    try:
        words, marks, clauses, _ = parse_markup(parts)
    except InputError:
        return
    assert all(0 <= span[0] < span[1] <= len(words) for span in (*marks.spans, *clauses))


@pytest.mark.parametrize(
    "line, terms",
    [
        ('a <np translation="X Y">b c</np> d', [(1, 3, ("X", "Y"))]),
        ("a <n english='l&apos; &lt;'> b c </n> d", [(1, 3, ("l'", "<"))]),
        ('a b <n translation="X||Y" prob="0.2||0.8"> c </n> d', [(2, 3, ("Y",))]),
        ('<ne translation="@num@" entity="7"> a </ne> b c d', [(0, 1, ("7",))]),
        ('<x translation="X" span="1-2"/> a b c d', [(1, 3, ("X",))]),
        ('<x translation="X"> a <y translation="Y"> b </y> </x> c d', [(0, 2, ("X",))]),
        ('a <x translation=""> b </x> c d', []),
    ],
)
def test_forced_translations(line, terms):
    markup = parse_markup(line.split())
    assert (markup.words, list(markup.terms)) == (["a", "b", "c", "d"], terms)
    assert parse_markup(format_markup(markup.words, markup.zones, markup.terms).split()) == markup


def test_a_wall_may_be_closed_and_other_tags_are_words():
    assert parse_markup(["a", "<wall></wall>", "b"]) == parse_markup(["a", "<wall", "/>", "b"])
    assert parse_markup(["a", "<wall></wall>", "b"]).zones.walls == ((0, 1, 2),)
    assert parse_markup(words := ["<s>", "<b>a</b>", "</s>"]).words == words


@pytest.mark.parametrize(
    "line, cause",
    [
        ('<x translation="X"> a', "never closed"),
        ("<x translation=X> a </x>", "is written"),
        ('<x translation="X" span="1"/> a', "among 1 words"),
        ('<x translation="X||Y" prob="1"> a </x>', "a number for each"),
    ],
)
def test_bad_forced_translations(line, cause):
    with pytest.raises(InputError, match=cause):
        parse_markup(line.split())


def test_a_lattice_needs_no_last_commas_and_may_weigh_zero():
    words, lattice = parse_plf("((('a))',0.5,1),('b',0.0,1)),(('c',1,1)))")
    assert words == ["a))", "b", "c"]
    assert sorted(paths(lattice)) == [(-100, (1, 2)), (math.log(0.5), (0, 2))]
    assert parse_plf("((('a',1,1)))")[0] == ["a"]
