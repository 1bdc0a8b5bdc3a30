"""Syntax-based machine translation that a person can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tree2str.runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from tree2str.analysis.explanation import Explanation
    from tree2str.api.clauses import mark_clauses, train_clauses
    from tree2str.api.model import Model, load
    from tree2str.api.preordering import Preordered, reorder
    from tree2str.api.training import train
    from tree2str.corpus.parsing import parse
    from tree2str.corpus.preparation import prepare
    from tree2str.decoding.decoder import Decoder
    from tree2str.decoding.translation import Translation
    from tree2str.display.table import Table
    from tree2str.formats.foreign import to_networkx, to_nltk
    from tree2str.formats.trees import as_tree, read_trees
    from tree2str.report.page import write_report
    from tree2str.runtime.errors import InputError, ModelError, Tree2StrError
    from tree2str.syntax.tree import Tree
    from tree2str.tuning.scoring import score

__all__ = [
    "Decoder",
    "Explanation",
    "InputError",
    "Model",
    "ModelError",
    "Preordered",
    "Table",
    "Translation",
    "Tree",
    "Tree2StrError",
    "as_tree",
    "load",
    "mark_clauses",
    "parse",
    "prepare",
    "read_trees",
    "reorder",
    "score",
    "to_networkx",
    "to_nltk",
    "train",
    "train_clauses",
    "write_report",
]

_HOMES = (
    "runtime.errors",
    "formats.foreign",
    "formats.trees",
    "api.model",
    "decoding.decoder",
    "api.training",
    "tuning.scoring",
    "corpus.parsing",
    "corpus.preparation",
    "report.page",
    "api.preordering",
    "api.clauses",
)


def __getattr__(name: str) -> Any:
    """Import a public name when it is first used, so that the command line starts quickly."""
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"tree2str.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module 'tree2str' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
