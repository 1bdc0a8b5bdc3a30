"""The workbench's page, and the requests that it makes."""

from typing import Any

from flask import Blueprint

from tree2str.api.service import Service
from tree2str.report.excerpts import profile_excerpt, searched_excerpt
from tree2str.report.page import profile_figure
from tree2str.report.sentences import RUNNERS_UP, sentence_html
from tree2str.report.workbench import as_edited, explanation_html, workbench_page
from tree2str.server.guards import MAX_DRAWN, MAX_QUERY, optional_field, text_field


def routes(service: Service) -> Blueprint:
    bench = Blueprint("workbench", __name__)

    @bench.get("/")
    def page() -> str:
        return workbench_page(service.model)

    @bench.post("/workbench/translate")
    def translate() -> dict[str, str]:
        source = text_field("source", MAX_DRAWN)
        with service.long_turn():
            found, model = service.nbest(source, 1 + RUNNERS_UP), service.model
            text = as_edited(model, found[0])
            html = sentence_html(found, model.weights, text=text, opened=True)
        return {"text": text, "html": html}

    @bench.post("/workbench/explain")
    def explain() -> dict[str, str]:
        pair = text_field("source", MAX_DRAWN), text_field("target", MAX_DRAWN)
        with service.long_turn():
            return {"html": explanation_html(service.explain(*pair))}

    @bench.post("/workbench/correct")
    def correct() -> dict[str, bool]:
        pair = text_field("source", MAX_DRAWN), text_field("target", MAX_DRAWN)
        with service.long_turn():
            service.correct(*pair)
        return {"kept": service.corrections is not None}

    @bench.post("/workbench/table")
    def table() -> dict[str, Any]:
        name, query = text_field("name", MAX_QUERY), optional_field("query", MAX_QUERY)
        with service.long_turn():
            return searched_excerpt(service.model, name, query).data()

    @bench.post("/workbench/profile")
    def profile() -> dict[str, Any]:
        query, by = optional_field("query", MAX_QUERY), optional_field("by", MAX_QUERY)
        with service.long_turn():
            found = profile_excerpt(service.model, query, by or None)
            return found.data() | {"figure": profile_figure(found.table)}

    return bench
