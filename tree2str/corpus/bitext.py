"""A parsed bitext, checked as a whole before any long work begins."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

from tree2str.corpus.intake import Intake
from tree2str.corpus.parsing import forgiven
from tree2str.corpus.passages import Reading
from tree2str.corpus.slips import Texts, slipped_pairs
from tree2str.formats.detection import is_parsed, refuse_other_formats, require_plain
from tree2str.formats.kinds import require_sentences
from tree2str.formats.lines import FilePath, display_name, is_path, is_stream, read_lines, tokens
from tree2str.formats.links import Links, format_links, parse_links
from tree2str.formats.sentence import Pending, Sentence, parsed
from tree2str.formats.sources import is_text
from tree2str.formats.trees import TreeSource, is_tree_object, read_arriving, read_pending
from tree2str.runtime.errors import InputError
from tree2str.runtime.progress import tracked
from tree2str.syntax.tree import KIND_NAMES, Tree

#: A file, or sentences in memory, each a string or a list of words.
TextSource: TypeAlias = FilePath | Iterable[str | Sequence[str]]
#: Text, or trees of which the written words are taken.
TargetSource: TypeAlias = TextSource | TreeSource
LinkSource: TypeAlias = FilePath | Iterable[str | Links]

#: Pairs with more words on either side, or more nodes, are not trained on.
MAX_TRAINING_WORDS = 100
MAX_TRAINING_NODES = 500


@dataclass
class Bitext:
    trees: list[Tree] = field(default_factory=list)
    targets: list[list[str]] = field(default_factory=list)
    links: list[Links] = field(default_factory=list)  # empty unless the user gave them
    target_sentences: list[Pending] = field(default_factory=list)  # if the targets came parsed
    set_aside: Counter[str] = field(default_factory=Counter)  # by reason
    problems: list[str] = field(default_factory=list)  # of the bad sentences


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


def read_plain(source: TextSource, name: str) -> list[list[str]]:
    """`read_text`, refusing trees."""
    require_sentences(source)
    text = read_text(source)
    require_plain([" ".join(words) for words in text[:200]], name)
    return text


class Targets(NamedTuple):
    """The target side, which may have come as text or as trees."""

    words: list[list[str]]
    sentences: list[Pending]  # empty unless it came parsed
    bad: dict[int, Sentence]  # by index, the trees that could not be read

    @classmethod
    def read(cls, target: TargetSource) -> "Targets":
        """Of a tree, the words are taken as they are written."""
        require_sentences(target)
        if isinstance(target, str | os.PathLike):
            name, lines = display_name(target), list(read_lines(target))
            refuse_other_formats(lines, name)
            if not is_parsed(lines):
                return cls(read_text(lines), [], {})
            pending = list(read_arriving(iter([lines]), name))
        elif _are_trees(items := list(target)):
            pending = list(read_pending(items))
        else:
            return cls(read_text(items), [], {})
        targets = cls([], pending, {})
        for index, sentence in enumerate(parsed(pending)):
            targets.words.append(list(map(sys.intern, sentence.written_words())))
            if sentence.problem:
                targets.bad[index] = sentence
        return targets


def _are_trees(items: Sequence[Any]) -> bool:
    """Whether targets in memory are trees, and not strings or lists of words."""
    if all(isinstance(item, str) for item in items):
        return not is_text(items) and is_parsed(chain.from_iterable(map(str.splitlines, items)))
    return any(map(is_tree_object, items))


def read_pairs(
    source: TreeSource,
    target: TargetSource,
    intake: Intake,
    strict: bool = True,
    markup: bool = False,
    reading: Reading = Reading.BARE,
) -> tuple[list[Pending], list[list[str]]]:
    """Both sides, equal in number. Bad sentences are left for the caller.

    A target tree that is bad makes its source bad. Unless `strict`, text that looks untokenised
    is taken as it is.
    """
    sentences, targets = _read_sides(source, target, intake, strict, markup, not strict, reading)
    return sentences, targets.words


def _read_sides(
    source: TreeSource,
    target: TargetSource,
    intake: Intake,
    strict: bool,
    markup: bool,
    linked: bool,
    reading: Reading = Reading.BARE,
) -> tuple[list[Pending], Targets]:
    if source == "-" and target == "-":
        raise InputError("only one side can come from standard input")
    source_name, target_name = name_of(source, "the source"), name_of(target, "the target")
    targets = Targets.read(target)
    target_count = target_name, len(targets.words)
    if intake.parsing:  # Parsing is long work, so count first.
        if (lines := _text_lines(source)) is not None:
            require_equal_counts((source_name, len(lines)), target_count)
    elif targets.sentences and intake.needs_trees and _text_lines(source):
        raise InputError(
            f"{target_name} holds parse trees, but {source_name} is plain text. Are the two "
            "swapped? The source comes first, and it must be parsed (`tree2str parse`)"
        )
    words = intake.words(targets.words, target_name, strict and not targets.sentences, linked)
    pending = intake.sentences(
        source, markup=markup, as_written=not strict, linked=linked, reading=reading
    )
    title = "Parsing" if intake.parsing else "Reading"
    sentences = list(tracked(pending, title, "lines", lambda: len(words)))
    require_equal_counts((source_name, len(sentences)), target_count)
    for index, bad in targets.bad.items():
        sentences[index] = bad._replace(problem=f"in the target, {bad.problem}")
    return sentences, targets._replace(words=words)


def _text_lines(source: TreeSource) -> Sequence[Any] | None:
    """The lines of a source that is plain text, if it can be read twice."""
    if not isinstance(source, str | os.PathLike):
        return source if isinstance(source, Sequence) and is_text(source) else None
    if source == "-" or is_stream(source) or is_parsed(read_lines(source)):
        return None
    return list(read_lines(source))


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


class RawBitext(NamedTuple):
    """Sides that are equal in number, and otherwise not yet checked."""

    sentences: list[Pending]
    targets: list[list[str]]
    links: list[tuple[str, str]]  # each line's place and text, if the user gave any
    name: str
    target_sentences: Sequence[Pending] = ()  # one for each target, if those came parsed
    slipped: Sequence[bool] = ()  # one for each pair, if any has slipped

    @classmethod
    def read(
        cls, source: TreeSource, target: TargetSource, alignment: LinkSource | None, intake: Intake
    ) -> "RawBitext":
        sentences, targets = _read_sides(
            source, target, intake, strict=True, markup=False, linked=alignment is not None
        )
        intake.require_tokenized_source(sentences, name_of(source, "the source"))
        name, links = name_of(alignment, "the alignment"), []
        if alignment is not None:
            links = [(f"{name}:{n}", line) for n, line in enumerate(_link_lines(alignment), 1)]
            while len(links) > len(sentences) and not tokens(links[-1][1]):
                links.pop()  # Blank lines after the last pair belong to none.
            require_equal_counts((name, len(links)), ("the bitext", len(sentences)))
        return cls(
            sentences=list(map(forgiven, sentences)),
            targets=targets.words,
            links=links,
            name=name_of(source, "the source"),
            target_sentences=targets.sentences,
        )

    def between(self, first: int, end: int) -> "RawBitext":
        return self._replace(
            sentences=self.sentences[first:end],
            targets=self.targets[first:end],
            links=self.links[first:end],
            target_sentences=self.target_sentences[first:end],
            slipped=self.slipped[first:end],
        )

    def checked_for_slips(self, skip_bad: bool) -> "RawBitext":
        """With the pairs marked whose sides have slipped. Many stop it, unless `skip_bad`."""
        source, target = Texts.of_pending(self.sentences), Texts.of(self.targets)
        if slipped := slipped_pairs(source, target, f"{self.name} and its translation", skip_bad):
            return self._replace(slipped=[index in slipped for index in range(len(self.targets))])
        return self

    def sort_out(self, limit_length: bool = True) -> Bitext:
        """The usable pairs, and what is wrong with the others."""
        bitext = Bitext()
        for index, (sentence, words) in enumerate(
            zip(parsed(self.sentences), self.targets, strict=True)
        ):
            if sentence.problem:
                bitext.problems.append(sentence.message)
            elif sentence.lattice:
                bitext.problems.append(f"{sentence.place}: a lattice cannot be trained on")
            elif self.slipped and self.slipped[index]:
                bitext.set_aside["slipped"] += 1
            elif not sentence.tree or not words:
                bitext.set_aside["empty"] += 1
            elif limit_length and too_long(sentence.tree, words):
                bitext.set_aside["too long"] += 1
            else:
                if self.links:
                    place, line = self.links[index]
                    try:
                        bitext.links.append(parse_links(line, len(sentence.tree.words), len(words)))
                    except InputError as error:
                        bitext.problems.append(f"{place}: {error}")
                        continue
                bitext.trees.append(sentence.tree)
                bitext.targets.append(words)
                bitext.target_sentences += self.target_sentences[index : index + 1]
        bitext.set_aside += Counter(bad=len(bitext.problems))
        return bitext

    def kind_of(self, kinds: set[str], set_aside: Counter[str]) -> str:
        """The one kind of tree among the usable pairs."""
        if not kinds:
            reasons = ", ".join(f"{count} {reason}" for reason, count in set_aside.items())
            raise InputError(f"{self.name} has no usable pair ({reasons or 'empty'})")
        if len(kinds) > 1:
            raise InputError(
                f"{self.name} mixes {' and '.join(KIND_NAMES[k] for k in sorted(kinds))}"
            )
        return min(kinds)


def read_bitext(
    source: TreeSource,
    target: TargetSource,
    alignment: LinkSource | None = None,
    skip_bad: bool = False,
    limit_length: bool = True,
    intake: Intake | None = None,
) -> Bitext:
    """The usable pairs, all in memory. Bad sentences stop it unless `skip_bad`."""
    raw = RawBitext.read(source, target, alignment, intake or Intake())
    bitext = raw.sort_out(limit_length)
    if not skip_bad:
        refuse_bad(bitext.problems)
    raw.kind_of({tree.kind for tree in bitext.trees}, bitext.set_aside)
    return bitext


def _link_lines(source: LinkSource) -> list[str]:
    if not isinstance(source, str | os.PathLike):
        source = (line if isinstance(line, str) else format_links(line) for line in source)
    return list(read_lines(source))
