"""Reranking features that read the derivation or parse the candidate, each one function.

tree2str decode MODEL INPUT --feature tools/order_tests.py:verb_before_object
"""

import math
import os
from functools import cache, lru_cache
from typing import Any

from tree2str import Translation, Tree
from tree2str.syntax.clauses import default_clause_rules, spans_of
from tree2str.syntax.dependencies import arcs
from tree2str.syntax.heads import default_head_rules

OBJECTS = ("NP/VP", "dobj", "obj")
SUBJECTS = ("NP/S", "NP/SQ", "nsubj", "nsubjpass", "nsubj:pass")
PAIRS = ("()", "[]", "「」", "“”")


@lru_cache(64)
def _arcs(tree: Tree) -> list[tuple[int, int, str]]:
    """(word, head, relation)"""
    return list(zip(range(len(tree.words)), *arcs(default_head_rules().mark(tree)), strict=True))


@lru_cache(64)
def _clauses(tree: Tree) -> list[tuple[int, int]]:
    return spans_of(default_clause_rules().find(default_head_rules().mark(tree)), "finite")


def _places(translation: Translation) -> dict[int, float]:
    found: dict[int, list[int]] = {}
    for source, target in translation.links:
        found.setdefault(source, []).append(target)
    return {source: sum(targets) / len(targets) for source, targets in found.items()}


def verb_before_object(translation: Translation) -> float:
    at = _places(translation)
    return sum(
        relation in OBJECTS and at.get(head, math.inf) < at.get(word, -1)
        for word, head, relation in _arcs(translation.source)
    )


def missing_arguments(translation: Translation) -> float:
    at = _places(translation)
    return sum(
        relation in OBJECTS + SUBJECTS and head in at and word not in at
        for word, head, relation in _arcs(translation.source)
    )


def unbalanced_conjuncts(translation: Translation) -> float:
    """Conjunctions that do not stand between their nearest translated neighbours."""
    at, tags, count = _places(translation), translation.source.finest_tags(), 0
    linked = sorted(at)
    for before, word, after in zip(linked, linked[1:], linked[2:], strict=False):
        count += tags[word] == "CC" and (at[before] - at[word]) * (at[after] - at[word]) > 0
    return count


def broken_clauses(translation: Translation) -> float:
    """Finite clauses whose translation has another word's inside it."""
    at, count = _places(translation), 0
    for start, end in _clauses(translation.source):
        if own := [at[word] for word in range(start, end) if word in at]:
            count += any(min(own) < at[w] < max(own) for w in at if not start <= w < end)
    return count


def unbalanced_brackets(translation: Translation) -> float:
    count = translation.words.count('"') % 2
    for opening, closing in PAIRS:
        depth = 0
        for word in translation.words:
            if word == opening:
                depth += 1
            elif word == closing and depth:
                depth -= 1
            elif word == closing:
                count += 1
        count += depth
    return count


@cache
def _pipeline() -> Any:
    import spacy

    return spacy.load(
        os.environ.get("TARGET_PARSER", "en_core_web_sm"), enable=["tok2vec", "parser"]
    )


def parser_confidence(translation: Translation) -> float:
    """The log probability of each word's likeliest head, by spaCy's model $TARGET_PARSER."""
    from spacy.tokens import Doc

    words, nlp = list(translation.words) or ["."], _pipeline()
    doc = Doc(nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1))
    parser, probabilities = nlp.get_pipe("parser"), [[] for _ in words]
    beams = parser.beam_parse([nlp.get_pipe("tok2vec")(doc)], beam_width=8)
    for (word, _), probability in parser.scored_parses(beams)[0][0].items():
        probabilities[word].append(probability)
    # A root has no arc, so its probability is what the arcs leave.
    return sum(math.log(max([*own, 1 - sum(own)])) for own in probabilities)
