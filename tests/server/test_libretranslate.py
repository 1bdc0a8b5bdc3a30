from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError

import pytest

import tree2str
from tests.serving import send, served
from tree2str.api.service import Service

SEES, LIKES = "The dog sees the red cat.", "Anna likes the king."
SEEN, LIKED = "Hundo katon ruga vidas.", "Anna regon amas."


@pytest.fixture(scope="module")
def url(raw_folder):
    with served(Service(tree2str.load(raw_folder)), ["en", "eo"]) as url:
        yield url


def translate(url, q, **fields):
    return send(url, "/translate", {"q": q, "source": "en", "target": "eo", **fields})[:2]


def test_its_own_client(url, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = pytest.importorskip("libretranslatepy").LibreTranslateAPI(url)
    assert client.translate(SEES, "en", "eo") == client.translate(SEES, "auto", "EO") == SEEN
    assert client.translate(f"{SEES} {LIKES}\r\n\r\n{LIKES}", "en-GB", "epo") == (
        f"{SEEN} {LIKED}\n\n{LIKED}"
    )
    assert {row["code"]: row["targets"] for row in client.languages()} == {"en": ["eo"], "eo": []}
    assert client.detect(SEES)[0]["language"] == "en"
    with pytest.raises(HTTPError, match="400"):
        client.translate(SEES, "en", "es")


def test_lists_html_and_alternatives(url):
    assert translate(url, [SEES, "", LIKES]) == (200, {"translatedText": [SEEN, "", LIKED]})
    _, answer = translate(url, "<p>The dog sees the <b>king</b>.</p>", format="html")
    assert answer == {"translatedText": "<p>Hundo <b>regon</b> vidas.</p>"}
    _, one = translate(url, SEES, alternatives=2, source="auto")
    assert len({one["translatedText"], *one["alternatives"]}) == 3
    _, listed = translate(url, [SEES], alternatives="2", source="auto")
    assert listed == {name: [value] for name, value in one.items()}
    assert one["detectedLanguage"]["language"] == "en"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"q": ""}, "missing q"),
        ({"q": []}, "missing q"),
        ({"q": [3]}, "must be text"),
        ({"q": {"a": 1}}, "must be text"),
        ({"q": "\ud800"}, "surrogate"),
        ({"q": ["a"] * 501}, "the limit is 500"),
        ({"q": ["a " * 20_000] * 2}, "the limit is 50000"),
        ({"source": None}, "missing source"),
        ({"source": "eo", "target": "en"}, "eo is not supported"),
        ({"target": "auto"}, "auto is not supported"),
        ({"format": ["pdf"]}, "format is not supported"),
        ({"alternatives": "some"}, "not a number"),
        ({"alternatives": 11}, "<= 10"),
    ],
)
def test_a_bad_request_is_told_why(url, fields, cause):
    status, answer = translate(url, **{"q": SEES, **fields})
    assert status == 400 and cause in answer["error"]


def test_clients_at_once_get_their_own_answers(url):
    asked = [SEES, [LIKES, SEES], LIKES, " ".join([LIKES] * 40)] * 8
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda q: translate(url, q)[1]["translatedText"], asked))
    assert answers == [SEEN, [LIKED, SEEN], LIKED, " ".join([LIKED] * 40)] * 8


def test_every_system_takes_trees(model, demo):
    tree = (demo / "test.ptb").read_text("utf-8").splitlines()[0]
    expected = model.detokenize(model.translate(tree))
    with served(Service(model)) as url:
        assert translate(url, tree.replace(" (VP", "\n  (VP"))[1] == {"translatedText": expected}
        assert translate(url, ["", " \n", tree])[1]["translatedText"][::2] == ["", expected]
        assert translate(url, "(S (NP (DT the)")[0] == 400
        assert "not supported by this model" in translate(url, tree, format="html")[1]["error"]
        status, answer = translate(url, "he sings .\nhe sleeps .")
        if model.intake.needs_trees:
            assert status == 400 and "tree2str parse" in answer["error"]
        else:
            assert answer["translatedText"].split("\n") == ["वह गाता है।", "वह सोता है।"]
