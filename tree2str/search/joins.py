"""An n-gram model's score for joining two strings, remembered.

Neighbouring corners of a cube differ in one tail, and many chart nodes share a left or a right
state. So most joins that a search asks for are ones that it has just made.
"""

import numpy as np

from tree2str.lm.ngrams import LanguageModel
from tree2str.lm.states import State, append_string, append_symbol, state_of
from tree2str.runtime.arrays import Records, record
from tree2str.runtime.hashing import scramble
from tree2str.runtime.jit import step

#: How many joins are kept for each model. A new one takes the place of any other with its hash.
_SLOTS = 1 << 12
#: What is appended: a string that is open or closed, or one symbol.
_OPEN, _CLOSED, _SYMBOL = range(3)
#: In place of a state's field that the join only passes on.
_PASSED = -1

_JOIN = record(
    edges=np.int64,  # the first string's right state, and the second's left state or the symbol
    kinds=np.int32,  # whether the first is closed, and what the second is; 0 in an empty slot
    closed=np.int32,  # this and the rest are the result
    left=np.int32,
    right=np.int32,
    gain=np.float64,
)


def no_joins(models: int) -> Records:
    """[model, slot] an empty memory."""
    return np.zeros((models, _SLOTS), _JOIN)


@step
def join_symbol(
    model: LanguageModel, joins: Records, state: State, symbol: int
) -> tuple[float, State]:
    """`append_symbol`. `joins` is this model's row of the memory."""
    join = _recall(model, joins, state, symbol, _SYMBOL)
    return join.gain, state_of(state.left if state.closed else join.left, join.right, join.closed)


@step
def join_string(
    model: LanguageModel, joins: Records, state: State, string: State
) -> tuple[float, State]:
    """`append_string`, likewise."""
    if state.left == 0 and not state.closed:
        return 0.0, string
    join = _recall(model, joins, state, string.left, _CLOSED if string.closed else _OPEN)
    left = state.left if state.closed else join.left
    return join.gain, state_of(
        left, string.right if join.right == _PASSED else join.right, join.closed
    )


@step
def _recall(model: LanguageModel, joins: Records, state: State, added: int, kind: int) -> Records:
    """The record of a join, which is made if it is not there.

    An open string's left state is its right state. A closed one's plays no part, and nor does the
    right state of the string that is added.
    """
    edges, kinds = state.right << 32 | added, 1 + 2 * kind + state.closed
    join = joins[(scramble(edges) + kinds) & (_SLOTS - 1)]
    if join.edges != edges or join.kinds != kinds:
        if kind == _SYMBOL:
            gain, after = append_symbol(model, state, added)
        else:
            gain, after = append_string(model, state, state_of(added, _PASSED, kind == _CLOSED))
        join.edges, join.kinds, join.gain = edges, kinds, gain
        join.left, join.right, join.closed = after
    return join
