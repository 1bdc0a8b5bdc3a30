"""LibreTranslate's API, so that its clients work unchanged."""

from functools import lru_cache
from typing import Any, NamedTuple

from flask import Blueprint, abort

from tree2str.api.model import Model
from tree2str.api.service import Service
from tree2str.runtime.errors import InputError
from tree2str.server.guards import (
    MAX_ALTERNATIVES,
    MAX_CHARACTERS,
    check_texts,
    fields,
    text_field,
)
from tree2str.text.languages import NONE, language_code

#: The code of a language that the model does not record. Any code is accepted for it.
UNKNOWN = "und"
_LONGEST_CODE = 40


class Languages(NamedTuple):
    source: str
    target: str

    @classmethod
    def of(cls, model: Model, given: list[str] | None) -> "Languages":
        """Those that the user names, or else those of the model's parser and tokenisers."""
        if given is None:
            codes = model.intake.source_code(), model.intake.language
            return cls(*(code if code and code != NONE else UNKNOWN for code in codes))
        if len(given) != 2 or NONE in map(_shortest, given) or not all(map(_shortest, given)):
            raise InputError("--languages takes the source's code and the target's, such as en,hi")
        return cls(*given)


@lru_cache(maxsize=64)
def _shortest(code: str) -> str:
    try:
        return language_code(code)
    except InputError:
        return ""


def routes(service: Service, languages: Languages, *, has_key: bool) -> Blueprint:
    api = Blueprint("libretranslate", __name__)
    # Nothing is detected: the model has one source language.
    assumed = {"language": languages.source, "confidence": 0.0}

    def check_languages() -> None:
        for side, own in languages._asdict().items():
            asked = text_field(side, _LONGEST_CODE)
            if own == UNKNOWN or (side, asked) == ("source", "auto"):
                continue
            if _shortest(asked) != _shortest(own):
                abort(400, f"{asked} is not supported: this model's {side} is {own}")

    @api.post("/translate")
    def translate() -> dict[str, Any]:
        given = fields()
        is_list = isinstance(given.get("q"), list) and bool(given["q"])
        texts = given["q"] if is_list else [text_field("q")]
        check_texts("q", texts)
        check_languages()
        _check_format(given.get("format") or "text", service.model)
        alternatives = _alternatives(given.get("alternatives") or 0)

        lists = service.translate(texts, 1 + alternatives)
        columns: dict[str, list[Any]] = {"translatedText": [best for best, *_ in lists]}
        if alternatives:
            columns["alternatives"] = [others for _, *others in lists]
        if given["source"] == "auto":
            columns["detectedLanguage"] = [assumed] * len(lists)
        return {name: values if is_list else values[0] for name, values in columns.items()}

    @api.get("/languages")
    def list_languages() -> list[dict[str, Any]]:
        targets = {languages.source: [languages.target]}
        targets.setdefault(languages.target, [])
        return [{"code": code, "name": code, "targets": own} for code, own in targets.items()]

    @api.post("/detect")
    def detect() -> list[dict[str, Any]]:
        if not fields().get("q"):
            abort(400, "Invalid request: missing q parameter")
        return [assumed]

    @api.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @api.get("/frontend/settings")
    def settings() -> dict[str, Any]:
        return {
            "charLimit": MAX_CHARACTERS,
            "frontendTimeout": 500,
            "apiKeys": has_key,
            "keyRequired": has_key,
            "suggestions": False,
            "filesTranslation": False,
            "supportedFilesFormat": [],
            "language": {
                side: {"code": code, "name": code} for side, code in languages._asdict().items()
            },
        }

    return api


def _check_format(name: object, model: Model) -> None:
    if name not in ("text", "html"):
        abort(400, "that format is not supported; choose text or html")
    if name == "html" and not model.intake.takes_running_text:
        abort(
            400,
            "html format is not supported by this model, which takes trees or tokenised text. "
            "Train one with --parser or --tokenize-source",
        )


def _alternatives(given: Any) -> int:
    try:
        count = max(int(given), 0)
    except (TypeError, ValueError, OverflowError):
        abort(400, "Invalid request: alternatives parameter is not a number")
    if count > MAX_ALTERNATIVES:
        abort(400, f"Invalid request: alternatives parameter must be <= {MAX_ALTERNATIVES}")
    return count
