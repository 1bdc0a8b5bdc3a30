import pytest

import tree2str
from tree2str import InputError, prepare

PAIRS = {"train.en": 'a, "b" c\nd\n', "train.hi": "क ख\nग\n"}
TMX = """<?xml version="1.0" encoding="{}"?><tmx><header srclang="en-GB"/><body>
<tu><tuv xml:lang="hi"><seg>क\n ख</seg></tuv>
<tuv xml:lang="en-GB">
<seg>a, <bpt i="1">&lt;b&gt;</bpt>"<hi>b</hi>"<ept i="1">&lt;/b&gt;</ept> c</seg></tuv></tu>
<tu><tuv lang="EN"><seg>alone</seg></tuv></tu>
<tu><tuv lang="EN"><seg>d</seg></tuv><tuv lang="HI"><seg>ग</seg></tuv></tu></body></tmx>"""


def written(prepared):
    return {path.name: path.read_text(encoding="utf-8") for path in prepared.files}


@pytest.mark.parametrize(
    "text",
    [
        'en,hi\n"a, ""b"" c",क ख\nd,ग\n',
        '\ufeffMy sentences,,\r\n\r\nid, EN ,hi\r\n1,"a, ""b""\r\nc","क\nख"\r\n,,\r\n2,d,ग',
        'en,hi\r"a, ""b"" c",क ख\rd,ग\r',
        'sep=;\nhi;en\nक ख;"a, ""b"" c"\nhi;en\nग;d\n',
        'en\thi\na, "b" c\tक ख\nd\tग\n',
    ],
)
def test_spreadsheets(write, tmp_path, text):
    assert written(prepare([write("a.csv", text)], tmp_path / "o", columns=["en", "hi"])) == PAIRS


def test_a_tsv_without_header_or_quoting(write, tmp_path):
    file = write("a.tsv", '"Go," he said\tx\n" open\ty\n')
    found = written(prepare([file], tmp_path / "o", columns=["1", "2"]))
    assert found == {"train.source": '"Go," he said\n" open\n', "train.target": "x\ny\n"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tmx(write, tmp_path, encoding):
    prepared = prepare([write("a.tmx", TMX.format(encoding).encode(encoding))], tmp_path / "o")
    assert written(prepared) == PAIRS and prepared.dropped == {"empty": 1}


@pytest.mark.parametrize(
    "name, text, columns, message",
    [
        ("a.csv", "en,hi,ja\na,b,c\n", None, "--columns"),
        ("a.csv", "en,ja\na,b\n", ["en", "hi"], "no row that names"),
        ("a.csv", "en,hi,hi\na,b,c\n", ["en", "hi"], "two columns"),
        ("a.csv", 'en,hi\na,b\n"c,d\ne,f\n', ["en", "hi"], "a.csv:3: the quotes"),
        ("a.tmx", "<tmx><body>", None, "well-formed"),
        ("a.tmx", TMX.format("utf-8"), ["en", "ja"], "holds en-gb, hi, en"),
    ],
    ids=range(6),
)
def test_refusals(write, tmp_path, name, text, columns, message):
    with pytest.raises(InputError, match=message):
        prepare([write(name, text)], tmp_path / "o", columns=columns)


def test_what_is_dropped_is_counted(write, tmp_path):
    file = write("a.csv", f"en,hi\na,b\n,b\na,\nwell, no,b\n{'w ' * 101},b\n")
    dropped = prepare([file], tmp_path / "o", columns=["en", "hi"]).dropped
    assert dropped == {"empty": 2, "too many cells": 1, "too long": 1}


def test_the_split_is_seeded_and_keeps_equal_sources_together(write, tmp_path):
    sources = [f"{'Ss'[n % 2]}{n // 2}{' ' * (n % 2)}." for n in range(200)]
    files = write("a.en", "\n".join(sources)), write("a.hi", "\n".join(map(str, range(200))))
    one, same, other = (
        written(prepare(files, tmp_path / name, dev=20, test=30, seed=seed))
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert one == same != other
    rows = {part: list(map(int, one[f"{part}.hi"].split())) for part in ("train", "dev", "test")}
    assert [len(part) for part in rows.values()] == [150, 20, 30]
    for part, numbers in rows.items():
        assert one[f"{part}.en"].splitlines() == [sources[n] for n in numbers]
        assert {n ^ 1 for n in numbers} == set(numbers)
    with pytest.raises(InputError, match="would change"):
        prepare(files, tmp_path / "a", dev=20, test=30, seed=2)


def test_trees_are_split_too(write, tmp_path):
    block = "# text = a\n1\ta\tlemma\tX\t_\t_\t0\troot\t_\t_\n\n"
    spread = write("a.mrg", "( (S (NN a)\n   (NN b)))\n\n(S (NN c)\n\n(S (NN d))\n")
    prepared = prepare(
        [spread, write("b.conllu", block * 3), write("hi.conllu", block * 3)], tmp_path / "o"
    )
    assert prepared.dropped == {"bad tree": 1}
    assert written(prepared) == {
        "train.mrg": "( (S (NN a) (NN b)))\n(S (NN d))\n",
        "train.conllu": block * 2,
        "train.hi": "a\na\n",
    }


def test_train_warns_when_dev_overlaps(demo, caplog):
    pairs = demo / "test.ptb", demo / "test.hi"
    tree2str.train(*pairs, dev=pairs)
    assert "50 of 50 dev sources are also in train" in caplog.text


@pytest.mark.parametrize(
    "text, columns, sources",
    [
        ('en\thi\n"Late.\tA\nWe ran.\tB\nOver."\tC\n', ["en", "hi"], '"Late.\nWe ran.\nOver."\n'),
        ("1\tGo\t9\tA\n2\tSit\t4\tB\n", [2, 4], "Go\nSit\n"),
        ("Yes, sir;A, B\nNo, no;C, D\nGo;E\n", [1, 2], "Yes, sir\nNo, no\nGo\n"),
        ("en,hi,note\nGo,A,\nWell, no,B,\nSit,C,\n", ["en", "hi"], "Go\nSit\n"),
    ],
)
def test_rows_that_could_be_misread(write, tmp_path, text, columns, sources):
    prepared = prepare([write("a", text)], tmp_path / "o", columns=columns)
    assert prepared.files[0].read_text() == sources


@pytest.mark.parametrize("text", ["Yes, sir;A, B\n", '"a\nb"\tA\n"Stop" he said\tB\nc\tC\n'])
def test_an_ambiguous_sheet_is_refused(write, tmp_path, text):
    with pytest.raises(InputError, match="cannot tell|quotes"):
        prepare([write("a", text)], tmp_path / "o", columns=[1, 2])


def test_a_parsed_target_keeps_its_contractions(write, tmp_path):
    rows = [
        "1-2\tdu" + "\t_" * 8,
        "1\tde\t_\tX\t_\t_\t0\troot\t_\t_",
        "2\tle\t_\tX\t_\t_\t1\tdet\t_\t_",
    ]
    files = write("a.ptb", "(S (IN of) (DT the))\n"), write("a.fr.conllu", "\n".join(rows))
    assert written(prepare(files, tmp_path / "o"))["train.fr"] == "du\n"


def test_a_failed_run_leaves_nothing_in_the_way(write, tmp_path):
    resource = pytest.importorskip("resource")
    files = write("a.en", "a\n"), write("a.hi", "क" * 5000 + "\n")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(InputError, match="cannot write"):
            prepare(files, tmp_path / "o")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list((tmp_path / "o").iterdir())
    assert written(prepare(files, tmp_path / "o"))["train.en"] == "a\n"


def test_an_input_is_never_overwritten(write, tmp_path):
    files = write("train.en", "a\n\n"), write("train.hi", "x\ny\n")
    with pytest.raises(InputError, match="train.en is an input"):
        prepare(files, tmp_path)
    assert files[0].read_text() == "a\n\n"
