"""The channel model's three tables as rows."""

import numpy as np

from tree2str.channel.encoding import prepare
from tree2str.channel.orders import ORDERS
from tree2str.channel.tables import NO_CHILD
from tree2str.corpus.vocabulary import fold
from tree2str.formats.links import Links
from tree2str.runtime.arrays import pair_keys, split_keys
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import Tree
from tree2str.systems.common import channel_tables, inserted_words, transforms_of
from tree2str.systems.listing import Listing, Query, Rows, Shown, falling, target_order

SIDES = ("none", "left", "right")
TYPICAL_WORDS = 3
#: A word's places are listed down to this share of its insertions.
LEAST_SHARE = 0.005
#: In place of a target word: the source word is dropped. It is not the -1 of an unknown word.
_DROPPED = -2


def _reorder_rows(stored: StoredModel, query: Query) -> Rows:
    """Several labels ask for that sequence, and one for every sequence that has it."""
    table, labels = channel_tables(stored).reorder, stored.vocabularies.labels
    owners = np.repeat(np.arange(len(table.sequences)), np.diff(table.starts))
    wanted = tuple(query.terms)
    for row in falling(np.bincount(owners, table.counts)):
        children = tuple(labels[n] for n in table.sequences[row].tolist() if n != NO_CHILD)
        if wanted in ((), children) or (len(wanted) == 1 and wanted[0] in children):
            own = slice(table.starts[row], table.starts[row + 1])
            probabilities, counts = table.probabilities[own], table.counts[own]
            for rank in falling(probabilities):
                order = ORDERS[len(children)][rank]
                reordered = tuple(children[child] for child in order)
                yield children, order, reordered, float(probabilities[rank]), float(counts[rank])


def _orders_shown(stored: StoredModel, tree: Tree, links: Links) -> Shown:
    tree = prepare(tree, transforms_of(stored))
    covered = tree.covered()
    for node in tree.nodes:
        groups = [covered[child] for child in node.children]
        if len(groups) > 1 and (order := target_order(groups, links)):
            children = tuple(tree.nodes[child].label for child in node.children)
            yield (children, order), groups


def _insert_rows(stored: StoredModel, query: Query) -> Rows:
    """The rows of n and of w, merged by frequency. A query is PARENT LABEL, a label, or a word.

    A word that is asked for is followed by the places where it is inserted.
    """
    table, (_, words, labels) = channel_tables(stored).insert, stored.vocabularies
    totals = np.concatenate([table.counts.sum(axis=1), table.word_counts])
    for row in falling(totals):
        if (word := row - len(table.contexts)) >= 0:
            if query.terms in ([], [words[word]]):
                numbers = float(table.word_probabilities[word]), float(totals[row])
                yield None, None, None, words[word], (), *numbers
                if query.terms:
                    yield from insertion_places(stored, word)
            continue
        context = [labels[int(label)] for label in split_keys(table.contexts[row])]
        if query.terms in ([], context, context[1:]):
            for side in falling(table.probabilities[row]):
                typical = _typical_words(stored, 2 * row + side - 1) if side else ()
                numbers = float(table.probabilities[row, side]), float(table.counts[row, side])
                yield *context, SIDES[side], None, typical, *numbers


def insertion_places(stored: StoredModel, word: int) -> Rows:
    """Rows of the insert table that give each place's share of one word's insertions."""
    contexts, (_, words, labels) = channel_tables(stored).insert.contexts, stored.vocabularies
    keys, counts = inserted_words(stored)
    places, inserted = split_keys(keys)
    places, counts = places[inserted == word], counts[inserted == word]
    total = counts.sum()
    for row in falling(counts):
        if counts[row] < LEAST_SHARE * total or not total:
            break
        context, side = divmod(int(places[row]), 2)
        parent, label = (labels[int(label)] for label in split_keys(contexts[context]))
        numbers = float(counts[row] / total), float(counts[row])
        yield parent, label, SIDES[1 + side], words[word], (), *numbers


def _typical_words(stored: StoredModel, place: int) -> tuple[str, ...]:
    keys, counts = inserted_words(stored)
    first, last = np.searchsorted(keys, pair_keys([place, place + 1], 0))
    rows = [first + rank for rank in falling(counts[first:last])[:TYPICAL_WORDS]]
    words = [int(split_keys(keys[row])[1]) for row in rows if counts[row] >= 1]
    return tuple(stored.vocabularies.target[word] for word in words)


def _translate_rows(stored: StoredModel, query: Query) -> Rows:
    """A query is a source or a target word. A target of None means that the word is dropped."""
    table, (source, target, _) = channel_tables(stored).translate, stored.vocabularies
    words, translations = split_keys(table.keys)
    words = np.append(words, np.arange(len(table.delete_counts)))
    translations = np.append(translations, np.full(len(table.delete_counts), _DROPPED))
    probabilities = np.append(table.probabilities, table.delete_probabilities)
    counts = np.append(table.counts, table.delete_counts)
    rows = np.arange(len(words))
    if query.terms:
        as_source = np.isin(words, [source.find(fold(word)) for word in query.terms])
        as_target = np.isin(translations, [target.find(word) for word in query.terms])
        rows = np.flatnonzero(as_source | as_target)
    totals = np.bincount(words[rows], counts[rows])[words[rows]]
    for row in rows[np.lexsort((-counts[rows], words[rows], -totals))].tolist():
        translation = target[translations[row]] if translations[row] >= 0 else None
        yield source[words[row]], translation, float(probabilities[row]), float(counts[row])


REORDER = Listing(
    about="How the parts of a phrase are ordered in the target language.",
    given=("children",),
    outcome=("order", "reordered"),
    rows=_reorder_rows,
    shown_by=_orders_shown,
)
INSERT = Listing(
    about="Where target words appear that translate no source word, and which words they are.",
    given=("parent", "label"),
    outcome=("side", "word", "typical"),
    rows=_insert_rows,
)
TRANSLATE = Listing(
    about="What each source word becomes. An empty target means that it is dropped.",
    given=("source",),
    outcome=("target",),
    rows=_translate_rows,
)
