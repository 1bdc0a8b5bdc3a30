"""A dev set: sentences to tune on, each with one or more references."""

import logging
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tree2str.corpus.bitext import TextSource, name_of, read_pairs, refuse_bad
from tree2str.corpus.intake import Intake
from tree2str.corpus.parsing import forgiven
from tree2str.corpus.passages import Reading
from tree2str.corpus.preparation import source_key
from tree2str.corpus.slips import Texts, slipped_pairs
from tree2str.formats.sentence import Sentence, parsed
from tree2str.formats.trees import TreeSource
from tree2str.runtime.errors import InputError

log = logging.getLogger(__name__)


class DevSet(NamedTuple):
    sentences: list[Sentence]
    references: list[tuple[list[str], ...]]  # [sentence] the words of each of its references


def read_dev(
    source: TreeSource,
    references: Sequence[TextSource],
    skip_bad: bool,
    intake: Intake,
    markup: bool = False,
) -> DevSet:
    """The dev sentences that have words and a reference, and each one's references."""
    if not references:
        raise InputError("tuning needs at least one reference")
    pending, first = read_pairs(
        source, references[0], intake, markup=markup, reading=Reading.PASSAGE
    )
    sentences = list(parsed(map(forgiven, pending)))
    others = []
    for reference in references[1:]:
        pending, words = read_pairs(sentences, reference, intake)
        sentences = list(parsed(pending))  # A bad tree of this reference has made its source bad.
        others.append(words)
    if not skip_bad:
        refuse_bad([sentence.message for sentence in sentences if sentence.problem])
    sources = Texts.of_pending(sentences)
    for reference, texts in zip(references, [first, *others], strict=True):
        name = f"{name_of(source, 'the dev set')} and {name_of(reference, 'its reference')}"
        for index in slipped_pairs(sources, Texts.of(texts), name, skip_bad):
            texts[index] = []
    wanted = [tuple(filter(None, texts)) for texts in zip(first, *others, strict=True)]
    usable = [index for index, texts in enumerate(wanted) if texts and sentences[index].tree]
    if not usable:
        raise InputError(f"{name_of(source, 'the dev set')} has no usable pair to tune on")
    return DevSet([sentences[index] for index in usable], [wanted[index] for index in usable])


def warn_of_overlap(dev: Sequence[Sentence], train: Iterable[Sequence[str]]) -> None:
    known = set(map(source_key, train))
    if shared := sum(source_key(sentence.tree.words) in known for sentence in dev):
        log.warning(
            "%d of %d dev sources are also in train, so tuning will overrate memorised rules. "
            "`tree2str prepare` makes a split without overlap",
            shared,
            len(dev),
        )
