"""Servers on loopback, and a plain client, for the tests."""

import http.client
import json
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest


@contextmanager
def served(service, languages=None, key=None):
    """The address of a server in this process."""
    pytest.importorskip("waitress")
    from waitress import wasyncore

    from tree2str.server.app import create_app, http_server, listen
    from tree2str.server.libretranslate import Languages

    with listen("127.0.0.1", 0) as listener:
        app = create_app(service, Languages.of(service.model, languages), key)
        server = http_server(app, listener)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.task_dispatcher.shutdown()
            server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
            thread.join(10)


def send(url, path, body=None, **headers):
    """The status, the JSON or text, and the headers. A body that is not bytes goes as JSON."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    if body is not None:
        headers.setdefault("Content-Type", "application/json")
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(text) if is_json else text, response.headers
