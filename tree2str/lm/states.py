"""Scoring strings that are built from parts, in any bracketing.

A string's first words get their n-grams' `rest` scores, which are corrected when words come before
them. Its state is (left, right, closed):

- `left` is its longest prefix that is an n-gram shorter than the model's order. Only those words
  can be part of an n-gram that starts earlier.
- `right` is the context that it leaves for the next word.
- `closed` is 1 if the string goes on past `left`.

The empty string's state, (0, 0, 0), is the identity.
"""

from tree2str.lm.ngrams import END, REST_UNIT, START, LanguageModel, match, state_after
from tree2str.runtime.jit import step

State = tuple[int, int, int]


@step
def empty_state() -> State:
    return 0, 0, 0


@step
def start_state(model: LanguageModel) -> State:
    return 0, state_after(model, START + 1), 1


@step
def end_score(model: LanguageModel, state: State) -> float:
    return match(model, state[1], END)[0]


@step
def _append(model: LanguageModel, state: State, symbol: int) -> tuple[float, State, int]:
    """The symbol's score, the state after it, and the n-gram that it ends."""
    score, ngram = match(model, state[1], symbol)
    entry = model.table[ngram]
    if state[2] == 0 and entry.context == state[0] and entry.length < model.order:
        return entry.rest * REST_UNIT, (ngram, ngram, 0), ngram
    return score, (state[0], state_after(model, ngram), 1), ngram


@step
def append_symbol(model: LanguageModel, state: State, symbol: int) -> tuple[float, State]:
    score, state, _ = _append(model, state, symbol)
    return score, state


@step
def append_string(model: LanguageModel, state: State, string: State) -> tuple[float, State]:
    """The correction to the two strings' summed scores when they are joined, and the state."""
    if state[0] == 0 and state[2] == 0:
        return 0.0, string
    table, change = model.table, 0.0
    exposed = table[string[0]].length
    for length in range(1, exposed + 1):
        prefix = string[0]
        for _ in range(exposed - length):
            prefix = table[prefix].context
        score, state, ngram = _append(model, state, table[prefix].symbol)
        change += score - table[prefix].rest * REST_UNIT
        if ngram == prefix:  # The earlier words reach no further, so the other scores are final.
            prefix = string[0]
            for _ in range(exposed - length):
                change += table[prefix].score - table[prefix].rest * REST_UNIT
                prefix = table[prefix].context
            return change, (state[0], string[1], 1)
    if string[2] == 0:
        return change, state
    # The next word backs off through every context that starts before the string.
    context = state[1]
    while table[context].length > exposed:
        change += table[context].backoff
        context = table[context].suffix
    return change, (state[0], string[1], 1)
