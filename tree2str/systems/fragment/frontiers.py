"""The ways to write a span as words and variables. Extraction and decoding share them.

A fragment is known by its frontier: its words and variables, left to right. The labels at its
root and variables, and its surroundings, are contexts that make a translation more or less likely.
"""

import numpy as np

from tree2str.runtime.arrays import Array, Records, record
from tree2str.runtime.hashing import extend
from tree2str.runtime.jit import kernel, step
from tree2str.systems.fragment.spans import Spans
from tree2str.systems.rules.table import LABELS, LEFT, MAX_SOURCE, PARENT, RIGHT

MAX_VARIABLES = 2
#: The most words and variables in a frontier, and the most words in one without variables.
MAX_SYMBOLS = 5
MAX_WORDS = 7
VARIABLE = -1

FRONTIER = record(
    digest=np.int64,
    sentence=np.int32,
    root=np.int32,  # in Spans.spans.values, as are the variables
    variables=(np.int32, MAX_VARIABLES),
    arity=np.int32,
    size=np.int32,  # its words and variables
)
#: One symbol of the frontier being built, and the state before it.
_CHOICE = record(digest=np.int64, position=np.int32, arity=np.int32, span=np.int32)


def frontiers(spans: Spans, usable: Array) -> Records:
    """Every frontier whose root and variables are usable spans. No unknown word is in one."""
    room = 32 * len(usable)
    while True:
        found = np.empty(room, FRONTIER)
        count = _enumerate(spans, usable, np.empty(MAX_WORDS + 2, _CHOICE), found)
        if count <= room:
            return found[:count]
        room = count


@kernel
def _enumerate(spans: Spans, usable: Array, stack: Records, found: Records) -> int:
    """Write as many frontiers as `found` holds, and return how many there are in all."""
    count = 0
    for sentence in range(len(spans.words.starts) - 1):
        for root in range(spans.spans.starts[sentence], spans.spans.starts[sentence + 1]):
            if usable[root]:
                count = _search(spans, sentence, root, usable, stack, found, count)
    return count


@step
def _search(
    spans: Spans,
    sentence: int,
    root: int,
    usable: Array,
    stack: Records,
    found: Records,
    count: int,
) -> int:
    """Depth first: at each position take the word (span -1), then each span that starts there."""
    table, base = spans.spans.values, spans.words.starts[sentence]
    end, depth = table[root].end, 0
    stack[0].digest, stack[0].position, stack[0].arity, stack[0].span = 0, table[root].start, 0, -2
    while depth >= 0:
        here, after = stack[depth], stack[depth + 1]
        token = base + here.position
        here.span = spans.starting[token] if here.span == -1 else here.span + 1
        if here.span == -1:
            symbol, after.position = spans.words.values[token], here.position + 1
            after.arity = here.arity
            if symbol < 0:
                continue
        elif (
            here.span in (root, spans.starting[token + 1])
            or table[here.span].end > end
            or here.arity == MAX_VARIABLES
            or depth >= MAX_SYMBOLS
        ):
            depth -= 1
            continue
        elif usable[here.span]:
            symbol, after.position, after.arity = VARIABLE, table[here.span].end, here.arity + 1
        else:
            continue
        after.digest, after.span = extend(here.digest, symbol), -2
        if after.position < end:
            if depth + 1 < (MAX_SYMBOLS if after.arity else MAX_WORDS):
                depth += 1
            continue
        if count < len(found):
            new = found[count]
            new.digest, new.arity, new.size = after.digest, after.arity, depth + 1
            new.sentence, new.root = sentence, root
            for level in range(depth + 1):
                if stack[level].span >= 0:
                    new.variables[stack[level].arity] = stack[level].span
        count += 1
    return count


@step
def symbol_bounds(spans: Spans, frontier: Records, bounds: Array, slots: Array) -> int:
    """Note where each symbol starts and the last ends, and its variable or -1; count them."""
    table = spans.spans.values
    position, count, arity = table[frontier.root].start, 0, 0
    while position < table[frontier.root].end:
        bounds[count], slots[count] = position, -1
        position += 1
        if arity < frontier.arity and table[frontier.variables[arity]].start == position - 1:
            slots[count], position = arity, table[frontier.variables[arity]].end
            arity += 1
        count += 1
    bounds[count] = position
    return count


@step
def write_anchors(spans: Spans, frontier: Records, first_token: int, anchors: Array) -> None:
    """A frontier's anchors, where its sentence's first word has the number `first_token`."""
    table, words, arity = spans.spans.values, 0, 0
    for place in range(len(anchors)):
        anchors[place] = -1
    position = table[frontier.root].start
    while position < table[frontier.root].end:
        if arity < frontier.arity and table[frontier.variables[arity]].start == position:
            variable = table[frontier.variables[arity]]
            anchors[MAX_SOURCE + arity] = first_token + variable.head
            position, arity = variable.end, arity + 1
        else:
            anchors[words] = first_token + position
            position, words = position + 1, words + 1


@step
def context_key(spans: Spans, frontier: Records, context: int) -> int:
    """A 31-bit digest of a context: labels, parent, word before, word after, or head word."""
    table, root = spans.spans.values, spans.spans.values[frontier.root]
    words = spans.words.values[
        spans.words.starts[frontier.sentence] : spans.words.starts[frontier.sentence + 1]
    ]
    key = extend(0, context)
    if context == LABELS:
        key = extend(key, root.first * 65536 + root.last)
        for variable in range(frontier.arity):
            span = table[frontier.variables[variable]]
            key = extend(key, span.first * 65536 + span.last)
    elif context == PARENT:
        key = extend(extend(key, root.first * 65536 + root.last), root.parent)
    elif context == LEFT:
        key = extend(key, words[root.start - 1] if root.start > 0 else -2)
    elif context == RIGHT:
        key = extend(key, words[root.end] if root.end < len(words) else -2)
    else:
        key = extend(key, words[root.head])
    return key & 0x7FFFFFFF
