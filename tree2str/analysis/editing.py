"""Putting a table that the user has changed back into a model."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tree2str.channel.orders import ORDERS
from tree2str.channel.tables import NO_CHILD, InsertedWords, TranslateTable
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.formats.lines import FilePath, display_name, tokens
from tree2str.formats.sheets import read_sheet, restore
from tree2str.lexicon.guesser import Edits, GuessTables
from tree2str.runtime.arrays import Array, best_in_groups, find_sorted, pair_keys, split_keys
from tree2str.runtime.errors import InputError, require_choice
from tree2str.store.stored import StoredModel
from tree2str.systems.channel_listings import SIDES, insertion_places
from tree2str.systems.common import channel_tables, guess_tables, inserted_words, marks_of
from tree2str.systems.registry import TABLES_ALONE
from tree2str.systems.system import System

log = logging.getLogger(__name__)

#: Stands for a probability of zero, whose logarithm the search could not add up.
NEVER = 1e-30
#: An edited word is trusted as if it had been seen this often at least.
LEAST_EVIDENCE = 100.0
#: A translation that the user gives with this probability may change a number.
LEAST_VOUCHED = 0.05


class _Derived(NamedTuple):
    """A row that only describes the model. A file may hold it, but not change it."""

    probability: float
    refusal: str

    def require(self, value: float) -> None:
        if abs(value - self.probability) > 0.005:  # A spreadsheet may have rounded it.
            raise InputError(self.refusal)


class _Changes:
    """The probabilities that a file gives, by where they go."""

    def __init__(
        self, path: FilePath, columns: tuple[str, ...], locate: Callable[..., Any]
    ) -> None:
        self.name = display_name(path)
        self.given: dict[Any, float] = {}
        for place, (*cells, number), overfull in read_sheet(path, (*columns, "probability")):
            try:
                if overfull:
                    raise InputError("this row has more cells than the header")
                where, value = locate(*map(restore, cells)), _probability(number)
                if isinstance(where, _Derived):
                    where.require(value)
                elif self.given.setdefault(where, value) != value:
                    raise InputError("an earlier row gives this another probability")
            except InputError as error:
                raise InputError(f"{place}: {error}") from None

    def apply(self, old: Array, groups: Array, rows: dict[int, float]) -> tuple[Array, Array]:
        """The new probabilities, each changed group summing to one, and which rows are in those."""
        new = old.astype(float)
        new[list(rows)] = list(rows.values())
        changed = np.isin(groups, groups[~np.isclose(new, old, rtol=1e-4, atol=1e-6)])
        totals = np.bincount(groups, new)[groups]
        if (totals[changed] <= 1e-6).any():
            raise InputError(f"{self.name} leaves a distribution with no probability at all")
        return np.where(changed, np.maximum(new / np.maximum(totals, NEVER), NEVER), old), changed


def edit(system: type[System], stored: StoredModel, table: str, path: FilePath) -> StoredModel:
    editors = {"reorder": _reorder, "insert": _insert, "translate": _translate}
    require_choice("table", table, tuple(editors))
    if table not in system.editable:
        raise InputError(
            f"a {system.name} model does not decode with its {table} table, so an edit would "
            f"change nothing. Edit {' or '.join(system.editable)}, use --glossary, "
            f"or train with --system {TABLES_ALONE}"
        )
    tables, changed = editors[table](stored, path)
    log.info("%d distribution(s) changed and renormalised", len(changed))
    if changed and system.rule_name:
        log.warning(
            "%s override the %s table wherever one matches, so the change to %s will show only "
            "where none does. A model trained with --system %s always follows the tables, "
            "and --glossary forces a term in any model",
            system.rule_name,
            table,
            ", ".join(map(repr, changed[:5])),
            TABLES_ALONE,
        )
    return stored.with_tables(tables).with_manifest(edited=sorted({*stored.manifest.edited, table}))


def _probability(text: str) -> float:
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise InputError(f"{text!r} is not a probability from 0 to 1")
    return value


def _reorder(stored: StoredModel, path: FilePath) -> tuple[dict[str, Any], list[str]]:
    table, labels = channel_tables(stored).reorder, stored.vocabularies.labels
    names = [" ".join(labels[n] for n in row if n != NO_CHILD) for row in table.sequences.tolist()]
    rows = {name: row for row, name in enumerate(names)}

    def locate(children: str, order: str, reordered: str) -> int:
        given = tokens(children)
        if (row := rows.get(" ".join(given))) is None:
            raise InputError(f"the model has no node with the children {children!r}")
        orders = [list(map(str, option)) for option in ORDERS[len(given)]]
        if tokens(order) not in orders:
            raise InputError(f"{order!r} is not an order of {len(given)} children, such as '1 0'")
        if tokens(reordered) not in ([], [given[int(child)] for child in tokens(order)]):
            raise InputError(f"the order {order!r} does not give {reordered!r}")
        return table.starts[row] + orders.index(tokens(order))

    changes = _Changes(path, ("children", "order", "reordered"), locate)
    groups = np.repeat(np.arange(len(names)), np.diff(table.starts))
    new, changed = changes.apply(table.probabilities, groups, changes.given)
    edited = {"channel.reorder": replace(table, probabilities=new)}
    return edited, [names[row] for row in np.unique(groups[changed])]


def _insert(stored: StoredModel, path: FilePath) -> tuple[dict[str, Any], list[str]]:
    table, (_, words, labels) = channel_tables(stored).insert, stored.vocabularies
    sides = table.probabilities.size  # The rows of w follow those of n, as one more group.

    def locate(parent: str, label: str, side: str, word: str) -> int | _Derived:
        if word:
            if not 0 <= words.find(word) < len(table.word_counts):
                raise InputError(f"{word!r} is not a word of the training targets")
            if not parent:
                return sides + words.find(word)
            shares = {row[:3]: row[-2] for row in insertion_places(stored, words.find(word))}
            return _Derived(
                shares.get((parent, label, side), 0.0),
                f"where {word!r} is inserted cannot be changed. Change the word's own row, "
                "which has no parent, or the place's, which has no word",
            )
        require_choice("side", side, SIDES)
        row = find_sorted(table.contexts, pair_keys(labels.find(parent), labels.find(label)))
        if row < 0:
            raise InputError(f"the model has no {label!r} under {parent!r}")
        return 3 * int(row) + SIDES.index(side)

    changes = _Changes(path, ("parent", "label", "side", "word"), locate)
    old = np.append(table.probabilities, table.word_probabilities)
    groups = np.minimum(np.arange(len(old)), sides) // 3
    new, changed = changes.apply(old, groups, changes.given)
    # Where each word was inserted follows the change in w.
    ratios, (keys, counts) = (new / old)[sides:], inserted_words(stored)
    edited = {
        "channel.insert": table._replace(
            probabilities=new[:sides].reshape(-1, 3), word_probabilities=new[sides:]
        ),
        "inserted": InsertedWords(keys, counts * ratios[split_keys(keys)[1]]),
    }
    contexts = zip(*split_keys(table.contexts), strict=True)
    names = [f"{labels[parent]} {labels[label]}" for parent, label in contexts]
    return edited, [[*names, "inserted words"][row] for row in np.unique(groups[changed])]


def _translate(stored: StoredModel, path: FilePath) -> tuple[dict[str, Any], list[str]]:
    table, (source, target, _) = channel_tables(stored).translate, stored.vocabularies

    def locate(word: str, translation: str) -> tuple[int, str]:
        if source.find(fold(word)) < 0:
            raise InputError(f"the model does not know {word!r}; give new words to --glossary")
        if len(tokens(translation)) > 1:
            raise InputError(f"{translation!r} is several words; give phrases to --glossary")
        return source.find(fold(word)), translation

    changes = _Changes(path, ("source", "target"), locate)
    target = Vocabulary([*target.words, *(word for _, word in changes.given if word)])
    # A word's deletion is one more row, with target -1, and so is each new translation.
    given = {int(pair_keys(n, target.find(word))): p for (n, word), p in changes.given.items()}
    known = np.append(table.keys, pair_keys(np.arange(len(source)), -1))
    keys = np.union1d(known, np.array(list(given), np.int64))
    old, counts = np.zeros((2, len(keys)))
    rows = np.searchsorted(keys, known)
    old[rows] = np.append(table.probabilities, table.delete_probabilities)
    counts[rows] = np.append(table.counts, table.delete_counts)
    words, translations = split_keys(keys)
    places = np.searchsorted(keys, list(given)).tolist()
    new, changed = changes.apply(old, words, dict(zip(places, given.values(), strict=True)))
    evidence = np.maximum(np.bincount(words, counts), LEAST_EVIDENCE)[words]
    counts, linked = np.where(changed, new * evidence, counts), translations >= 0
    edited = TranslateTable(
        keys[linked], new[linked], counts[linked], new[~linked], counts[~linked]
    )
    names = [source[word] for word in np.unique(words[changed])]
    vouched = np.isin(keys, list(given)) & (new >= LEAST_VOUCHED)
    vouched[best_in_groups(words, new, 1)] = True
    tables = {
        "channel.translate": edited,
        "vocabularies.target": target,
        "marks": marks_of(stored).released(np.unique(words[changed])),
        "guessing": _with_edits(guess_tables(stored), keys[vouched & changed]),
    }
    return tables, names


def _with_edits(tables: GuessTables, keys: Array) -> GuessTables:
    """A word's new translations take the place of those from an earlier edit."""
    if tables.edits:
        again = np.isin(split_keys(tables.edits.keys)[0], split_keys(keys)[0])
        keys = np.union1d(tables.edits.keys[~again], keys)
    return tables._replace(edits=Edits(keys))
