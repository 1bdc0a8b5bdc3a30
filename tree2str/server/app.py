"""The application, and the server that runs it."""

import logging
import os
import socket
import sys
from functools import partial
from typing import Any
from urllib.parse import urlencode

from flask import Flask
from waitress.server import create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from tree2str.api.model import Model
from tree2str.api.service import LONG_ADMITTED, Busy, Service
from tree2str.formats.lines import FilePath
from tree2str.formats.output import output
from tree2str.runtime.errors import InputError, Tree2StrError, require_range
from tree2str.runtime.heap import share_one_heap
from tree2str.runtime.workers import worker_count
from tree2str.server import libretranslate, workbench
from tree2str.server.guards import MAX_BYTES, check_request, key_for, with_safe_headers
from tree2str.server.libretranslate import UNKNOWN, Languages
from tree2str.server.memory import collect_often, keep_trimming

log = logging.getLogger(__name__)

KEY_VARIABLE = "TREE2STR_API_KEY"
#: Long requests can hold only half of the threads.
THREADS = 2 * LONG_ADMITTED
CONNECTIONS = 500
#: The most processes by default. Each costs memory, and one reads all the requests.
USUAL_JOBS = 4
IDLE_SECONDS = 30
#: Waitress refuses a body of this size unread. A smaller one over the limit is refused in JSON.
UNREAD_BYTES = 2 * MAX_BYTES
#: A short request waits this long at most, each time that a long one holds Python's lock.
SWITCH_SECONDS = 0.0005
#: A browser cannot open these, so the printed address is that of loopback.
_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def create_app(service: Service, languages: Languages, key: str | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BYTES
    app.json.ensure_ascii = False  # type: ignore[attr-defined]
    app.before_request(partial(check_request, key))
    app.after_request(with_safe_headers)
    app.register_error_handler(Exception, _refusal)
    app.register_blueprint(libretranslate.routes(service, languages, has_key=bool(key)))
    app.register_blueprint(workbench.routes(service))
    return app


def _refusal(error: Exception) -> tuple[dict[str, Any], int]:
    """Every failure is an object with an "error", as in LibreTranslate."""
    if isinstance(error, RequestEntityTooLarge):
        return {"error": f"a request may have at most {MAX_BYTES} bytes"}, 413
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, Busy):
        return {"error": str(error)}, 429
    if isinstance(error, InputError):
        return {"error": str(error)}, 400
    if isinstance(error, Tree2StrError | OSError):
        log.error("%s", error)
        return {"error": str(error)}, 500
    log.error("a request failed", exc_info=error)
    return {"error": "the server failed; its log says why"}, 500


def http_server(app: Flask, listener: socket.socket) -> Any:
    """Waitress reads a whole request before it takes a thread, so a slow client holds none."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    return create_server(
        app,
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        max_request_body_size=UNREAD_BYTES,
        inbuf_overflow=sys.maxsize,  # Past these two, it would write users' text to a file.
        outbuf_overflow=sys.maxsize,
        ident="tree2str",
    )


def listen(host: str, port: int) -> socket.socket:
    require_range("port", port, 0, 65535)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {error}. Choose another --host or --port"
        ) from None


def serve(
    model: Model,
    host: str = "127.0.0.1",
    port: int = 5000,
    corrections: FilePath | None = None,
    languages: list[str] | None = None,
    jobs: int | None = None,
) -> None:
    """Print the address once it is ready, and answer until the process is stopped."""
    share_one_heap()
    pair = Languages.of(model, languages)
    jobs = min(worker_count(None), USUAL_JOBS) if jobs is None else worker_count(jobs)
    with listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        given = os.environ.get(KEY_VARIABLE)
        key = key_for(address, given)
        service = Service(model, corrections)
        app = create_app(service, pair, key)
        if UNKNOWN in pair:
            log.warning(
                "this model does not record both its languages, so a request for any language "
                "gets its translation. Name them, as in --languages en,hi"
            )
        collect_often()
        service.spread(jobs, partial(_start_twin, service, listener))
        service.meet_common_words()  # After a fork, the first write to each page copies it.
        _rehearse(app, pair, key)
        keep_trimming()
        server = http_server(app, listener)
        sys.setswitchinterval(SWITCH_SECONDS)
        shown = _EVERY_ADDRESS.get(address, address)
        url = f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
        if key and not given:
            log.warning("other hosts can reach this server, so it has made a key: see api_key")
            url += "?" + urlencode({"api_key": key})
        with output(None) as write:
            write([url])
        log.info("Serving. Press Ctrl-C to stop.")
        server.run()


def _start_twin(service: Service, listener: socket.socket) -> None:
    """It leaves the port and the progress of corrections to the first process."""
    listener.close()
    logging.disable(logging.INFO)
    service.meet_common_words()
    keep_trimming()


def _rehearse(app: Flask, languages: Languages, key: str | None) -> None:
    """Flask and langcodes prepare themselves on first use, which should be no user's."""
    given = {"q": " ", "api_key": key or "", **languages._asdict()}
    app.test_client().post("/translate", data=given)
