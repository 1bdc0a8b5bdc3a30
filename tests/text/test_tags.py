from hypothesis import given, settings
from hypothesis import strategies as st

from tree2str.formats.sentence import Role, Tag
from tree2str.text.tags import Bounds, place_tags


@st.composite
def problems(draw):
    """Some sentences with any links, and well nested tags at any places among their words."""
    source, target, links = [0], [0], set()
    for _ in range(draw(st.integers(1, 3))):
        words, translated = draw(st.integers(1, 4)), draw(st.integers(0, 4))
        if translated:
            pairs = st.tuples(st.integers(0, words - 1), st.integers(0, translated - 1))
            links |= {(source[-1] + s, target[-1] + t) for s, t in draw(st.lists(pairs))}
        source.append(source[-1] + words)
        target.append(target[-1] + translated)
    tags, opened = [], []
    for number, at in enumerate(sorted(draw(st.lists(st.integers(0, source[-1]), max_size=10)))):
        role = draw(st.sampled_from([Role.OPENS, Role.CLOSES, Role.CLOSES, Role.ALONE]))
        if role is Role.ALONE:
            role = Role.BREAK if at in source else role
            tags.append(Tag(f"{number}/", role, at, draw(st.sampled_from(["", " "])), " "))
        elif role is Role.CLOSES and opened:
            tags.append(Tag(f"/{opened.pop()}", role, at))
        else:
            opened.append(number)
            tags.append(Tag(str(number), Role.OPENS, at))
    tags += [Tag(f"/{number}", Role.CLOSES, source[-1]) for number in reversed(opened)]
    return tags, sorted(links), Bounds(source, target)


def parents(tags):
    found, opened = {}, [None]
    for tag in tags:
        if tag.role is Role.CLOSES:
            assert tag.text == f"/{opened.pop()}"
        else:
            found[tag.text] = opened[-1]
            if tag.role is Role.OPENS:
                opened.append(tag.text)
    return found


@settings(max_examples=400)
@given(problems())
def test_tags_nest_as_they_did_around_the_words_that_they_held(problem):
    tags, links, bounds = problem
    placed = place_tags(tags, links, bounds, {})
    assert sorted(own.tag.text for own in placed) == sorted(tag.text for tag in tags)
    assert parents([own.tag for own in placed]) == parents(tags)
    assert [own.position for own in placed] == sorted(own.position for own in placed)
    breaks = [own for own in placed if own.tag.role is Role.BREAK]
    for own in breaks:
        assert own.position == bounds.target[bounds.source.index(own.tag.position)]
    assert [own.tag for own in breaks] == [tag for tag in tags if tag.role is Role.BREAK]

    before = {tag.text: tag.position for tag in tags}
    now = {own.tag.text: own.position for own in placed}
    for name in (tag.text for tag in tags if tag.role is Role.OPENS):
        start, end = before[name], before[f"/{name}"]
        inside = {t for s, t in links if start <= s < end}
        outside = {t for s, t in links if not start <= s < end}
        is_alone = sum(tag.role is Role.OPENS for tag in tags) == 1
        if is_alone:
            assert inside <= set(range(now[name], now[f"/{name}"]))
        if is_alone and inside and not breaks and not any(start <= b <= end for b in bounds.source):
            assert (now[name], now[f"/{name}"]) == (min(inside), max(inside) + 1)
        if start in bounds.source and end in bounds.source:
            assert outside.isdisjoint(range(now[name], now[f"/{name}"]))
            assert inside <= set(range(now[name], now[f"/{name}"]))


def test_of_two_pairs_whose_words_are_mingled_the_compact_one_is_kept_whole():
    tags = [
        Tag("a", Role.OPENS, 1),
        Tag("/a", Role.CLOSES, 4),
        Tag("b", Role.OPENS, 4),
        Tag("/b", Role.CLOSES, 5),
    ]
    links = [(0, 0), (1, 1), (2, 4), (3, 3), (4, 2)]  # he [will have read] [it]
    placed = place_tags(tags, links, Bounds([0, 5], [0, 5]), {})
    assert [(own.tag.text, own.position) for own in placed] == [
        ("b", 2),
        ("/b", 3),
        ("a", 3),
        ("/a", 5),
    ]


def test_a_word_without_links_borrows_those_of_its_companion_unless_another_pair_has_them():
    sand = [Tag("a", Role.OPENS, 1), Tag("/a", Role.CLOSES, 2)]  # a [sand] castle: eine Sandburg
    castle = [Tag("b", Role.OPENS, 2), Tag("/b", Role.CLOSES, 3)]
    problem = [(0, 0), (2, 1)], Bounds([0, 3], [0, 2]), {1: 2}
    assert [own.position for own in place_tags(sand, *problem)] == [1, 2]
    assert [own.position for own in place_tags(sand + castle, *problem)] == [1, 1, 1, 2]
