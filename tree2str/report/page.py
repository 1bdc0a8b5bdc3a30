"""The HTML report: one file that needs no network."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from typing import Any

from tree2str.analysis.examples import key_of
from tree2str.api.model import Model
from tree2str.corpus.bitext import TextSource
from tree2str.decoding.translation import Translation
from tree2str.display.drawing import draw_curve
from tree2str.display.markup import escape
from tree2str.display.table import Table, as_text, html_table
from tree2str.formats.lines import FilePath
from tree2str.formats.output import output
from tree2str.formats.overwriting import check_outputs
from tree2str.formats.trees import TreeSource
from tree2str.report.summary import summary_rows
from tree2str.report.translations import described
from tree2str.runtime.errors import InputError

MAX_SENTENCES = 500
RUNNERS_UP = 4
#: A table shows its most frequent rows, down to an expected count of LEAST_COUNT.
MAX_ROWS = 20_000
LEAST_COUNT = 0.5

_STAGES = {
    "parsed": "1. Parsed",
    "reordered": "2. Reordered",
    "inserted": "3. With insertions",
    "translated": "4. Translated",
    "alignment": "Alignment",
}


def write_report(
    model: Model,
    path: FilePath,
    source: TreeSource = (),
    examples: tuple[TreeSource, TextSource] | None = None,
    jobs: int | None = None,
) -> list[str]:
    """Write the page, quoting no pairs but `examples`. Returns a message for each bad sentence."""
    check_outputs([path], inputs=[source, *(examples or ())])
    lists = []
    for found in model.decode(source, nbest=1 + RUNNERS_UP, jobs=jobs):
        lists.append(found)
        if len(lists) > MAX_SENTENCES:
            raise InputError(f"a report draws at most {MAX_SENTENCES} sentences; give it fewer")
    shown = model.examples(*examples, jobs=jobs) if examples else {}
    tables = {
        name: model.table(name, top=MAX_ROWS, min_count=LEAST_COUNT, sentences=False)
        for name in model.tables
    }
    data: dict[str, Any] = {name: _table_data(table) for name, table in tables.items()}
    if "reorder" in tables:
        data["reorder"]["examples"] = [shown.get(key_of(row), []) for row in tables["reorder"]]
    title = f"What this {model.system} model learned"
    sections = {
        **({"sentences": "".join(_sentences(model, lists))} if lists else {}),
        **{name: _table_section(name, about) for name, about in model.tables.items()},
        "training": "".join(_training(model.summary)),
    }
    style, script = (
        resources.files(__package__).joinpath(name).read_text("utf-8")
        for name in ("page.css", "page.js")
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    encoded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style><header><h1>{title}</h1><nav>",
        *(f'<a href="#{name}">{name.title()}</a>' for name in sections),
        "</nav></header><main>",
        *(
            f'<section id="{n}"><h2>{n.title()}</h2>{body}</section>'
            for n, body in sections.items()
        ),
        f'</main><script type="application/json" id="data">{encoded}</script>',
        f"<script>{script}</script></html>",
    ]
    with output(path) as write:
        write(page)
    return [found[0].problem for found in lists if found[0].problem]


def _table_data(table: Table) -> dict[str, Any]:
    columns = [column for column in table.columns if column != "order"]
    rows = [
        [round(row[c], 4) if isinstance(row[c], float) else as_text(row[c]) for c in columns]
        for row in table
    ]
    return {"columns": columns, "rows": rows}


def _table_section(name: str, about: str) -> str:
    return (
        f"<p>{escape(about)} Counts are expected counts in the training data.</p>"
        f'<input type="search" placeholder="Search words or labels" aria-label="Search {name}"> '
        '<span class="status" role="status"></span><table class="live"></table>'
        '<button class="more">Show more</button>'
    )


def _training(summary: dict[str, Any]) -> Iterator[str]:
    curves = [
        ("Perplexity of the channel model, by EM iteration", summary["training"]["perplexities"], 1)
    ]
    if tuning := summary.get("tuning"):
        curves.append((f"Dev {tuning['metric']}, by tuning round", tuning["scores"], 0))
    for name, perplexities in summary["training"].get("neural", {}).items():
        curves.append((f"Dev perplexity of {name}, by epoch", perplexities, 1))
    yield _figures((title, draw_curve(own, first).svg) for title, own, first in curves if own)
    yield html_table(("setting", "value"), summary_rows(summary))


def _figures(figures: Iterable[tuple[str, str]]) -> str:
    parts = (
        f"<figure><figcaption>{escape(title)}</figcaption>{svg}</figure>" for title, svg in figures
    )
    return f'<div class="figures">{"".join(parts)}</div>'


def _sentences(model: Model, lists: Sequence[list[Translation]]) -> Iterator[str]:
    yield (
        "<p>Under each node is the probability of its step: <b>r</b> of the order, <b>n</b> of "
        "inserting there or not, <b>w</b> of the inserted word, <b>t</b> of a word's translation, "
        "and <b>p</b> of a rule.</p>"
    )
    for number, found in enumerate(lists):
        best = found[0]
        source = best.problem or " ".join(best.source.words) or "(empty)"
        yield "<details open><summary>" if number == 0 else "<details><summary>"
        yield f'<span class="source">{escape(source)}</span>'
        yield f'<span class="target" dir="auto">{escape(best.text)}</span>'
        if best.source:
            notes = [f"confidence {best.confidence:.2f}", *map(described, best.warnings)]
            style = "review warned" if best.warnings else "review"
            yield f'<span class="{style}">{escape("; ".join(notes))}</span>'
        yield "</summary>"
        if best.source:
            yield _figures((title, best.drawing(stage).svg) for stage, title in _STAGES.items())
            yield f'<div class="candidates">{_candidates(model, found)}</div>'
        yield "</details>"


def _candidates(model: Model, found: list[Translation]) -> str:
    names = [name for name in model.weights if any(entry.features[name] for entry in found)]
    rows = [
        [entry.text, f"{entry.score:.2f}", *(f"{entry.features[name]:.2f}" for name in names)]
        for entry in found
    ]
    rows.append(["(weight)", "", *(f"{model.weights[name]:.2f}" for name in names)])
    return html_table(("translation", "score", *names), rows, "The best and its runners-up")
