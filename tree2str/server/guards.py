"""Who may use the server, and how much they may ask of it."""

import hmac
import ipaddress
import secrets
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from flask import Response, abort, g, request

#: Bytes in a request's body. It is under the size at which Werkzeug spools to a temporary file.
MAX_BYTES = 500_000
#: Characters in all of a request's texts, and its texts.
MAX_CHARACTERS = 50_000
MAX_TEXTS = 500
MAX_ALTERNATIVES = 10
#: Characters in a sentence or a tree of the workbench, and in a search.
MAX_DRAWN = 20_000
MAX_QUERY = 200

#: LibreTranslate's clients ask for these without their key. They tell nothing that was learned.
_KEYLESS = ("/languages", "/health", "/frontend/settings")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@lru_cache(maxsize=8)
def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def key_for(address: str, given: str | None) -> str | None:
    """The key of a server at this address. One that other hosts can reach always has a key."""
    if given:
        return given
    return None if is_loopback(address) else secrets.token_urlsafe(24)


def check_request(key: str | None) -> None:
    """Refuse another site's page, and a caller who lacks the key."""
    host = request.headers.get("Host", "")
    name = host if host.endswith("]") else host.rsplit(":", 1)[0]
    if not key and not is_loopback(name):  # Any site can make its own name lead to loopback.
        abort(403, "without a key, this server answers only as localhost or a loopback address")
    origin = request.headers.get("Origin")
    is_foreign = origin is not None and origin.partition("://")[2].lower() != host.lower()
    is_foreign |= request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    follows_link = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    if is_foreign and not (follows_link and request.method == "GET"):
        abort(403, "a page from another site may not use this server")
    if key and request.path not in _KEYLESS:
        given = str(fields().get("api_key", "")).encode(errors="replace")
        if not hmac.compare_digest(given, key.encode()):
            abort(403, "Invalid API key" if given else "this server needs its key, as api_key")


def with_safe_headers(response: Response) -> Response:
    response.headers.extend(_HEADERS)
    return response


def fields() -> Mapping[str, Any]:
    """The request's JSON object, or else its form and its query."""
    if (found := g.get("fields")) is None:
        found = g.fields = _read_fields()
    return found


def _read_fields() -> Mapping[str, Any]:
    if not request.is_json:
        return request.values
    try:
        given = request.get_json(silent=True)
    except RecursionError:
        given = None
    if not isinstance(given, dict):
        abort(400, "Invalid JSON format: expected an object in UTF-8")
    return given


def text_field(name: str, limit: int = MAX_CHARACTERS) -> str:
    if not (value := optional_field(name, limit)):
        abort(400, f"Invalid request: missing {name} parameter")
    return value


def optional_field(name: str, limit: int) -> str:
    value = fields().get(name) or ""
    check_texts(name, [value], limit)
    return value


def check_texts(name: str, texts: list[Any], limit: int = MAX_CHARACTERS) -> None:
    if len(texts) > MAX_TEXTS:
        abort(400, f"Invalid request: {name} has {len(texts)} texts; the limit is {MAX_TEXTS}")
    if not all(isinstance(text, str) for text in texts):
        abort(400, f"Invalid request: {name} must be text")
    if (size := sum(map(len, texts))) > limit:
        abort(400, f"Invalid request: {name} has {size} characters; the limit is {limit}")
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        abort(400, f"Invalid request: {name} holds half of a surrogate pair")
