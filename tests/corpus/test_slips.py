import pytest

from tree2str import InputError, prepare, train
from tree2str.corpus.bitext import read_text
from tree2str.corpus.dev import read_dev
from tree2str.corpus.intake import Intake
from tree2str.corpus.slips import Texts, find_slips
from tree2str.formats.trees import read_trees


@pytest.fixture(scope="module")
def sides(demo):
    return [tree.words for tree in read_trees(demo / "train.ptb")], read_text(demo / "train.hi")


def slipped(lines, start, end, offset):
    """The lines, with those from start to end standing `offset` later."""
    stretch = lines[start:end]
    return lines[:start] + stretch[-offset:] + stretch[:-offset] + lines[end:]


def slips_of(source, target):
    return find_slips(Texts.of(source), Texts.of(target))


@pytest.mark.parametrize("start, end, offset", [(0, 600, 1), (400, 600, -1), (150, 300, 4)])
def test_a_slip_is_found_with_its_place_and_offset(sides, start, end, offset):
    (slip,) = slips_of(sides[0], slipped(sides[1], start, end, offset))
    assert slip.offset == offset and abs(slip.start - start) < 15 and abs(slip.end - end) < 15


def test_a_slip_that_grows_is_followed(sides):
    found = slips_of(sides[0], slipped(slipped(sides[1], 200, 600, 1), 400, 600, 2))
    assert [slip.offset for slip in found] == [1, 3]


def test_lengths_alone_make_no_slip(sides):
    source, target = Texts.of(sides[0]), Texts.of(sides[1])
    assert find_slips(source, target) == []
    assert find_slips(source, target._replace(lengths=[9, *target.lengths[:-1]])) == []
    assert slips_of([["a"]] * 100, [[]] * 100) == []


def test_prepare_stops_or_drops_the_stretch(sides, write, tmp_path):
    files = [
        write(name, "".join(" ".join(words) + "\n" for words in side))
        for name, side in (("a.en", sides[0]), ("a.hi", slipped(sides[1], 300, 600, 1)))
    ]
    with pytest.raises(InputError, match=r"about sentence (29|30)\d .* 1 line\(s\) later"):
        prepare(files, tmp_path / "o")
    assert 290 < prepare(files, tmp_path / "o", skip_bad=True).dropped["slipped"] < 310


@pytest.mark.parametrize("corpus, target", [("en-ja", "ja"), ("en-hi", "hi")])
def test_real_corpora_trigger_it_only_when_slipped(data, corpus, target):
    source, target = (read_text(data / corpus / f"train.{side}.xz") for side in ("en", target))
    assert slips_of(source, target) == []
    (slip,) = slips_of(source, slipped(target, 9000, 9300, -1))
    assert abs(slip.start - 9000) < 20


def test_training_stops_or_sets_the_stretch_aside(demo, sides):
    target = slipped(sides[1], 300, 600, 1)
    with pytest.raises(InputError, match=r"slipped: from about sentence (29|30)\d .*--skip-bad"):
        train(demo / "train.ptb", target)
    summary = train(demo / "train.ptb", target, skip_bad=True).summary["training"]
    assert 290 < summary["set_aside"]["slipped"] == 600 - summary["pairs"] < 310


def test_a_dev_set_is_checked_too(demo, sides):
    pair = demo / "train.ptb", [slipped(sides[1], 300, 600, 1)]
    with pytest.raises(InputError, match="slipped"):
        read_dev(*pair, False, Intake())
    assert 290 < len(read_dev(*pair, True, Intake()).sentences) < 310
