"""Lattices in PLF: a tuple for each node, of (word, weight, how many nodes it advances)."""

import ast
import math
import re
import warnings
from collections.abc import Sequence
from itertools import groupby

from tree2str.formats.lines import clean
from tree2str.runtime.errors import InputError
from tree2str.syntax.lattice import MAX_ARCS, Arc, Lattice

#: An arc with this word stands for no word.
EPSILON = "*EPS*"
_OPENING = re.compile(r"""\s*(\(\s*){3}('(\\.|[^\\'])*'|"(\\.|[^\\"])*")\s*,\s*[-.\d]""")
#: Moses floors a log weight here, so an arc of weight 0 is taken only where there is no other.
LEAST_LOG_WEIGHT = -100.0

#: A quoted word, or else the place after a closing bracket, where Moses needs no comma.
_MISSING_COMMA = re.compile(r"""('(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")|(?<=\))(?=\s*[()])""")
_FORM = "a lattice looks like ((('ice',0.4,1),('icecream',0.6,2),),(('cream',1.0,1),),)"


def looks_plf(line: str) -> bool:
    return bool(_OPENING.match(line))


def parse_plf(line: str) -> tuple[list[str], Lattice]:
    """Each arc's word, and the lattice. Several weights on one arc are multiplied."""
    tuples = _MISSING_COMMA.sub(lambda found: found[1] or ",", line.strip(" \t"))
    try:
        with warnings.catch_warnings(action="ignore"):  # of backslashes that escape nothing
            nodes = ast.literal_eval(tuples)
        rows = [(n, word, rest, step) for n, node in enumerate(nodes) for word, *rest, step in node]
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(f"this is not well-formed PLF; {_FORM}") from None
    if len(rows) > MAX_ARCS:
        raise InputError(f"the lattice has {len(rows)} arcs; the limit is {MAX_ARCS}")
    arcs = []
    for number, (node, word, weights, step) in enumerate(rows):
        named = isinstance(word, str) and word.strip() and not re.search("[\n\ud800-\udfff]", word)
        if not named or not isinstance(step, int) or not 0 < step <= len(nodes) - node:
            raise InputError(f"the arc of {word!r} needs a word and a later node; {_FORM}")
        if not all(isinstance(weight, int | float) and 0 <= weight < 1e30 for weight in weights):
            raise InputError(f"the weight of {word!r} must be a probability, not its log")
        arcs.append(Arc(node, node + step, number, sum(map(_log, weights))))
    return [clean(word) for _, word, _, _ in rows], Lattice.of(arcs, len(nodes))


def _log(weight: float) -> float:
    return max(math.log(weight), LEAST_LOG_WEIGHT) if weight else LEAST_LOG_WEIGHT


def format_plf(words: Sequence[str], lattice: Lattice) -> str:
    def spell(arc: Arc) -> str:
        word = words[arc.word].replace("\\", "\\\\").replace("'", "\\'").replace("\r", "\\r")
        return f"('{word}',{float(f'{math.exp(arc.score):.4g}')},{arc.end - arc.start}),"

    nodes = groupby(lattice.arcs, key=lambda arc: arc.start)
    return "(" + "".join(f"({''.join(map(spell, arcs))})," for _, arcs in nodes) + ")"
