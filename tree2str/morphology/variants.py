"""A step from forest to forest: rules are scored by their endings, and offered with better ones.

It follows the synthetic phrases of Chahuneau, Schlinger, Smith and Dyer (2013). Every rule still
writes whole words.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import SentenceWords
from tree2str.lexicon.guesser import RELATIVE
from tree2str.morphology.endings import Endings
from tree2str.morphology.paradigms import NEW
from tree2str.runtime.arrays import Array, Ragged, pair_keys, ranges, split_keys
from tree2str.runtime.hashing import number_keys
from tree2str.runtime.jit import kernel
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Forest, OwnWords, Rules

#: The features that go before a system's own, with their weights before tuning.
WEIGHTS = {"ending": 1.0, "ending_gain": 1.5, "reinflected": -3.0, "new_form": 0.0}
LAYOUT = Layout(*WEIGHTS)
#: A word may give way to so many of its stem's forms, if they are likelier than it and than this.
OFFERED, LEAST_PROBABILITY = 2, 0.1


class Tokens(NamedTuple):
    """The source words of a batch, end to end."""

    contexts: Ragged  # [token] from `source_features`
    frequencies: Array  # [token] how often training saw its word
    settled: Array  # [token] whether the user gave its translations
    caused: Array  # [token] the set of marks that its sentence may cause, which no variant loses
    words: Sequence[SentenceWords]  # [token] those of its sentence


class _Uses(NamedTuple):
    """The divided words of a forest's rules."""

    places: Array  # [use] in the templates' values
    rules: Array  # [use]
    tokens: Array  # [use] the rarest source word that it is linked to
    forms: Array  # [use]


class _Choices(NamedTuple):
    """All the forms of each stem that a token has, end to end."""

    groups: Array  # [choice] a number for its token and stem, rising
    tokens: Array  # [choice]
    forms: Array  # [choice]
    scores: Array  # [choice] log p(ending | stem, the token's context)


class Inflector:
    def __init__(self, model: Endings, target_words: int) -> None:
        self._model, self._paradigms = model, model.paradigms
        self._stems = model.paradigms.endings.owners
        self._forms = model.paradigms.form_of_words(target_words)

    def inflect(self, forest: Forest, tokens: Tokens) -> tuple[Rules, Array]:
        """The rules with LAYOUT's features first, each followed by its variants, and the old rule
        that each comes from. A variant has one word in another form, and its rule's own scores."""
        rules, uses = forest.graph.rules, self._uses(forest, tokens)
        choices, chosen = self._choices(uses, tokens)
        values = LAYOUT.zeros(len(choices.forms))
        named = LAYOUT.by_name(values)
        named["ending"] = choices.scores
        named["ending_gain"] = choices.scores - self._model.priors[choices.forms]
        named["new_form"] = self._paradigms.words[choices.forms] == NEW
        totals = LAYOUT.zeros(len(rules.origins))
        _add_rows(values, chosen, uses.rules, totals)

        changed, offers = self._better(choices, chosen, tokens)
        varied = uses.rules[changed]
        features = totals[varied] + values[offers] - values[chosen[changed]]
        LAYOUT.by_name(features)["reinflected"] = 1

        parents = np.append(np.arange(len(totals)), varied)
        order = np.argsort(parents, kind="stable")
        grown, variants = rules.take(parents[order]), np.flatnonzero(order >= len(totals))
        within = uses.places[changed] - rules.templates.starts[varied]
        spelt = self._word_ids(choices, offers, tokens)
        grown.templates.values[grown.templates.starts[variants] + within] = spelt
        features = np.hstack([np.vstack([totals, features])[order], grown.features])
        return grown._replace(features=features), parents[order]

    def _uses(self, forest: Forest, tokens: Tokens) -> _Uses:
        """A term, a copy, a spelling and a word that the user edited stay as they are."""
        rules = forest.graph.rules
        kinds = rules.origins["kind"]
        fixed = (kinds == b"glossary") | ((kinds == b"guess") & (rules.origins["row"] != RELATIVE))
        uses = _Uses._make(np.empty((len(_Uses._fields), len(rules.links)), np.int64))
        count = _find_uses(
            rules, forest.own_words, fixed, self._forms, tokens.frequencies, tokens.settled, uses
        )
        return _Uses._make(column[:count] for column in uses)

    def _choices(self, uses: _Uses, tokens: Tokens) -> tuple[_Choices, Array]:
        """And the choice that each use has made."""
        model, rows, used = self._model, self._paradigms.endings, self._stems[uses.forms]
        keys, groups = number_keys(pair_keys(uses.tokens, used))
        whose, stems = split_keys(keys)
        wanted = rows.take(stems)
        hidden = model.classifier.hidden(tokens.contexts)[whose] + model.stem_vectors[stems]
        owners = wanted.owners
        choices = _Choices(
            groups=owners,
            tokens=whose[owners],
            forms=ranges(rows.starts[stems], wanted.lengths),
            scores=model.classifier.log_probabilities(hidden, wanted),
        )
        return choices, wanted.starts[groups] + uses.forms - rows.starts[used]

    def _better(self, choices: _Choices, chosen: Array, tokens: Tokens) -> tuple[Array, Array]:
        """For each variant, the use that it changes, rising, and the choice that it offers."""
        likeliest = np.full((len(choices.groups), OFFERED), -1)
        changed, offers = np.empty((2, OFFERED * len(chosen)), np.int64)
        marks = self._paradigms.marks[choices.forms]
        count = _find_better(choices, chosen, marks, tokens.caused, likeliest, changed, offers)
        return changed[:count], offers[:count]

    def _word_ids(self, choices: _Choices, offers: Array, tokens: Tokens) -> Array:
        """A new form is numbered as one of the words that its sentence brings."""
        different, which = number_keys(offers)
        forms, whose = choices.forms[different], choices.tokens[different]
        ids = self._paradigms.words[forms]
        for at in np.flatnonzero(ids == NEW).tolist():
            words = tokens.words[whose[at]]
            ids[at] = words.number(self._spelling(forms[at]))
            if marks := int(self._paradigms.marks[forms[at]]):
                words.made_marks[int(ids[at])] = marks
        return ids[which]

    def _spelling(self, form: int) -> str:
        ending = self._paradigms.endings.values[form]
        return self._model.stems[self._stems[form]] + self._model.endings[ending]


@kernel
def _find_uses(
    rules: Rules,
    own: OwnWords,
    fixed: Array,
    forms: Array,
    frequencies: Array,
    settled: Array,
    uses: _Uses,
) -> int:
    """Write a use for each linked word that has a form, and return how many there are.

    There is none in a fixed rule, or where the rarest linked token is settled.
    """
    count = 0
    for rule in range(len(fixed)):
        for place in range(rules.templates.starts[rule], rules.templates.starts[rule + 1]):
            word, links = rules.templates.values[place], rules.links[place]
            if fixed[rule] or links == 0 or word >= len(forms) or forms[word] < 0:
                continue
            rarest = -1
            for rank in range(own.tokens.shape[1]):
                token = own.tokens[own.groups[rule], rank]
                if links >> rank & 1 and (rarest < 0 or frequencies[token] < frequencies[rarest]):
                    rarest = token
            if not settled[rarest]:
                uses.places[count], uses.rules[count] = place, rule
                uses.tokens[count], uses.forms[count] = rarest, forms[word]
                count += 1
    return count


@kernel
def _find_better(
    choices: _Choices,
    chosen: Array,
    marks: Array,
    caused: Array,
    likeliest: Array,
    changed: Array,
    offers: Array,
) -> int:
    """Fill `changed` and `offers`, and return how many variants there are.

    likeliest[group] becomes its best choices, and then -1. marks[choice] are those that it shows.
    """
    scores = choices.scores
    for choice in range(len(scores)):
        if scores[choice] > math.log(LEAST_PROBABILITY):
            best, waiting = likeliest[choices.groups[choice]], choice
            for rank in range(OFFERED):
                if waiting >= 0 and (best[rank] < 0 or scores[choice] > scores[best[rank]]):
                    best[rank], waiting = waiting, best[rank]
    count = 0
    for use in range(len(chosen)):
        old = chosen[use]
        for offer in likeliest[choices.groups[old]]:
            if offer < 0 or scores[offer] <= scores[old]:
                break
            if marks[old] & ~marks[offer] & caused[choices.tokens[old]] == 0:
                changed[count], offers[count] = use, offer
                count += 1
    return count


@kernel
def _add_rows(values: Array, taken: Array, given: Array, totals: Array) -> None:
    """totals[given[n]] += values[taken[n]], for each n."""
    for number in range(len(taken)):
        for column in range(values.shape[1]):
            totals[given[number], column] += values[taken[number], column]
