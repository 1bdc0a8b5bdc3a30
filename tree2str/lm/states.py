"""Scoring strings that are built from parts, in any bracketing.

A string's first words get their n-grams' `rest` scores, which are corrected when words come before
them. Its state is (left, right, closed):

- `left` is its longest prefix that is an n-gram shorter than the model's order. Only those words
  can be part of an n-gram that starts earlier.
- `right` is the context that it leaves for the next word.
- `closed` says whether the string goes on past `left`.

The first two are slots of the model's table. The empty string's state is the identity.
"""

from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import END, REST_UNIT, START, LanguageModel, match, state_after
from tree2str.runtime.jit import step


class State(NamedTuple):
    left: int
    right: int
    closed: bool


@step
def state_of(left: int, right: int, closed: bool) -> State:
    """A state whose fields have the same types whatever is given, as compiled branches need."""
    return State(np.int64(left), np.int64(right), np.bool_(closed))  # type: ignore[arg-type]


@step
def empty_state() -> State:
    """The state of no words, with nothing known of what comes before."""
    return state_of(0, 0, False)


@step
def start_state(model: LanguageModel) -> State:
    """The state at the start of a sentence."""
    return state_of(0, state_after(model, START + 1), True)


@step
def end_score(model: LanguageModel, state: State) -> float:
    """The log probability that the sentence ends here."""
    return match(model, state.right, END)[0]


@step
def _append(model: LanguageModel, state: State, symbol: int) -> tuple[float, State, int]:
    """The symbol's score, the state after it, and the n-gram that it ends."""
    score, ngram = match(model, state.right, symbol)
    entry = model.table[ngram]
    if not state.closed and entry.context == state.left and entry.length < model.order:
        return entry.rest * REST_UNIT, state_of(ngram, ngram, False), ngram
    return score, state_of(state.left, state_after(model, ngram), True), ngram


@step
def append_symbol(model: LanguageModel, state: State, symbol: int) -> tuple[float, State]:
    """The score of one more symbol, and the state after it."""
    score, state, _ = _append(model, state, symbol)
    return score, state


@step
def append_string(model: LanguageModel, state: State, string: State) -> tuple[float, State]:
    """The correction to the two strings' summed scores when they are joined, and the state."""
    if state.left == 0 and not state.closed:
        return 0.0, string
    table, change = model.table, 0.0
    exposed = table[string.left].length
    for length in range(1, exposed + 1):
        prefix = string.left
        for _ in range(exposed - length):
            prefix = table[prefix].context
        score, state, ngram = _append(model, state, table[prefix].symbol)
        change += score - table[prefix].rest * REST_UNIT
        if ngram == prefix:  # The earlier words reach no further, so the other scores are final.
            prefix = string.left
            for _ in range(exposed - length):
                change += table[prefix].score - table[prefix].rest * REST_UNIT
                prefix = table[prefix].context
            return change, state_of(state.left, string.right, True)
    if not string.closed:
        return change, state
    # The next word backs off through every context that starts before the string.
    context = state.right
    while table[context].length > exposed:
        change += table[context].backoff
        context = table[context].suffix
    return change, state_of(state.left, string.right, True)
