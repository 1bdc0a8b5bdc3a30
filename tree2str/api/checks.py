"""Whether input suits a model."""

import logging
from collections.abc import Iterable, Sequence
from typing import NoReturn

from tree2str.corpus.bitext import TextSource, name_of, read_pairs, refuse_bad
from tree2str.corpus.intake import Intake
from tree2str.corpus.parsing import forgiven
from tree2str.corpus.preparation import source_key
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeSource
from tree2str.runtime.errors import InputError
from tree2str.store.parts import Parts
from tree2str.syntax.tree import KIND_NAMES, PARSED, TAGGED

log = logging.getLogger(__name__)

#: The warning about labels waits until it has seen this many.
LEAST_LABELS = 5


def require_kind(sentence: Sentence, kinds: Sequence[str]) -> None:
    if sentence.tree and sentence.tree.kind not in kinds and not sentence.lattice:
        refuse_kind(sentence.place, sentence.tree.kind, kinds)


def refuse_kind(place: str, kind: str, kinds: Sequence[str]) -> NoReturn:
    wanted = " or ".join(KIND_NAMES[name] for name in kinds)
    hint = "" if kind in PARSED else ". Parse it first (`tree2str parse`)"
    raise InputError(f"{place}: expected {wanted}, but found {KIND_NAMES[kind]}{hint}")


class TreeCheck:
    """Refuses the wrong kind of tree, and warns once if the labels so far are mostly unseen."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._labels = self._unseen = 0
        self._warned = False

    def __call__(self, sentence: Sentence) -> Sentence:
        require_kind(sentence, self._parts.kinds)
        if TAGGED in self._parts.kinds or sentence.lattice:
            return sentence
        known = self._parts.vocabularies.labels.ids
        unseen = [node.label for node in sentence.tree.nodes if node.label not in known]
        self._labels += len(sentence.tree.nodes[:-1])
        self._unseen += len(unseen)
        if not self._warned and LEAST_LABELS <= self._labels < 2 * self._unseen:
            self._warned = True
            log.warning(
                "%s: most labels (%s) were never seen in training. "
                "These trees probably follow another annotation scheme, and will translate badly",
                sentence.place,
                ", ".join(list(dict.fromkeys(unseen))[:5]),
            )
        return sentence


def read_dev(
    source: TreeSource,
    references: Sequence[TextSource],
    skip_bad: bool,
    intake: Intake,
    markup: bool = False,
) -> tuple[list[Sentence], list[tuple[list[str], ...]]]:
    """The dev sentences that have words and a reference, and each one's references."""
    if not references:
        raise InputError("tuning needs at least one reference")
    pending, first = read_pairs(source, references[0], intake, markup=markup)
    sentences = list(parsed(map(forgiven, pending)))
    others = [read_pairs(sentences, reference, intake)[1] for reference in references[1:]]
    if not skip_bad:
        refuse_bad([sentence.message for sentence in sentences if sentence.problem])
    wanted = [tuple(filter(None, texts)) for texts in zip(first, *others, strict=True)]
    usable = [index for index, texts in enumerate(wanted) if texts and sentences[index].tree]
    if not usable:
        raise InputError(f"{name_of(source, 'the dev set')} has no usable pair to tune on")
    return [sentences[index] for index in usable], [wanted[index] for index in usable]


def warn_of_overlap(dev: Sequence[Sentence], train: Iterable[Sequence[str]]) -> None:
    known = set(map(source_key, train))
    if shared := sum(source_key(sentence.tree.words) in known for sentence in dev):
        log.warning(
            "%d of %d dev sources are also in train, so tuning will overrate memorised rules. "
            "`tree2str prepare` makes a split without overlap",
            shared,
            len(dev),
        )
