"""Each command: call the API, and print. The result is the exit status."""

import json
import logging
import os
import runpy
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from tree2str.api import model as api
from tree2str.api import preordering, training
from tree2str.api.clauses import mark_clauses, train_clauses
from tree2str.corpus import catalogue, preparation
from tree2str.corpus.kept_parses import keeping_parses
from tree2str.corpus.parsing import parse_lines
from tree2str.decoding.reranking import fault_of
from tree2str.display.table import Table
from tree2str.formats.conll import conll_lines
from tree2str.formats.counting import about_how_many
from tree2str.formats.kinds import is_document
from tree2str.formats.links import format_links
from tree2str.formats.output import Writer
from tree2str.formats.output import output as open_output
from tree2str.formats.trees import is_live, read_trees
from tree2str.report.cells import MAIN_TRANSLATIONS
from tree2str.report.explanations import VerdictTally, explanation_json, explanation_lines
from tree2str.report.page import write_report
from tree2str.report.summary import score_lines, summary_rows
from tree2str.report.tables import columns, render, require_format
from tree2str.report.translations import WarningTally, json_line, nbest_line, trace_lines
from tree2str.runtime.cluster import open_workers
from tree2str.runtime.errors import InputError, require_choice
from tree2str.runtime.extras import require_extra
from tree2str.runtime.progress import tracked
from tree2str.runtime.resources import shipped
from tree2str.store.folder import check_destination
from tree2str.syntax.parsers import Parser, ParserSettings
from tree2str.syntax.tree import DEPENDENCY
from tree2str.systems.registry import TABLES_ALONE
from tree2str.tuning import scoring

log = logging.getLogger(__name__)

Result = TypeVar("Result")

#: A table for people, with no --top, has this many rows and leaves out those with no real count.
READABLE_ROWS = 40
READABLE_COUNT = 0.05
#: Likewise, two models are compared only on what each saw this often.
COMPARED_COUNT = 20


def demo(output: str | None) -> int:
    if output:
        check_destination(output)
    folder = shipped("corpora", "demo")
    model = training.train(folder / "train.ptb", folder / "train.hi", system=TABLES_ALONE)
    if output:
        model.save(output)
    with open_output(None) as write:
        pairs = model.summary["training"]["pairs"]
        write([f"Trained on {pairs} synthetic English-Hindi pairs. The reorder table:", ""])
        write(render(model.table("reorder", min_count=5), "table"))
        write(["", "Sentences that it has not seen:"])
        for tree in read_trees(folder / "test.ptb")[:5]:
            write(["", f"  {' '.join(tree.words)}", f"  {model.translate(tree)}"])
    return 0


def train(output: str, **options: Any) -> int:
    training.train(output=output, **options)
    log.info("Wrote %s", output)
    return 0


def inspect(
    model: str,
    table: str | None,
    query: str | None,
    format: str,
    output: str | None,
    **options: Any,
) -> int:
    loaded = api.load(model)
    if table is None and options:
        raise InputError(f"name a table: {', '.join(loaded.tables)}")
    with open_output(output) as write:
        if table is None and format == "json":
            write([json.dumps(loaded.summary, indent=1, ensure_ascii=False)])
        elif table is None:
            if format not in ("table", "tsv"):
                raise InputError(f"a summary has no {format} format; name a table")
            rows = summary_rows(loaded.summary)
            named = Table("summary", ("name", "value"), [{"name": n, "value": v} for n, v in rows])
            write(columns(rows) if format == "table" else render(named, format))
        elif table in ("lm", "preorder"):
            if query or options or format != "table":
                raise InputError(
                    f"`inspect MODEL {table}` prints a whole file, and takes no options"
                )
            write(loaded.arpa() if table == "lm" else loaded.preorder_rules())
        else:
            _list_table(loaded, table, query, format, options, write)
    return 0


def _list_table(
    model: api.Model, name: str, query: str | None, form: str, given: dict[str, Any], write: Writer
) -> None:
    if name != "order":  # A model that lacks that one says why.
        require_choice("table", name, (*model.tables, "lm", "preorder"))
    require_format(name, form, "examples" in given)
    options: dict[str, Any] = {}
    if form not in ("tsv", "json"):
        options["top"] = READABLE_ROWS
        if not query:
            options["min_count"] = COMPARED_COUNT if "against" in given else READABLE_COUNT
        if not query and name == "translate":
            options["outcomes"] = MAIN_TRANSLATIONS
    options |= given | {"against": list(map(api.load, given.get("against", [])))}
    found = model.table(name, query, **options)
    write(render(found, form))
    if query and not found:
        log.warning("no row of the %s table matches %r", name, query)
    if not found and name == "order":
        for note in found.notes:
            log.warning("%s", note)
    if "top" in options.keys() - given.keys() and len(found) >= READABLE_ROWS:
        log.info("At most %d rows are shown; --top N shows more.", READABLE_ROWS)


def decode(
    model: str,
    features: list[str],
    trace: str | None,
    detokenize: bool,
    format: str,
    output: str | None,
    **options: Any,
) -> int:
    status, loaded = 0, _load(model, features)
    if is_document(options["source"]):
        if "nbest" in options or format != "text":
            raise InputError("a PO or XLIFF file is filled in, and takes no --nbest or --format")
        return _decode_document(loaded, trace, output, options)
    spell = loaded.detokenize if detokenize else str
    lists, tally = loaded.decode(**options), WarningTally()
    with _outputs(output, trace) as (write, write_trace):
        for number, translations in enumerate(_tracked(lists, "Translating", options["source"])):
            best = translations[0]
            status |= _complain(best.problem)
            tally.add(best)
            if format == "json":
                write([json_line(translations, spell, listed="nbest" in options)])
            elif "nbest" in options:
                write(nbest_line(number, spell(entry), entry) for entry in translations)
            else:
                write([spell(best)])
            if write_trace:
                write_trace(trace_lines(number, best))
    if format == "text":
        log.info("%s", tally)
    return status


def explain(
    model: str, features: list[str], format: str, output: str | None, **options: Any
) -> int:
    status, tally = 0, VerdictTally()
    explanations = _load(model, features).explain_all(**options)
    with open_output(output) as write:
        for number, explanation in enumerate(
            _tracked(explanations, "Explaining", options["source"])
        ):
            status |= _complain(explanation.problem)
            tally.add(explanation)
            if format == "json":
                write([explanation_json(explanation)])
            else:
                write(explanation_lines(number, explanation))
        if format == "json":
            log.info("%s", "\n".join(tally.lines()))
        else:
            write(tally.lines())
    return status


def _decode_document(
    model: api.Model, trace: str | None, output: str | None, options: dict[str, Any]
) -> int:
    status, filled, tally = 0, 0, WarningTally()
    with open_output(trace) if trace else nullcontext() as explain:
        for number, best in enumerate(model.translate_document(output=output or "-", **options)):
            status |= _complain(best.problem)
            filled += not best.problem
            tally.add(best)
            if explain:
                explain(trace_lines(number, best))
    log.info("Filled in %d empty target(s), and marked them for review", filled)
    log.info("%s", str(tally).replace("--format json", "--trace FILE"))
    return status


def align(model: str, output: str | None, **options: Any) -> int:
    status = 0
    with open_output(output) as write:
        aligned = api.load(model).align_all(**options)
        for links, problem in _tracked(aligned, "Linking", options["source"]):
            status |= _complain(problem)
            write([format_links(links)])
    return status


def tune(
    model: str,
    source: str,
    references: list[str],
    features: list[str],
    output: str | None,
    **options: Any,
) -> int:
    loaded = _load(model, features)
    check_destination(output or model)
    best = loaded.tune(source, *references, **options)
    loaded.save(output or model)
    log.info("Kept the weights that scored %.2f in %s", best, output or model)
    return 0


def score(format: str, output: str | None, **options: Any) -> int:
    scores = scoring.score(**options)
    with open_output(output) as write:
        if format == "json":
            rows = [{k: v for k, v in row._asdict().items() if v is not None} for row in scores]
            write([json.dumps(rows, indent=1)])
        else:
            write(score_lines(scores))
    return 0


def corpus(action: str, name: str | None, output: str | None) -> int:
    with open_output(None) as write:
        if action == "list":
            fields = ("languages", "pairs", "form", "licence", "credit")
            entries = catalogue.catalogue()["corpora"].items()
            rows = [[key, *(str(entry[field]) for field in fields)] for key, entry in entries]
            write(columns([["name", *fields], *rows]))
        elif name is None:
            raise InputError("name a corpus; `tree2str corpus list` shows them")
        else:
            write(map(str, catalogue.download(name, output or name)))
    return 0


def prepare(**options: Any) -> int:
    prepared = preparation.prepare(**options)
    log.info("Kept %s", ", ".join(f"{size} for {part}" for part, size in prepared.sizes.items()))
    for reason, count in prepared.dropped.items():
        log.warning("dropped %d pair(s): %s", count, reason)
    with open_output(None) as write:
        write(map(str, prepared.files))
    return 0


def parse(
    source: str,
    parser: str,
    model: str | None,
    output: str | None,
    tokenized: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
) -> int:
    status = 0
    with (
        open_workers(jobs, cluster) as workers,
        keeping_parses(_beside(output, ".parsing")) as kept,
        open_output(output) as write,
    ):
        loaded = Parser(ParserSettings.of(parser, model, tokenized))
        for sentence in parse_lines(source, loaded, workers, kept):
            status |= _complain(sentence.problem and sentence.message)
            write(conll_lines(sentence.tree) if loaded.kind == DEPENDENCY else [str(sentence.tree)])
    return status


def report(model: str, features: list[str], **options: Any) -> int:
    return max(map(_complain, write_report(_load(model, features), **options)), default=0)


def serve(model: str, features: list[str], **options: Any) -> int:
    for module in ("flask", "waitress"):
        require_extra(module, "serve")
    from tree2str.server import app

    app.serve(_load(model, features), **options)
    return 0


def edit(model: str, table: str, file: str, output: str) -> int:
    check_destination(output)
    api.load(model).edit(table, file).save(output)
    log.info("Wrote %s", output)
    return 0


def update(model: str, output: str, **options: Any) -> int:
    check_destination(output)
    api.load(model).update(**options).save(output)
    log.info("Wrote %s", output)
    return 0


def clauses(source: str, train: str | None, output: str | None, **options: Any) -> int:
    if train is not None:
        if output is None or source != "-" or set(options) - {"rules", "skip_bad"}:
            raise InputError(
                "--train needs -o MODEL, and takes only --rules and --skip-bad besides"
            )
        train_clauses(train, output, **options)
        log.info("Wrote %s", output)
        return 0
    if "skip_bad" in options:
        raise InputError("--skip-bad goes with --train")
    status, marked = 0, mark_clauses(source, **options)
    with open_output(output) as write:
        for line, problem in marked:
            status |= _complain(problem)
            write([line])
    return status


def preorder(format: str, trace: str | None, output: str | None, **options: Any) -> int:
    formats: dict[str, Callable[[preordering.Preordered], list[str]]] = {
        "text": lambda result: [str(result)],
        "order": lambda result: [" ".join(map(str, result.order))],
        "tree": lambda result: result.tree_lines,
        "plf": lambda result: [result.plf],
    }
    status, results = 0, preordering.reorder(**options)
    with _outputs(output, trace) as (write, write_trace):
        for number, result in enumerate(results):
            status |= _complain(result.problem)
            write(formats[format](result))
            if write_trace:
                heading = f"sentence {number}: {' '.join(result.source.words)}"
                write_trace([heading, f"reordered: {result}", *result.trace, ""])
    return status


def _load(folder: str, features: list[str]) -> api.Model:
    """A model, with the functions that --feature names."""
    model = api.load(folder)
    for feature in features:
        path, _, name = feature.rpartition(":")
        if not os.path.isfile(path):
            raise InputError(f"--feature takes FILE.py:NAME, and there is no file in {feature!r}")
        sys.path.append(os.path.dirname(os.path.abspath(path)))
        try:
            function = runpy.run_path(path).get(name)
        except Exception as error:
            raise InputError(f"cannot load {path}: {fault_of(error)}") from None
        if not callable(function):
            raise InputError(f"{path} defines no function {name!r}")
        model.add_feature(function, name=name)
    return model


@contextmanager
def _outputs(output: str | None, trace: str | None) -> Iterator[tuple[Writer, Writer | None]]:
    with open_output(output) as write, open_output(trace) if trace else nullcontext() as explain:
        yield write, explain


def _tracked(results: Iterable[Result], title: str, source: str) -> Iterable[Result]:
    """A result for each sentence. Whoever writes to a pipe sets its pace, so that shows none."""
    if is_live(source):
        return results
    return tracked(results, title, "sentences", partial(about_how_many, source))


def _beside(output: str | None, ending: str) -> Path | None:
    """A name next to the output's, if that is a file and no stream or device."""
    if output is None or output == "-" or (os.path.exists(output) and not os.path.isfile(output)):
        return None
    return Path(os.path.realpath(output) + ending)


def _complain(problem: str) -> int:
    if problem:
        log.error("%s", problem)
    return int(bool(problem))
