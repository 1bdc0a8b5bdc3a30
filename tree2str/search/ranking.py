"""What each rule is worth before its surroundings are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.lm.ngrams import LanguageModel
from tree2str.lm.states import append_symbol, empty_state
from tree2str.runtime.arrays import Array
from tree2str.runtime.jit import step
from tree2str.search.hypergraph import Hypergraph

#: The models are padded to this many, so that one compiled kernel serves any number.
#: They are those of words and of classes, those of the precedents and the drafts, and a guide.
MAX_MODELS = 5


class Scoring(NamedTuple):
    """The models and weights of a search, and what `rank_rules` makes of them."""

    models: tuple[LanguageModel, ...]  # each with one row of symbols, or one for each sentence
    weights: Array  # one for each rule feature, then for each of the search's own
    lm_weights: Array  # the last of those, one for each real model
    rule_scores: Array  # [rule]
    estimates: Array  # [rule] with a guess at what the models will add
    ranked: Array  # each bundle's rules, by falling estimate

    @classmethod
    def of(cls, forest: Hypergraph, models: Sequence[LanguageModel], weights: Array) -> "Scoring":
        models = [model.in_rows() for model in models]
        rules, padding = len(forest.rules.origins), [models[0]] * (MAX_MODELS - len(models))
        return cls(
            models=(*models, *padding),
            weights=weights,
            lm_weights=weights[-len(models) :],
            rule_scores=np.empty(rules),
            estimates=np.empty(rules),
            ranked=np.empty(rules, np.int32),
        )


@step
def symbol_in(model: LanguageModel, sentence: int, word: int) -> int:
    """The symbol that one of a Scoring's models has for a word, in a sentence of the forest."""
    rows, words = model.symbols.shape
    return model.symbols[min(sentence, rows - 1), min(word, words - 1)]


@step
def rank_rules(forest: Hypergraph, sentence: int, bundle: int, scoring: Scoring) -> None:
    """Score a bundle's rules, and sort them by estimate.

    A score is weights . features. An estimate adds the models' scores of each run of words.
    """
    rules, first = forest.rules, forest.bundles[bundle].first_rule
    for rule in range(first, first + forest.bundles[bundle].size):
        score = 0.0
        for feature in range(rules.features.shape[1]):
            score += scoring.weights[feature] * rules.features[rule, feature]
        scoring.rule_scores[rule] = score
        for number in range(len(scoring.lm_weights)):
            model, state = scoring.models[number], empty_state()
            for place in range(rules.templates.starts[rule], rules.templates.starts[rule + 1]):
                word = rules.templates.values[place]
                if word < 0:
                    state = empty_state()
                else:
                    gain, state = append_symbol(model, state, symbol_in(model, sentence, word))
                    score += scoring.lm_weights[number] * gain
        scoring.estimates[rule] = score
        place = rule
        while place > first and scoring.estimates[scoring.ranked[place - 1]] < score:
            scoring.ranked[place] = scoring.ranked[place - 1]
            place -= 1
        scoring.ranked[place] = rule
