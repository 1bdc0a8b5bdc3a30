"""A parsed bitext, checked as a whole before any long work begins."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from tree2str.corpus.intake import Intake
from tree2str.corpus.lines import FilePath, display_name, is_path, is_stream, read_lines, tokens
from tree2str.corpus.links import Links, format_links, parse_links
from tree2str.corpus.parsing import forgiven
from tree2str.corpus.sentence import Sentence
from tree2str.corpus.trees import TreeSource, is_parsed
from tree2str.runtime.errors import InputError
from tree2str.syntax.tree import Tree

#: A file, or sentences in memory, each a string or a list of words.
TextSource: TypeAlias = FilePath | Iterable[str | Sequence[str]]
LinkSource: TypeAlias = FilePath | Iterable[str | Links]

#: Pairs with more words on either side, or more nodes, are not trained on.
MAX_TRAINING_WORDS = 100
MAX_TRAINING_NODES = 500


@dataclass
class Bitext:
    trees: list[Tree] = field(default_factory=list)
    targets: list[list[str]] = field(default_factory=list)
    links: list[Links] = field(default_factory=list)  # empty unless the user gave them
    set_aside: Counter[str] = field(default_factory=Counter)  # by reason


def name_of(source: Any, role: str) -> str:
    return display_name(source) if is_path(source) else role


def too_long(tree: Tree, target: Sequence[str]) -> bool:
    longest = max(len(tree.words), len(target))
    return longest > MAX_TRAINING_WORDS or len(tree.nodes) > MAX_TRAINING_NODES


def read_text(source: TextSource) -> list[list[str]]:
    """The words of each line of tokenised text."""
    if not isinstance(source, str | os.PathLike):
        source = (line if isinstance(line, str) else " ".join(line) for line in source)
    return [list(map(sys.intern, tokens(line))) for line in read_lines(source)]


def read_pairs(
    source: TreeSource, target: TextSource, intake: Intake, divide: bool = True
) -> tuple[list[Sentence], list[list[str]]]:
    """Both sides, equal in number. Bad sentences are left for the caller."""
    if source == "-" and target == "-":
        raise InputError("only one side can come from standard input")
    names, targets = (
        (name_of(source, "the source"), name_of(target, "the target")),
        read_text(target),
    )
    if is_parsed([" ".join(words) for words in targets[:200]]):
        raise InputError(
            f"{names[1]} holds parse trees where plain text is expected. "
            "Are source and target swapped? Trees come first (`tree2str parse` makes them)"
        )
    if (
        intake.parsing
        and isinstance(source, str | os.PathLike)
        and not is_stream(source)
        and source != "-"
    ):
        lines = list(read_lines(source))
        if not is_parsed(lines):  # Parsing is long work, so count first.
            require_equal_counts((names[0], len(lines)), (names[1], len(targets)))
    targets = intake.words(targets, names[1]) if divide else targets
    sentences = list(intake.sentences(source))
    require_equal_counts((names[0], len(sentences)), (names[1], len(targets)))
    return sentences, targets


def require_equal_counts(first: tuple[str, int], second: tuple[str, int]) -> None:
    """Refuse two (name, number of sentences) that should be in step and are not."""
    if first[1] != second[1]:
        raise InputError(
            f"{first[0]} has {first[1]} sentences but {second[0]} has {second[1]}; "
            "they must match one to one"
        )


def refuse_bad(problems: Sequence[str]) -> None:
    if problems:
        heading = f"{len(problems)} bad sentence(s). Mend them, or pass --skip-bad:"
        raise InputError("\n  ".join([heading, *problems[:5]]))


def read_bitext(
    source: TreeSource,
    target: TextSource,
    alignment: LinkSource | None = None,
    skip_bad: bool = False,
    limit_length: bool = True,
    intake: Intake | None = None,
) -> Bitext:
    """The usable pairs. Bad sentences stop it unless `skip_bad`."""
    sentences, targets = read_pairs(source, target, intake or Intake())
    link_lines = None if alignment is None else _link_lines(alignment)
    link_name = name_of(alignment, "the alignment")
    if link_lines is not None:
        require_equal_counts((link_name, len(link_lines)), ("the bitext", len(targets)))
    bitext, problems = Bitext(), []
    for index, (sentence, words) in enumerate(zip(map(forgiven, sentences), targets, strict=True)):
        if sentence.problem:
            problems.append(sentence.message)
        elif not sentence.tree or not words:
            bitext.set_aside["empty"] += 1
        elif limit_length and too_long(sentence.tree, words):
            bitext.set_aside["too long"] += 1
        else:
            if link_lines is not None:
                try:
                    links = parse_links(link_lines[index], len(sentence.tree.words), len(words))
                except InputError as error:
                    problems.append(f"{link_name}:{index + 1}: {error}")
                    continue
                bitext.links.append(links)
            bitext.trees.append(sentence.tree)
            bitext.targets.append(words)
    if not skip_bad:
        refuse_bad(problems)
    if problems:
        bitext.set_aside["bad"] = len(problems)
    if not bitext.trees:
        reasons = ", ".join(f"{count} {reason}" for reason, count in bitext.set_aside.items())
        raise InputError(
            f"{name_of(source, 'the source')} has no usable pair ({reasons or 'empty'})"
        )
    if len({tree.kind for tree in bitext.trees}) > 1:
        raise InputError("the source mixes bracketed and dependency trees")
    return bitext


def _link_lines(source: LinkSource) -> list[str]:
    if not isinstance(source, str | os.PathLike):
        source = (line if isinstance(line, str) else format_links(line) for line in source)
    return list(read_lines(source))
