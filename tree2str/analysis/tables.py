"""A model's tables as rows, most frequent first."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from tree2str.channel.orders import ORDERS
from tree2str.channel.tables import NO_CHILD
from tree2str.corpus.vocabulary import fold
from tree2str.display.table import Table
from tree2str.formats.lines import clean, tokens
from tree2str.runtime.arrays import Array, pair_keys, split_keys
from tree2str.runtime.errors import InputError, require_choice
from tree2str.store.parts import Parts
from tree2str.systems.fragment.notation import describe_fragment, fragment_labels
from tree2str.systems.phrase.extraction import ORIENTATIONS
from tree2str.systems.phrase.grammar import Orientations
from tree2str.systems.phrase.notation import describe_phrase, phrase_labels
from tree2str.systems.rules.table import SYMBOL_SHIFT
from tree2str.systems.treelet.notation import describe_treelet, treelet_labels

TABLES = ("reorder", "insert", "translate", "rules")
SIDES = ("none", "left", "right")
_NOTATIONS = {
    "fragment": (describe_fragment, fragment_labels),
    "treelet": (describe_treelet, treelet_labels),
    "phrase": (describe_phrase, phrase_labels),
}

#: Each table gives its columns, then rows that end in a probability and a count.
_Rows = Iterator[tuple[Any, ...]]


def inspect(
    parts: Parts,
    name: str,
    query: str | None,
    top: int | None,
    min_count: float,
    sentences: bool = True,
) -> Table:
    require_choice("table", name, TABLES)
    readers: dict[str, Callable[[Parts, list[str]], _Rows]] = {
        "reorder": _placements if parts.system == "treelet" else _reorder,
        "insert": _insert,
        "translate": _translate,
        "rules": partial(_rules, sentences=sentences),
    }
    if (name, parts.system) == ("reorder", "phrase"):
        readers[name] = partial(_orientations, sentences=sentences)
    rows = readers[name](parts, tokens(clean(query or "")))
    columns = (*next(rows), "probability", "count")
    kept = islice((row for row in rows if row[-1] >= min_count), top)
    return Table(name, columns, [dict(zip(columns, row, strict=True)) for row in kept])


def _falling(values: Array) -> list[int]:
    return np.argsort(-values, kind="stable").tolist()


def _reorder(parts: Parts, query: list[str]) -> _Rows:
    """Several labels ask for that sequence, and one for every sequence that has it."""
    yield "children", "order", "reordered"
    table, labels = parts.channel.reorder, parts.vocabularies.labels
    owners = np.repeat(np.arange(len(table.sequences)), np.diff(table.starts))
    for row in _falling(np.bincount(owners, table.counts)):
        children = [labels[label] for label in table.sequences[row].tolist() if label != NO_CHILD]
        if not query or query == children or (len(query) == 1 and query[0] in children):
            first = table.starts[row]
            for rank in _falling(table.probabilities[first : table.starts[row + 1]]):
                order = list(ORDERS[len(children)][rank])
                numbers = (
                    float(table.probabilities[first + rank]),
                    float(table.counts[first + rank]),
                )
                yield children, order, [children[child] for child in order], *numbers


def _placements(parts: Parts, query: list[str]) -> _Rows:
    """A query names a relation, a head's tag, or both."""
    yield "head", "relation", "place"
    table, labels = parts.placements, parts.vocabularies.labels
    for row in _falling(table.counts.sum(axis=1)):
        head, relation = (labels[int(label)] for label in split_keys(table.keys[row]))
        if set(query) <= {head, relation}:
            for side in _falling(table.counts[row]):
                count = float(table.counts[row, side])
                place = ("before", "after")[side]
                yield head, relation, place, count / float(table.counts[row].sum()), count


def _orientations(parts: Parts, query: list[str], sentences: bool) -> _Rows:
    """A query asks for the pairs that `rules` would show."""
    yield "source", "target", "neighbour", "orientation"
    rows, model = _matching_rules(parts, query, sentences), Orientations(parts.rules)
    for first in range(0, len(rows), 1000):
        batch = rows[first : first + 1000]
        for row, chances in zip(batch.tolist(), model.of_rules(batch).tolist(), strict=True):
            pair, counts = (
                describe_phrase(parts.rulebook, row, parts.vocabularies),
                parts.rules.orientations[row].tolist(),
            )
            for side, neighbour in enumerate(("previous", "next")):
                for way, name in enumerate(ORIENTATIONS):
                    yield *pair, neighbour, name, chances[side][way], counts[side][way]


def _insert(parts: Parts, query: list[str]) -> _Rows:
    """The rows of n and of w, merged by frequency. A query is PARENT LABEL, a label, or a word."""
    yield "parent", "label", "side", "word", "typical"
    table, (_, words, labels) = parts.channel.insert, parts.vocabularies
    totals = np.concatenate([table.counts.sum(axis=1), table.word_counts])
    for row in _falling(totals):
        if (word := row - len(table.contexts)) >= 0:
            if query in ([], [words[word]]):
                numbers = float(table.word_probabilities[word]), float(totals[row])
                yield None, None, None, words[word], [], *numbers
            continue
        context = [labels[int(label)] for label in split_keys(table.contexts[row])]
        if query in ([], context, context[1:]):
            for side in _falling(table.probabilities[row]):
                typical = _typical(parts, 2 * row + side - 1) if side else []
                numbers = float(table.probabilities[row, side]), float(table.counts[row, side])
                yield *context, SIDES[side], None, typical, *numbers


def _typical(parts: Parts, place: int) -> list[str]:
    keys, counts = parts.inserted
    first, last = np.searchsorted(keys, pair_keys([place, place + 1], 0))
    rows = [first + rank for rank in _falling(counts[first:last])[:3] if counts[first + rank] >= 1]
    return [parts.vocabularies.target[int(split_keys(keys[row])[1])] for row in rows]


def _translate(parts: Parts, query: list[str]) -> _Rows:
    """A query is a source or a target word. A target of None means that the word is dropped."""
    yield "source", "target"
    table, (source, target, _) = parts.channel.translate, parts.vocabularies
    words, translations = split_keys(table.keys)
    words = np.append(words, np.arange(len(table.delete_counts)))
    translations = np.append(translations, np.full(len(table.delete_counts), -2))
    chances = np.append(table.probabilities, table.delete_probabilities)
    counts = np.append(table.counts, table.delete_counts)
    rows = np.arange(len(words))
    if query:
        wanted = [source.find(fold(word)) for word in query], [target.find(word) for word in query]
        rows = np.flatnonzero(np.isin(words, wanted[0]) | np.isin(translations, wanted[1]))
    totals = np.bincount(words[rows], counts[rows])[words[rows]]
    for row in rows[np.lexsort((-counts[rows], words[rows], -totals))].tolist():
        translation = target[translations[row]] if translations[row] >= 0 else None
        yield source[words[row]], translation, float(chances[row]), float(counts[row])


def _rules(parts: Parts, query: list[str], sentences: bool) -> _Rows:
    """A rule must have every term of the query, as a word of either side or as a label."""
    if parts.system == "channel":
        raise InputError(
            "a channel model has no rules; its tables are reorder, insert and translate"
        )
    yield "source", "target"
    book, describe = parts.rulebook, _NOTATIONS[parts.system][0]
    for row in _matching_rules(parts, query, sentences).tolist():
        numbers = float(book.notes[row]["forward"]), float(book.notes[row]["count"])
        yield *describe(book, row, parts.vocabularies), *numbers


def _matching_rules(parts: Parts, query: list[str], sentences: bool) -> Array:
    (table, notes, sources, labels), vocabularies = parts.rulebook, parts.vocabularies
    labels_of = _NOTATIONS[parts.system][1]
    wanted = (~notes["whole"] & (notes["count"] > 1.5)) | sentences
    for term in query:
        has = np.zeros(len(wanted), bool)
        if (word := vocabularies.source.find(fold(term))) >= 0:
            sides = np.zeros(len(table.keys), bool)
            found = np.flatnonzero(sources.values == word)
            sides[np.searchsorted(sources.starts, found, "right") - 1] = True
            has |= np.repeat(sides, np.diff(table.first_rule))
        if (word := vocabularies.target.find(term)) >= 0:
            found = np.flatnonzero(table.symbols == word + SYMBOL_SHIFT)
            has[np.searchsorted(table.rules["first_symbol"], found, "right") - 1] = True
        if (label := vocabularies.labels.find(term)) >= 0:
            has |= (labels_of(labels) == label).any(axis=1)[notes["labels"]]
        wanted &= has
    rows = np.flatnonzero(wanted)
    return rows[np.argsort(-notes["count"][rows], kind="stable")]
