"""The phrase pairs that a table offers for the paths of a lattice."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array, Records, find_sorted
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
    MAX_TARGET,
    NO_CONTEXT,
    RIGHT,
    RuleTable,
)
from tree2str.systems.stacks.paths import known_paths

LAYOUT = Layout(
    *("translate", "inverse", "words", "deletions", "unlearned", "spelling", "guess"),
    *RULE_FEATURES,
    *("in_left", "in_right", "channel", "lattice"),
)


class Matches(NamedTuple):
    paths: Records  # PATH
    sizes: Array  # [path] how many of the rules are its own
    rules: Rules


def match_phrases(table: RuleTable, arcs: Records) -> Matches:
    """`arcs` are ARC records in a Lattice's order. A word of -1 matches nothing."""
    nodes = int(arcs["end"].max()) + 1
    paths = known_paths(arcs)
    sides = find_sorted(table.keys, paths["digest"])
    paths, sides = paths[sides >= 0], sides[sides >= 0]
    # The word before a node is that of its first arc in, and the word after, of its first arc out.
    beside = np.full((2, nodes), -2)
    beside[0, arcs["end"][::-1]] = beside[1, arcs["start"][::-1]] = arcs["word"][::-1]
    most = int(most_chosen(table, sides).sum())
    room = Room.of(LAYOUT, rules=most, symbols=most * MAX_TARGET)
    sizes, keys = np.empty(len(paths), int), np.full(CONTEXT_COUNT, NO_CONTEXT)
    _match(table, paths, sides, beside, keys, Choice.empty(), room, sizes)
    return Matches(paths[sizes > 0], sizes[sizes > 0], room.written(int(sizes.sum()), "phrase"))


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
