"""Measure tree2str. Tables go to standard output, WORK/results.md and WORK/results.json.

Finished work is kept in WORK for this state of the source, so a run that is cut short resumes.
"""

import argparse
import json
import logging
import os
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from tools.benchmark.cache import PARTS, SourceChanged, commit, contents, machine
from tools.benchmark.corpora import PAIRS, SYSTEMS
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Options, Run
from tools.files import ROOT, write_lines

log = logging.getLogger("tools.benchmark")


def find_parts() -> dict[str, ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules([str(PARTS)]))
    return {name: import_module(f"tools.benchmark.parts.{name}") for name in names}


def read_arguments(
    arguments: Sequence[str] | None, parts: dict[str, ModuleType]
) -> tuple[Options, list[str]]:
    listing = [f"  {name:14}{str(part.__doc__).splitlines()[0]}" for name, part in parts.items()]
    parser = argparse.ArgumentParser(
        prog="python -m tools.benchmark",
        description=__doc__,
        epilog="\n".join(["parts:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="the folder of corpora")
    add("work", type=Path, metavar="WORK", help="a folder for models and results")
    add("parts", nargs="*", metavar="PART", help="default: all but the slow ones")
    add("--pairs", nargs="+", default=(), choices=PAIRS, metavar="PAIR", help=", ".join(PAIRS))
    add("--systems", nargs="+", default=(), choices=SYSTEMS, metavar="NAME", help="%(choices)s")
    add("--trial", action="store_true", help="use a few sentences, to see that the parts run")
    add("--baselines", type=Path, help="a folder with travatar.PAIR.txt and moses.PAIR.txt")
    add("--travatar", type=Path, help="a built Travatar folder")
    add("--giza", type=Path, help="a folder with GIZA++, mkcls and snt2cooc.out")
    given = vars(parser.parse_intermixed_args(arguments))
    names = given.pop("parts")
    for name in names:
        if name not in parts:
            parser.error(f"there is no part {name!r}; choose from {', '.join(parts)}")
    for name in ("data", "baselines", "travatar", "giza"):
        if given[name] and not given[name].is_dir():
            parser.error(f"{given[name]} is not a folder")
    if given["work"].resolve().is_relative_to(given["data"].resolve()):
        parser.error("WORK must lie outside DATA")
    return Options(**given), names


def tables_of(name: str, part: ModuleType, run: Run) -> list[Table]:
    """A part's tables. It is run again only if the tools or the options have changed."""
    baselines = run.options.baselines
    key = contents([ROOT / "tools"]), asdict(run.options), baselines and contents([baselines])
    _, found = run.cache.once(f"part.{name}", key, lambda _: list(part.tables(run)))
    return [Table(*fields) for fields in found]


def markdown(tables: Sequence[Table]) -> Iterator[str]:
    for table in tables:
        yield from (f"### {table.title}", "", *table.markdown(), "")


def main(arguments: Sequence[str] | None = None) -> int:
    """The status is 1 if a part failed, or if one that was named could not run."""
    parts = find_parts()
    options, named = read_arguments(arguments, parts)
    options.work.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Installing compiles it, so no run should.
    run = Run(options)
    record: dict[str, Any] = commit() | {"source": run.cache.source, "machine": machine()}
    record |= {"options": asdict(options), "parts": {}, "skipped": {}, "failed": {}}
    changes = ", with changes" if record["modified"] else ""
    page = [f"Commit {record['commit']}{changes}, on {record['machine']['processor']}.", ""]
    if options.trial:
        page += ["This is a trial on a few sentences. Its figures mean nothing.", ""]
    print(*page, sep="\n")
    for name in dict.fromkeys(named or parts):
        log.info("%s", name)
        try:
            if not named and hasattr(parts[name], "SLOW"):
                raise Skipped(f"it takes {parts[name].SLOW}, so it runs only when named")
            tables = tables_of(name, parts[name], run)
        except Skipped as reason:
            record["skipped"][name] = str(reason)
            lines = [f"Skipped {name}: {reason}.", ""]
        except SourceChanged as error:
            log.error("%s", error)
            return 1
        except Exception as error:  # Hours of other parts may still be to come.
            log.exception("%s failed", name)
            record["failed"][name] = f"{type(error).__name__}: {error}"
            lines = [f"**{name} failed.**", ""]
        else:
            record["parts"][name] = [table.record() for table in tables]
            lines = list(markdown(tables))
            for table in tables:
                if table.svg:
                    write_lines(options.work / f"{name}.svg", [table.svg])
        print(*lines, sep="\n", flush=True)
        page += lines
        write_lines(options.work / "results.md", page)
        write_lines(options.work / "results.json", [json.dumps(record, indent=1, default=str)])
    return 1 if record["failed"] or (named and record["skipped"]) else 0


if __name__ == "__main__":
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    sys.exit(main())
