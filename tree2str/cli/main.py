"""The entry point: messages, exit statuses, and no tracebacks for a user's mistake."""

import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any

from tree2str.cli.arguments import parser
from tree2str.cli.files import inputs_of, outputs_of
from tree2str.cli.signals import tidy_termination
from tree2str.runtime.errors import Tree2StrError
from tree2str.runtime.progress import Console

log = logging.getLogger("tree2str")

#: These write results as they go. On a terminal, those show their progress.
_STREAMING = ("align", "decode", "explain", "parse")


class _Messages(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.levelno < logging.WARNING:
            return record.getMessage()
        return f"tree2str: {record.levelname.lower()}: {record.getMessage()}"


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    options = vars(parser().parse_args(arguments))
    if arguments is None:  # After Ctrl-C, loky's helper process would warn of what it tidies up.
        os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    handler = Console()
    handler.setFormatter(_Messages())
    log.addHandler(handler)
    log.setLevel(logging.WARNING if options.pop("quiet", False) else logging.INFO)
    outputs = outputs_of(options)
    is_watched = options["command"] in _STREAMING and "-" in outputs and sys.stdout.isatty()
    try:
        with tidy_termination(), handler.drawing(progress=not is_watched):
            return _run(options, outputs)
    except BrokenPipeError:  # The reader has all that it wants, as with `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0 if len(set(outputs)) == 1 else 141  # Any other output was not finished.
    except (Tree2StrError, OSError) as error:
        log.error("%s", error)
    except MemoryError:
        log.error("out of memory; try a smaller --beam, --nbest or corpus")
    except KeyboardInterrupt:
        if arguments is None:  # An orderly exit would wait for threads that are compiling.
            os._exit(130)
        return 130
    finally:
        log.removeHandler(handler)
        if arguments is None:  # A last collection would only slow the exit.
            gc.freeze()
    return 1


def _run(options: dict[str, Any], outputs: list[str]) -> int:
    from tree2str.cli import commands  # Late, so that --help needs no NumPy.
    from tree2str.formats.overwriting import check_outputs
    from tree2str.runtime.workers import RARE_COLLECTIONS

    check_outputs(outputs, inputs_of(options))
    gc.set_threshold(*RARE_COLLECTIONS)
    return getattr(commands, options.pop("command"))(**options)
