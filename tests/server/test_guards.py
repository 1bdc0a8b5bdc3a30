import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

import tree2str
from tests.serving import send, served
from tree2str.api import service as services
from tree2str.api.service import Service

guards = pytest.importorskip("tree2str.server.guards")

ASKED = {"q": "Anna likes the king.", "source": "en", "target": "eo"}
PAIR = {"source": ASKED["q"], "target": "Malbona."}


@pytest.fixture(scope="module")
def service(raw_folder):
    return Service(tree2str.load(raw_folder))


@pytest.fixture(scope="module")
def url(service):
    with served(service) as url:
        yield url


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://site.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
        {"Host": "site.example", "Origin": "http://site.example"},
        {"Host": "127.0.0.1.site.example:5000"},
    ],
)
def test_another_site_can_neither_read_nor_change(url, headers):
    for path, body in (("/", None), ("/translate", ASKED), ("/workbench/correct", PAIR)):
        status, _, given = send(url, path, body, **headers)
        assert status == 403 and "Access-Control-Allow-Origin" not in given
    assert send(url, "/translate", ASKED)[1] == {"translatedText": "Anna regon amas."}


def test_its_own_page_and_names_are_let_in(url):
    assert send(url, "/translate", ASKED, Origin=url[:-1], Sec_Fetch_Site="same-origin")[0] == 200
    for host in ("localhost:5000", "LOCALHOST", "[::1]:5000", "[::1]"):
        assert send(url, "/health", Host=host)[0] == 200
    status, _, headers = send(url, "/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")
    assert status == 200 and "frame-ancestors 'none'" in headers["Content-Security-Policy"]


def test_only_loopback_goes_without_a_key():
    assert guards.key_for("127.0.0.1", None) is guards.key_for("::1", "") is None
    made = {guards.key_for(address, "") for address in ("0.0.0.0", "::", "192.0.2.1")}
    assert len(made) == 3 and all(len(key) >= 32 for key in made)
    assert guards.key_for("127.0.0.1", "mine") == "mine"


def test_a_key_guards_all_that_the_model_learned(service):
    with served(service, key="sesame") as url:
        for wrong in ({}, {"api_key": "sesam"}, {"api_key": ["é"]}):
            for path in ("/translate", "/workbench/table", "/workbench/correct"):
                assert send(url, path, ASKED | wrong)[0] == 403
        assert send(url, "/translate", ASKED | {"api_key": "sesame"}, Host="mt.example")[0] == 200
        statuses = [send(url, path)[0] for path in ("/", "/?api_key=sesame", "/languages")]
        assert statuses == [403, 200, 200]


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff", b"[" * 100_000])
def test_what_is_not_a_json_object_is_refused(url, body):
    status, answer, _ = send(url, "/translate", body)
    assert status == 400 and "JSON" in answer["error"]


def test_a_large_body_is_refused(url):
    status, answer, _ = send(url, "/translate", b" " * (guards.MAX_BYTES + 1))
    assert status == 413 and "at most 500000 bytes" in answer["error"]
    assert send(url, "/translate", b"", Content_Length=str(10**9))[0] == 413  # It is not awaited.


def test_an_unfinished_request_stalls_no_other(url):
    with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as slow:
        slow.sendall(b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert send(url, "/translate", ASKED)[0] == 200


def test_long_requests_stall_no_short_one_and_too_many_are_refused(raw_folder, monkeypatch):
    monkeypatch.setattr(services, "LONG_ADMITTED", 1)
    model, started, go_on = tree2str.load(raw_folder), threading.Event(), threading.Event()

    def held(translation):
        if "zebra" in translation.source.words:
            started.set()
            go_on.wait(60)
        return 0.0

    model.add_feature(held)
    service, long = Service(model), ASKED | {"q": ["Anna sees the zebra." + " " * 1000]}
    with served(service) as url, ThreadPoolExecutor(1) as pool:
        first = pool.submit(send, url, "/translate", long)
        assert started.wait(60)
        statuses = [send(url, "/translate", asked)[0] for asked in (ASKED, long)]
        go_on.set()
        assert [*statuses, first.result()[0]] == [200, 429, 200]
