"""Whether the first lines of a file are text, bracketed trees or CoNLL."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from tree2str.formats.brackets import PLAIN_TEXT, Notes, looks_bracketed, without_notes
from tree2str.formats.conll import is_surely_conll, looks_conll
from tree2str.formats.lines import tokens
from tree2str.formats.plf import looks_plf
from tree2str.runtime.errors import InputError

#: A file is judged by this many lines that are neither blank nor notes.
SAMPLE = 200

#: A bracket that opens on another, or a tagged word and nothing but closing brackets.
_NESTED = re.compile(r"\s*(\(\s*[^\s()]*\s*(\(|$)|(\([^\s()]+\s+[^\s()]+\)[\s)]*)+($|\()|[\s)]+$)")
#: An indented leaf of any number of tokens, as in treebanks with lemmas or morphemes.
_INDENTED_LEAF = re.compile(r"[ \t]+\([^\s()]+\s.*\)\s*$")
_BRANCHING = re.compile(r"\([^\s()]*\s*(\(|$)")
#: Opening brackets alone; a line that ends in a (TAG word) inside another; a parser's failure.
_BRACKETED = re.compile(
    r"\s*(\(\s*)?(\([^\s()]+\s*)+|\s*\(.*\([^\s()]+\s+[^\s()]+\)[\s)]*|\s*\(\(\)\)\s*"
    r"|SENTENCE_SKIPPED_OR_UNPARSABLE",
    re.ASCII,
)
#: Labels that open on each other, with a leaf of several tokens at the end.
_ENDS_IN_LONG_LEAF = re.compile(r"\s*(\(\s*)?\([A-Z][^\s()]*\s+\([^\s()]+\s.*\)\s*", re.ASCII)
_CONLLU_COMMENT = re.compile(r"#\s*([\w.]+\s*=|newdoc|newpar)")
#: A line that opens a treebank's file, and that a pipe of text is unlikely to open with.
_HEADER = re.compile(r"<[^<>]+>$|\*x\*|/~?\*|; |\($")
_OTHER_FORMATS = {
    "CoNLL-2012 (OntoNotes)": re.compile(r"#begin document"),
    "NeGra's export format": re.compile(r"#BOS [0-9]+|#FORMAT [0-9]"),
    "Stanford's typed dependencies": re.compile(r"[a-z:_]+\(\S+-[0-9]+'*, \S+-[0-9]+'*\)$"),
}


def is_parsed(lines: Iterable[str]) -> bool:
    """Whether some lines of a file look like trees in either format, and not like text."""
    written = _sample(lines)
    rows = sum(map(looks_conll, written))
    if rows > len(written) / 2:
        return any(map(is_surely_conll, written))
    nested = sum(map(_is_part_of_tree, written))
    return nested > len(written) / 2 and any(map(_BRANCHING.search, written))


def holds_trees(lines: Sequence[str]) -> bool:
    """For a reader that also takes text, which may open with a number or a bracket.

    Some line must be beyond doubt. CoNLL-U's comments alone are empty sentences.
    """
    if not (written := _sample(lines)):
        return all(_CONLLU_COMMENT.match(line) for line in lines if tokens(line))
    if any(map(looks_plf, written)) or not any(map(_is_surely_tree, written)):
        return False
    return is_parsed(lines) or all(map(_BRACKETED.fullmatch, written))


def is_undecided(lines: Sequence[str]) -> bool:
    """Whether a pipe's first lines may be the start of a treebank, though no tree has come yet."""
    opening = next((line.strip(" \t") for line in lines if tokens(line)), "")
    written = _sample(lines)
    if len(written) == SAMPLE or any(map(_is_surely_tree, written)):
        return False
    if not written or opening == "(":
        return bool(_CONLLU_COMMENT.match(opening) or _HEADER.match(opening))
    # Rows with no number are known by their root, which comes before the blank line.
    return all("\t" in line and looks_conll(line) for line in written) and bool(tokens(lines[-1]))


def is_conll(lines: Sequence[str]) -> bool:
    """For lines that must be trees: whether they are CoNLL, and not brackets."""
    if not (written := _sample(lines)):
        return {line.lstrip(" \t")[:1] for line in lines} - {""} == {"#"}
    return sum(map(looks_conll, written)) > sum(map(looks_bracketed, written))


def require_trees(lines: Sequence[str], name: str) -> None:
    """Refuse a file of text as a whole, and not line by line."""
    refuse_other_formats(lines, name)
    written = _sample(lines, 5 * SAMPLE)
    trees = sum(looks_bracketed(line) or looks_conll(line) for line in written)
    if written and trees <= len(written) // 20 and not written[0].startswith("("):
        stripped = enumerate(map(Notes().strip, lines), 1)
        number = next(number for number, line in stripped if line == written[0])
        raise InputError(f"{name}:{number}: {PLAIN_TEXT}")


def require_plain(lines: Sequence[str], name: str) -> None:
    if is_parsed(lines):
        raise InputError(
            f"{name} holds parse trees where plain text is expected. Are two files swapped? "
            "The source comes first (`tree2str parse` makes its trees)"
        )


def refuse_other_formats(lines: Sequence[str], name: str) -> None:
    for format_name, pattern in _OTHER_FORMATS.items():
        if any(pattern.match(line) for line in lines[:5]):
            raise InputError(
                f"{name} is in {format_name}, which tree2str does not read. "
                "Convert it to bracketed trees or CoNLL-U"
            )


def _sample(lines: Iterable[str], size: int = SAMPLE) -> list[str]:
    return list(islice(without_notes(lines), size))


def _is_part_of_tree(line: str) -> bool:
    return bool(_NESTED.match(line) or _INDENTED_LEAF.match(line) or looks_bracketed(line))


def _is_surely_tree(line: str) -> bool:
    return is_surely_conll(line) or bool(
        _BRACKETED.fullmatch(line) or _ENDS_IN_LONG_LEAF.fullmatch(line)
    )
