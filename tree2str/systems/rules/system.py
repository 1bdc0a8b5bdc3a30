"""What the systems that extract rules have in common."""

import logging
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.align.grid import MANY_WORDS
from tree2str.channel.support import Support
from tree2str.lexicon.literals import is_literal
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.errors import require_range
from tree2str.runtime.workers import Lazy
from tree2str.store.stored import StoredModel
from tree2str.systems.common import support_of
from tree2str.systems.lesson import Addition, Corpus, Lesson
from tree2str.systems.rules.addition import phrase_counts
from tree2str.systems.rules.doubt import with_doubts
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.rules.merging import merged, without_words
from tree2str.systems.rules.migration import upgrade_rules
from tree2str.systems.rules.table import Rulebook, RuleTable
from tree2str.systems.system import System

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class RuleSystem(System):
    """It stores a Rulebook under the name "rules"."""

    adapts = True
    samples_above = MANY_WORDS
    unsearched = ("rules.notes", "rules.sources.", "rules.labels")

    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_range("seed", self.seed, 0)

    def evidence(self, lesson: Lesson, aligned: Aligned) -> Evidence:
        """`aligned` is the lesson's, with any changes that the system makes."""
        log.info("Extracting %s", self.rule_name)
        sides = lesson.corpus.vocabularies[:2]
        literal = [np.array(list(map(is_literal, side.words))) for side in sides]
        evidence = Evidence.of(aligned, literal, [side.punctuation() for side in sides])
        _, targets = aligned.link_tokens()
        evidence.target.values["stray"][targets[aligned.joins(lesson.strays)]] = True
        return evidence

    def vetted(self, rules: Rulebook, lesson: Lesson) -> Rulebook:
        """The rules as they are stored: those that the search must not try are noted."""
        return with_doubts(rules, Support.of(lesson.channel, lesson.corpus.vocabularies))

    @classmethod
    @abstractmethod
    def added_rules(cls, stored: StoredModel, addition: Addition) -> Rulebook:
        """The rules of the corrections alone."""

    @classmethod
    def update(cls, stored: StoredModel, addition: Addition) -> dict[str, Any]:
        old, new = stored.table("rules", Rulebook), cls.added_rules(stored, addition)
        if not len(new.notes):
            return {}
        support = support_of(stored)
        return {"rules": with_doubts(merged(old, new, addition.weight), support)}

    @classmethod
    def forget(cls, stored: StoredModel, words: Array) -> dict[str, Any]:
        return {"rules": without_words(stored.table("rules", Rulebook), words)}

    @classmethod
    def phrase_counts(cls, stored: StoredModel, phrases: Ragged) -> Array:
        return phrase_counts(stored.table("rules", Rulebook), phrases)

    @classmethod
    def upgrade(cls, arrays: Mapping[str, Array], version: int) -> Mapping[str, Array]:
        return upgrade_rules(arrays, version)


def by_shard(evidence: Evidence, corpus: Corpus | Addition) -> list[Lazy[Evidence]]:
    return [Lazy(partial(evidence.take, pairs)) for pairs in corpus.shards]


def rule_table(stored: StoredModel) -> RuleTable:
    return stored.table("rules.table", RuleTable)
