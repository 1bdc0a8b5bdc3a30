"""The treelet system's declaration."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tree2str.order.fronting import Fronting, Roles, find_fronted, learn_fronting
from tree2str.order.model import OrderModel, learn_order
from tree2str.order.pairs import encode_arcs
from tree2str.runtime.arrays import Array
from tree2str.runtime.workers import Lazy
from tree2str.store.stored import StoredModel
from tree2str.systems.channel import channel_grammar
from tree2str.systems.channel_listings import INSERT, TRANSLATE
from tree2str.systems.common import channel_tables, language_models
from tree2str.systems.lesson import Addition, Lesson, start_stage
from tree2str.systems.rules.addition import added_evidence
from tree2str.systems.rules.building import Extraction, arcs_by_shard
from tree2str.systems.rules.listing import Notation
from tree2str.systems.rules.system import rule_table
from tree2str.systems.rules.table import Rulebook
from tree2str.systems.rules.tree_system import RuleSearcher, TreeRuleSystem, direct_model
from tree2str.systems.searcher import Searcher
from tree2str.systems.treelet.grammar import TreeletGrammar, treelet_extraction, with_stand_ins
from tree2str.systems.treelet.migration import with_fronting
from tree2str.systems.treelet.notation import describe_treelet, treelet_labels
from tree2str.systems.treelet.placements import PLACEMENTS
from tree2str.systems.treelet.relinking import link_fronted, with_leaves_whole


@dataclass(frozen=True, kw_only=True)
class TreeletSystem(TreeRuleSystem):
    name = "treelet"
    rule_name = "treelets"
    tables = {
        "reorder": PLACEMENTS,
        "insert": INSERT,
        "translate": TRANSLATE,
        "rules": Notation(describe_treelet, treelet_labels).listing(),
    }
    weights = {
        "translate": 4.87,
        "inverse": 0.78,
        "words": -0.67,
        "deletions": -4.29,
        "unlearned": -2.68,
        "spelling": 2.51,
        "guess": 2.51,
        "rules": 1.47,
        "rule": 2.54,
        "rule_inverse": 2.22,
        "lexical": 0.73,
        "lexical_inverse": 0.47,
        "seen_once": -1.95,
        "seen_twice": -0.42,
        "rule_insertions": 1.73,
        "rule_deletions": 0.64,
        "relaxed": -2.32,
        "in_labels": 2.1,
        "direct": 2.71,
        "direct_linked": 1.46,
        "direct_inserted": 2.16,
        "direct_dropped": 0.82,
        "order": 3.51,
        "channel": -5.38,
        "wildcard": 1.66,
        "wildcard_words": -1.59,
        "lm": 1.23,
        "class_lm": 0.81,
    }

    def learn(self, lesson: Lesson) -> dict[str, Any]:
        corpus, aligned = lesson.corpus, lesson.aligned
        stash, workers = lesson.stash, lesson.workers
        roles = Roles.of(corpus.vocabularies.labels)
        if corpus.links is None:  # The user's own links stay as they are.
            aligned = with_leaves_whole(aligned, corpus.arcs.heads)
            aligned = link_fronted(aligned, find_fronted(corpus.arcs, roles).markers)
        # A link made only once is often a guess from position, which would blur the table.
        surer_places = aligned.repeated().target_places()
        fronting = learn_fronting(corpus.arcs, surer_places, roles)
        del surer_places
        arcs, in_place, _, _ = fronting.apply(corpus.arcs, roles)

        def order_model() -> OrderModel:
            shown, places = arcs.reordered(in_place), aligned.target_places()[in_place]
            return learn_order(shown, with_stand_ins(shown, places), self.seed)

        def extraction() -> Extraction:
            evidence = self.evidence(lesson, aligned)
            punctuation = corpus.vocabularies.target.punctuation()
            return treelet_extraction(arcs, evidence, corpus.shards, punctuation)

        order = start_stage("order", OrderModel, order_model, stash, workers)
        rules = self.learn_rules(Lazy(extraction), arcs_by_shard(arcs, corpus.shards), lesson)
        return rules | {"order": order(), "fronting": fronting}

    @classmethod
    def upgrade(cls, arrays: Mapping[str, Array], version: int) -> Mapping[str, Array]:
        return with_fronting(super().upgrade(arrays, version))

    @classmethod
    def added_rules(cls, stored: StoredModel, addition: Addition) -> Rulebook:
        _, target, labels = stored.vocabularies
        parsed = encode_arcs(addition.trees, addition.aligned.source, labels)
        arcs = stored.table("fronting", Fronting).apply(parsed, Roles.of(labels)).arcs
        evidence, punctuation = added_evidence(stored, addition.aligned), target.punctuation()
        extraction = treelet_extraction(arcs, evidence, addition.shards, punctuation)
        return cls.count_added(stored, extraction, addition.workers)

    @classmethod
    def searcher(cls, stored: StoredModel) -> Searcher:
        grammar = TreeletGrammar(
            table=rule_table(stored),
            direct=direct_model(stored),
            order=stored.table("order", OrderModel),
            fronting=stored.table("fronting", Fronting),
            channel=channel_grammar(stored),
            tables=channel_tables(stored),
        )
        return RuleSearcher(grammar, language_models(stored))
