"""One rule of a Rulebook, read in the plainest way."""

from tree2str.systems.rules.table import SYMBOL_SHIFT


def source_of(book, rule):
    side = book.table.first_rule.searchsorted(rule, "right") - 1
    return book.sources.row(side).tolist()


def template_of(book, rule):
    first, shape = (int(book.table.rules[rule][name]) for name in ("first_symbol", "shape"))
    symbols = book.table.symbols[first : first + int(book.table.shapes[shape]["length"])]
    return [symbol - SYMBOL_SHIFT for symbol in symbols.tolist()]


def labels_of(book, rule):
    return book.labels[book.notes[rule]["labels"]].tolist()
