"""`Model.update`: check and read all input, and then teach the model."""

import logging
import os

from tree2str.corpus.bitext import (
    RawBitext,
    Targets,
    TargetSource,
    name_of,
    refuse_bad,
    require_equal_counts,
)
from tree2str.corpus.intake import Intake
from tree2str.corpus.passages import Reading
from tree2str.decoding.admission import TreeCheck
from tree2str.decoding.memory import Correction, source_of
from tree2str.formats.corrections import read_corrections
from tree2str.formats.lines import FilePath, display_name
from tree2str.formats.sentence import Pending, parsed
from tree2str.formats.trees import TreeSource
from tree2str.lexicon.terms import Terms
from tree2str.runtime.errors import InputError
from tree2str.runtime.workers import Workers
from tree2str.store.stored import StoredModel
from tree2str.systems import registry
from tree2str.training.spelling import with_new_spellings
from tree2str.training.terms import GivenTerms, with_terms
from tree2str.training.update import Pair, corrected

log = logging.getLogger(__name__)


def update(
    stored: StoredModel,
    intake: Intake,
    source: TreeSource | None,
    target: TargetSource | None,
    *,
    dictionary: Terms | None,
    glossary: Terms | None,
    skip_bad: bool,
    jobs: int | None,
) -> StoredModel:
    may_slip = target is not None  # Pairs that were saved together cannot get out of step.
    if target is None and isinstance(source, str | os.PathLike):
        source, target = _from_one_file(source, intake)
    if (source is None) != (target is None):
        raise InputError("corrections need both their sources and their translations")
    if source is None and dictionary is None and glossary is None:
        raise InputError("give corrections (SOURCE TARGET), --dictionary or --glossary")
    system, workers = registry.find(stored.manifest.system), Workers(jobs)
    terms = GivenTerms.read(glossary, dictionary, intake)
    terms.require_direction(stored.vocabularies)
    if source is not None and target is not None:
        stored, pairs = _read_corrections(source, target, stored, intake, skip_bad, may_slip)
        stored = corrected(stored, system, pairs, terms.entries(stored), workers)
        log.info("Learned %d correction(s)", len(pairs))
    return with_terms(stored, system, terms)


def _from_one_file(path: FilePath, intake: Intake) -> tuple[list[Pending], list[str]]:
    """The corrections that `serve` saved. Each source is read alone, as text or as a tree."""
    try:
        pairs = read_corrections(path)
    except InputError as error:
        raise InputError(
            f"corrections need both their sources and their translations. {error}"
        ) from None
    if not pairs:
        raise InputError(f"{display_name(path)} has no correction")
    sources = [
        line._replace(place=f"{display_name(path)}, correction {number}")
        for number, (source, _) in enumerate(pairs, 1)
        for line in intake.sentences([source], reading=Reading.PASSAGE)
    ]
    return sources, [target for _, target in pairs]


def _read_corrections(
    source: TreeSource,
    target: TargetSource,
    stored: StoredModel,
    intake: Intake,
    skip_bad: bool,
    may_slip: bool,
) -> tuple[StoredModel, list[Pair]]:
    """Sources are read as decoding reads them, so that it finds them again.

    The model comes back with the true case of their new words.
    """
    if source == "-" and target == "-":
        raise InputError("only one side can come from standard input")
    source_name, target_name = name_of(source, "the source"), name_of(target, "the target")
    targets = Targets.read(target)
    pending = intake.sentences(source, reading=Reading.PASSAGE)
    sentences = list(map(TreeCheck(stored), parsed(pending)))
    require_equal_counts((source_name, len(sentences)), (target_name, len(targets.words)))
    texts = (" ".join(sentence.tree.words) for sentence in sentences)
    stored = with_new_spellings(stored, intake, targets.words, texts)
    learned = intake.knowing(stored).words(targets.words, target_name, not targets.sentences)
    raw = RawBitext(list(sentences), learned, [], source_name)
    if may_slip:
        raw = raw.checked_for_slips(skip_bad)

    pairs, problems = [], [bad.message for bad in targets.bad.values()]
    for index, (sentence, parts) in enumerate(zip(sentences, targets.words, strict=True)):
        if sentence.problem:
            problems.append(sentence.message)
        elif sentence.lattice:
            problems.append(f"{sentence.place}: a lattice cannot be corrected")
        elif bool(sentence.tree) != bool(parts) and index not in targets.bad:
            problems.append(f"{sentence.place}: one side of this correction is empty")
        elif parts and not (raw.slipped and raw.slipped[index]):
            words = intake.tokenizer.split(parts) if intake.divides else list(parts)
            text = intake.tokenizer.detokenize(words) if targets.sentences else " ".join(parts)
            correction = Correction(
                source=source_of(sentence),
                is_passage=bool(sentence.passage),
                text=text,
                words=words,
                learned=learned[index],
                length=len(sentence.tree.words),
                links=[],
            )
            pairs.append(Pair(sentence.tree, correction))
    if not skip_bad:
        refuse_bad(problems)
    elif problems:
        log.warning("set aside %d bad correction(s). The first: %s", len(problems), problems[0])
    if not pairs:
        raise InputError(f"{source_name} has no usable correction")
    return stored, pairs
