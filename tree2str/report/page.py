"""The HTML report: one file that needs no network."""

import base64
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import resources
from itertools import groupby
from operator import itemgetter
from typing import Any

from tree2str.analysis.inspection import WITH_EXAMPLES, Inspected, Inspection
from tree2str.api.model import Model
from tree2str.corpus.bitext import TextSource
from tree2str.decoding.translation import Translation
from tree2str.display.drawing import draw_curve
from tree2str.display.markup import escape
from tree2str.display.plot import draw_profile
from tree2str.display.table import Table, as_text, html_table, told_apart
from tree2str.formats.lines import FilePath
from tree2str.formats.output import output
from tree2str.formats.overwriting import check_outputs
from tree2str.formats.trees import TreeSource
from tree2str.report.cells import MAIN_TRANSLATIONS, marks_note
from tree2str.report.summary import summary_rows
from tree2str.report.translations import described
from tree2str.runtime.errors import InputError
from tree2str.systems import registry
from tree2str.systems.listing import Query

MAX_SENTENCES = 500
RUNNERS_UP = 4
#: A table shows its most frequent rows, down to an expected count of LEAST_COUNT.
MAX_ROWS = 20_000
LEAST_COUNT = 0.5
PLOTTED_ROWS = 12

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
    tables = _tables(model, examples, jobs)
    data = {name: _table_data(table) for name, table in tables.items()}
    title = f"What this {model.system} model learned"
    sections = {
        **({"sentences": "".join(_sentences(model, lists))} if lists else {}),
        **{name: _table_section(tables[name], about) for name, about in model.tables.items()},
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


def _tables(
    model: Model, examples: tuple[TreeSource, TextSource] | None, jobs: int | None
) -> dict[str, Table]:
    pairs = cache(partial(model.linked_pairs, *examples, jobs)) if examples else None
    inspected, tables = Inspected(registry.find(model.system), model.stored), {}
    for name in model.tables:
        inspection = Inspection(
            name=name, query=Query([], sentences=False), top=MAX_ROWS, min_count=LEAST_COUNT
        )
        tables[name] = inspection.of(inspected, pairs if name in WITH_EXAMPLES else None)
    return tables


def _table_data(table: Table) -> dict[str, Any]:
    """What page.js reads."""

    def cell(value: Any) -> Any:
        return round(value, 4) if isinstance(value, int | float) else as_text(value)

    columns = [name for name in table.columns if name not in ("order", "thin", "examples")]
    data: dict[str, Any] = {
        "columns": columns,
        "rows": [[cell(row[name]) for name in columns] for row in map(told_apart, table)],
    }
    if "examples" in table.columns:
        data["examples"] = [[list(own.values()) for own in row["examples"]] for row in table]
    if any(thin := list(map(table.is_thin, table))):
        data["thin"] = list(map(int, thin))
    if table.name == "translate":
        words = groupby(table, key=itemgetter("source"))
        ranks = (rank for _, rows in words for rank, _ in enumerate(rows))
        data["minor"] = [int(rank >= MAIN_TRANSLATIONS) for rank in ranks]
    return data


def _table_section(table: Table, about: str) -> str:
    name, plot, notes = table.name, "", ["Counts are expected counts in the training data."]
    if name == "order":
        notes = ["Count is the cases that are evidence, and coverage their share.", *table.notes]
        drawing = draw_profile(replace(table, rows=table.rows[:PLOTTED_ROWS]))
        plot = f"<figure>{drawing.svg}</figure>"
    return (
        f"<p>{escape(' '.join([about, *notes, *marks_note(table)]))}</p>{plot}"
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
