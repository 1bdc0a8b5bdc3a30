"""The fragment system's declaration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.model import OrderModel, learn_order
from tree2str.runtime.arrays import Ragged
from tree2str.runtime.workers import Lazy
from tree2str.store.stored import StoredModel
from tree2str.syntax.tree import Tree
from tree2str.systems.channel import channel_grammar
from tree2str.systems.channel_listings import INSERT, REORDER, TRANSLATE
from tree2str.systems.common import language_models
from tree2str.systems.fragment.grammar import PRUNINGS, FragmentGrammar, fragment_extraction
from tree2str.systems.fragment.notation import describe_fragment, fragment_labels
from tree2str.systems.fragment.spans import Spans, encode_spans
from tree2str.systems.lesson import SMALL_CORPUS, Addition, Lesson, start_stage
from tree2str.systems.rules.addition import added_evidence
from tree2str.systems.rules.building import Extraction, arcs_by_shard
from tree2str.systems.rules.listing import Notation
from tree2str.systems.rules.system import by_shard, rule_table
from tree2str.systems.rules.table import Rulebook
from tree2str.systems.rules.tree_system import RuleSearcher, TreeRuleSystem, direct_model
from tree2str.systems.searcher import Searcher


@dataclass(frozen=True, kw_only=True)
class FragmentSystem(TreeRuleSystem):
    name = "fragment"
    rule_name = "fragments"
    encoding = Spans
    prunings = PRUNINGS
    samples_above = SMALL_CORPUS
    tables = {
        "reorder": REORDER._replace(
            note="In a fragment model the rules, not this table, order most nodes. "
            "It is used where no rule matches."
        ),
        "insert": INSERT,
        "translate": TRANSLATE,
        "rules": Notation(describe_fragment, fragment_labels).listing(),
    }
    editable = ("reorder", "insert", "translate")
    weights = {
        "reorder": 1.61,
        "insert": 2.73,
        "insert_word": 0.01,
        "insert_here": 1.57,
        "translate": 4.26,
        "inverse": 1.46,
        "words": -1.04,
        "insertions": -0.59,
        "deletions": -3.79,
        "unlearned": -2.39,
        "spelling": 1.9,
        "guess": 1.91,
        "rules": 1.11,
        "rule": 2.93,
        "rule_inverse": 1.41,
        "lexical": 0.95,
        "lexical_inverse": 0.83,
        "seen_once": -1.82,
        "seen_twice": -0.86,
        "rule_insertions": 1.31,
        "rule_deletions": 2.33,
        "relaxed": -2.68,
        "in_labels": 3.04,
        "direct": 1.96,
        "direct_linked": 2.2,
        "direct_inserted": 1.61,
        "direct_dropped": 0.96,
        "order": 2.18,
        "channel": -4.72,
        "structural": -1.75,
        "partial": -0.28,
        "lm": 1.24,
        "class_lm": 1.32,
    }

    def encode(self, trees: Sequence[Tree], words: Ragged, labels: Vocabulary) -> Spans:
        return encode_spans(trees, words, labels)

    def learn(self, lesson: Lesson) -> dict[str, Any]:
        corpus, stash, workers = lesson.corpus, lesson.stash, lesson.workers

        def order_model() -> OrderModel:
            return learn_order(corpus.arcs, lesson.aligned.target_places(), self.seed)

        def extraction() -> Extraction:
            evidence = by_shard(self.evidence(lesson, lesson.aligned), corpus)
            return fragment_extraction(corpus.encoded, evidence, len(corpus.arcs.words))

        order = start_stage("order", OrderModel, order_model, stash, workers)
        arcs = arcs_by_shard(corpus.arcs, corpus.shards)
        rules = self.learn_rules(Lazy(extraction), arcs, lesson)
        return rules | {"order": order()}

    @classmethod
    def added_rules(cls, stored: StoredModel, addition: Addition) -> Rulebook:
        source, labels = addition.aligned.source, stored.vocabularies.labels
        spans = [
            Lazy(partial(encode_spans, [addition.trees[p] for p in own], source.take(own), labels))
            for own in addition.shards
        ]
        evidence = by_shard(added_evidence(stored, addition.aligned), addition)
        extraction = fragment_extraction(spans, evidence, len(source.values))
        return cls.count_added(stored, extraction, addition.workers)

    @classmethod
    def searcher(cls, stored: StoredModel) -> Searcher:
        order = stored.table("order", OrderModel)
        grammar = FragmentGrammar(
            rule_table(stored), direct_model(stored), order, channel_grammar(stored)
        )
        return RuleSearcher(grammar, language_models(stored))
