"""The phrase system's declaration."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from tree2str.formats.lines import FilePath
from tree2str.formats.sentence import Pending
from tree2str.preorder.methods import DEFAULT_ORDERS, LEARNED, MAX_ORDERS, Preordering
from tree2str.runtime.errors import InputError, require_range
from tree2str.runtime.stash import Stash
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import PARSED, TAGGED, TEXT
from tree2str.systems.channel_listings import INSERT, TRANSLATE
from tree2str.systems.lesson import Addition, Lesson
from tree2str.systems.phrase.grammar import learn_phrases
from tree2str.systems.phrase.listings import ORIENTATION_TABLE, PHRASES
from tree2str.systems.phrase.preordering import learn_to_preorder, preordered, preordered_addition
from tree2str.systems.phrase.searcher import PhraseConstraints, PhraseSearcher
from tree2str.systems.rules.addition import added_evidence
from tree2str.systems.rules.system import RuleSystem, by_shard
from tree2str.systems.rules.table import Rulebook
from tree2str.systems.searcher import Searcher
from tree2str.systems.stacks.constraints import STACK_OPTIONS, Constraints

DISTORTION_LIMIT = 12
PREORDERED_DISTORTION_LIMIT = 6


@dataclass(frozen=True, kw_only=True)
class PhraseSystem(RuleSystem):
    name = "phrase"
    rule_name = "phrases"
    reads = (*PARSED, TAGGED, TEXT)
    search_options = (*STACK_OPTIONS, "orders")
    tables = {
        "reorder": ORIENTATION_TABLE,
        "insert": INSERT,
        "translate": TRANSLATE,
        "rules": PHRASES.listing(),
    }
    weights = {
        "translate": 3.13,
        "inverse": 1.11,
        "words": 0.21,
        "deletions": -3.13,
        "unlearned": -2.6,
        "spelling": 2.23,
        "guess": 2.21,
        "rules": 0.96,
        "rule": 1.66,
        "rule_inverse": 0.83,
        "lexical": 1.32,
        "lexical_inverse": 0.66,
        "seen_once": -2.75,
        "seen_twice": -0.87,
        "rule_insertions": 2.97,
        "rule_deletions": 0.82,
        "in_left": 1.81,
        "in_right": 2.68,
        "channel": -2.91,
        "lattice": 1.74,
        "distortion": 0.29,
        "to_previous_monotone": 2.34,
        "to_previous_swap": 1.35,
        "to_previous_discontinuous": 2.49,
        "to_next_monotone": 1.15,
        "to_next_swap": 1.11,
        "to_next_discontinuous": 2.46,
        "lm": 0.97,
        "class_lm": 0.83,
    }

    preorder: FilePath | None = None  # a method that learns, or a rule file
    distortion_limit: int | None = None  # the model's own default

    def __post_init__(self) -> None:
        super().__post_init__()
        Constraints(self.distortion_limit or 0)

    @cached_property
    def _given_rules(self) -> Preordering | None:
        if self.preorder is None or self.preorder in LEARNED:
            return None
        return Preordering.read(self.preorder)

    def settings(self) -> dict[str, Any]:
        settings = super().settings()
        if self._given_rules:
            settings["preorder"] = "rules"
        if self.preorder != "classes":  # The other methods draw nothing at random.
            del settings["seed"]
        if not self.trains_channel:
            del settings["transforms"], settings["iterations"]
        return settings

    def inputs(self) -> Iterator[str]:
        yield from super().inputs()
        if self._given_rules:
            yield self._given_rules.rules

    @property
    def kinds(self) -> tuple[str, ...]:
        if self._given_rules:
            return self._given_rules.open()[1]
        return LEARNED[str(self.preorder)] if self.preorder else self.reads

    @property
    def trains_channel(self) -> bool:
        return self.preorder == "trees"

    @property
    def rereads_corpus(self) -> bool:
        return self.preorder is not None

    def require_fit(self, sentences: Iterable[Pending]) -> None:
        if self._given_rules:
            self._given_rules.require_fit(sentences)

    def learn(self, lesson: Lesson) -> dict[str, Any]:
        corpus, aligned, preordering = lesson.corpus, lesson.aligned, self._given_rules
        if self.preorder in LEARNED:
            learn = partial(learn_to_preorder, str(self.preorder), lesson, self.seed)
            preordering = lesson.stash.get("preordering", Preordering, learn)
        if preordering:
            aligned = preordered(preordering, lesson)
        evidence = by_shard(self.evidence(lesson, aligned), corpus)
        rules = learn_phrases(evidence, len(corpus.arcs.words), lesson.stash, lesson.workers)
        return {"rules": self.vetted(rules, lesson), "preordering": preordering}

    @classmethod
    def added_rules(cls, stored: StoredModel, addition: Addition) -> Rulebook:
        aligned = addition.aligned
        if preordering := stored.table("preordering", Preordering | None):
            aligned = preordered_addition(preordering, addition)
        evidence = by_shard(added_evidence(stored, aligned), addition)
        return learn_phrases(evidence, len(aligned.source.values), Stash(), addition.workers)

    @classmethod
    def searcher(cls, stored: StoredModel) -> Searcher:
        return PhraseSearcher(stored)

    @classmethod
    def constraints(cls, stored: StoredModel, options: Mapping[str, Any]) -> PhraseConstraints:
        settings = stored.manifest.settings
        if "orders" in options and not settings["preorder"]:
            raise InputError("--orders is for a model that was trained with --preorder")
        orders = options.get("orders", DEFAULT_ORDERS)
        require_range("orders", orders, 1, MAX_ORDERS)
        limit = settings["distortion_limit"]
        if limit is None:
            limit = PREORDERED_DISTORTION_LIMIT if settings["preorder"] else DISTORTION_LIMIT
        return PhraseConstraints(Constraints.given(options, limit), orders)
