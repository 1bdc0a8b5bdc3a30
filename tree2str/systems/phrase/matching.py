"""The phrase pairs that a table offers for the paths of a lattice."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records, find_sorted, record
from tree2str.runtime.hashing import extend
from tree2str.runtime.jit import kernel
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Room, Rules
from tree2str.systems.phrase.extraction import context_key
from tree2str.systems.rules.choice import (
    RULE_FEATURES,
    Choice,
    choose,
    context_gain,
    most_chosen,
    shape_of,
    start_rule,
    write_rule_features,
    write_template,
)
from tree2str.systems.rules.table import (
    CONTEXT_COUNT,
    LEFT,
    MAX_SOURCE,
    MAX_TARGET,
    NO_CONTEXT,
    RIGHT,
    RuleTable,
)

LAYOUT = Layout(
    *("translate", "inverse", "words", "deletions", "unlearned", "spelling", "guess"),
    *RULE_FEATURES,
    *("in_left", "in_right", "channel", "lattice"),
)
#: Paths are looked up from each node, shortest first, up to this many.
MOST_PATHS = 200

ARC = record(start=np.int32, end=np.int32, word=np.int32, position=np.int32, score=np.float32)
PATH = record(
    digest=np.int64,
    start=np.int32,
    end=np.int32,
    score=np.float32,
    length=np.int32,
    positions=(np.int32, MAX_SOURCE),
)


class Matches(NamedTuple):
    paths: Records  # PATH
    sizes: Array  # [path] how many of the rules are its own
    rules: Rules


def match_phrases(table: RuleTable, arcs: Records) -> Matches:
    """`arcs` are ARC records in a Lattice's order. A word of -1 matches nothing."""
    nodes = int(arcs["end"].max()) + 1
    first_arc = np.searchsorted(arcs["start"], np.arange(nodes + 1))
    paths = np.empty(
        (nodes - 1) * (MAX_SOURCE if len(arcs) < nodes else MOST_PATHS) + len(arcs), PATH
    )
    paths = paths[: _list_paths(arcs, first_arc, paths)]
    sides = find_sorted(table.keys, paths["digest"])
    paths, sides = paths[sides >= 0], sides[sides >= 0]
    # The word before a node is that of its first arc in, and the word after, of its first arc out.
    beside = np.full((2, nodes), -2)
    beside[0, arcs["end"][::-1]] = beside[1, arcs["start"][::-1]] = arcs["word"][::-1]
    most = int(most_chosen(table, sides).sum())
    room = Room.of(LAYOUT, "phrase", rules=most, symbols=most * MAX_TARGET)
    sizes, keys = np.empty(len(paths), int), np.full(CONTEXT_COUNT, NO_CONTEXT)
    _match(table, paths, sides, beside, keys, Choice.empty(), room, sizes)
    return Matches(paths[sizes > 0], sizes[sizes > 0], room.written(int(sizes.sum())))


@kernel
def _list_paths(arcs: Records, first_arc: Array, paths: Records) -> int:
    """List the paths of known words, breadth first from each node. Returns how many."""
    count = 0
    for node in range(len(first_arc) - 2):
        first, index = count, count - 1  # The path before the first stands for the empty one.
        while index < count:
            at = node if index < first else paths[index].end
            for number in range(first_arc[at], first_arc[at + 1]):
                arc, new = arcs[number], paths[min(count, len(paths) - 1)]
                if arc.word < 0:
                    continue
                if index < first:
                    new.digest, new.start, new.score, new.length = 0, node, 0.0, 0
                elif paths[index].length < MAX_SOURCE and count - first < MOST_PATHS:
                    paths[count] = paths[index]
                else:
                    break
                new.digest, new.end = extend(new.digest, arc.word), arc.end
                new.positions[new.length] = arc.position
                new.score, new.length = new.score + arc.score, new.length + 1
                count += 1
            index += 1
    return count


@kernel
def _match(
    table: RuleTable,
    paths: Records,
    sides: Array,
    beside: Array,
    keys: Array,
    choice: Choice,
    room: Room,
    sizes: Array,
) -> None:
    """Write each path's rules, and count them in `sizes`.

    beside[before | after, node] is the word on that side of a node.
    """
    count = 0
    for index in range(len(paths)):
        keys[LEFT] = context_key(LEFT, beside[0, paths[index].start])
        keys[RIGHT] = context_key(RIGHT, beside[1, paths[index].end])
        sizes[index] = choose(table, sides[index], keys, choice)
        for picked in range(sizes[index]):
            rule = choice.rules[picked]
            features = start_rule(room, count, rule)
            write_template(table, rule, room.rules, count)
            write_rule_features(table, rule, features)
            features.words = shape_of(table, rule).length
            features.in_left = context_gain(choice, picked, LEFT)
            features.in_right = context_gain(choice, picked, RIGHT)
            count += 1
