"""Fronted phrases, and whether the target language fronts them too.

In "what did you say that she bought", the object of "bought" has left its place. A model that sees
source positions knows little of an object that stands there, and tends to leave it there. So a
fronted phrase is treated in one of three ways, by what the training pairs show:

    not fronted in the target     it is ordered as if it stood where its relation usually does
    fronted in its own clause     it is ordered from where it stands
    fronted across clauses too    it is also lifted, to hang from the verb whose clause it opens
"""

from typing import NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import Vocabulary
from tree2str.order.model import OrderModel
from tree2str.order.pairs import Arcs
from tree2str.runtime.arrays import Array, find_sorted, pair_keys, pick
from tree2str.runtime.jit import kernel, step

#: Relations of Universal Dependencies, spaCy's English, TIGER, CoNLL 2008 and Prague, in lower case
#: and without a subtype.
SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl", "sb", "sbj"}
OBJECTS = {"obj", "iobj", "dobj", "dative", "attr", "oa", "da"}
PUNCTUATION = {"punct", "p", "auxx", "auxg"}
#: Interrogative and relative words, in the Penn Treebank's tags and in STTS.
WH_TAGS = {"wp", "wp$", "wdt", "wrb", "pws", "pwat", "pwav", "prels", "prelat"}
#: How deep in its phrase a wh-word may lie: in how many cities.
WH_DEPTH = 3

#: How many cases the share of a wider kind counts for, in the share of a narrower one.
PRIOR_WEIGHT = 3.0
#: The share of cases that shows fronting. It is well over half, as wrong links keep source order.
LEAST_SHARE = 0.75
#: Below this share, the target is taken never to front the phrase.
SELDOM = 0.4
#: The gain of an order that is as good as impossible.
RULED_OUT = -16.0
#: In a key, every clause relation or every word.
ANY = 2**31 - 1


class Roles(NamedTuple):
    """[label] what each label is. A last entry, False, serves labels that were never seen."""

    subject: Array
    object: Array
    punctuation: Array
    wh: Array

    @classmethod
    def of(cls, labels: Vocabulary) -> "Roles":
        names = [*(label.lower().partition(":")[0] for label in labels.words), ""]
        kinds = SUBJECTS, OBJECTS, PUNCTUATION, WH_TAGS
        return cls._make(np.array([name in kind for name in names]) for kind in kinds)


class Fronted(NamedTuple):
    """The fronted phrases of some arcs."""

    words: Array  # the head of each
    clauses: Array  # the word whose clause it opens: its own head, or one above that
    markers: Array  # its wh-word, or else its head


class Cases(NamedTuple):
    """Fronted phrases of the training pairs, and what the target did with each."""

    clause_relations: Array
    markers: Array  # word ids
    fronted: Array  # whether it precedes the subject in the target too
    counts: Array


class Moves(NamedTuple):
    """Some sentences, once their fronted phrases are dealt with."""

    arcs: Arcs  # with some phrases lifted
    order: Array  # of the words, as the order model is to see them
    settled: Array  # [phrase that is seldom fronted, its head word | its verb's subject]
    questions: Array  # [direct question, its wh-word | the verb whose clause that opens]

    def gains(self, model: OrderModel) -> Array:
        """As `OrderModel.gains`. If that puts a settled phrase after the subject, it must stay so.

        The language model would draw it back, where the same word also opens yes-no questions.
        """
        gains = model.gains(self.arcs, self.order)
        words, subjects = self.settled.T
        behind = gains[words, subjects] < 0
        gains[words[behind], subjects[behind]] = RULED_OUT
        return gains


class Fronting(NamedTuple):
    """What the training pairs show of fronted phrases."""

    keys: Array  # pair_keys(the relation of the clause that it opens, its marker), rising
    shares: Array  # [key] how often the target puts it before its own verb's subject, smoothed
    across: Array  # [no | yes] how often, having left its clause, it did so in the target too
    follows: Array  # [relation] whether it usually follows its head in the source

    @classmethod
    def estimate(cls, cases: Cases, typical: Array, across: Array, follows: Array) -> "Fronting":
        """Each marker leans on its kind of clause, and that on all clauses, which lean on 0.

        Only the cases that are `typical` count for other markers than their own.
        """
        relations, anything = cases.clause_relations, np.full(len(cases.counts), ANY)
        levels = [
            (pair_keys(anything, anything), cases.counts * typical),
            (pair_keys(relations, anything), cases.counts * typical),
            (pair_keys(relations, cases.markers), cases.counts),
        ]
        keys, shares, prior = [], [], np.zeros(len(cases.counts))
        for level, counts in levels:
            distinct, first, which = np.unique(level, return_index=True, return_inverse=True)
            yes = np.bincount(which, counts * cases.fronted) + PRIOR_WEIGHT * prior[first]
            share = yes / (np.bincount(which, counts) + PRIOR_WEIGHT)
            keys.append(distinct)
            shares.append(share)
            prior = share[which]
        order = np.argsort(np.concatenate(keys))
        return cls(np.concatenate(keys)[order], np.concatenate(shares)[order], across, follows)

    def share(self, clause_relations: Array, markers: Array) -> Array:
        """For each phrase, the share of the narrowest kind that training had."""
        anything, shares = np.full(len(markers), ANY), np.zeros(len(markers))
        for key in (anything, anything), (clause_relations, anything), (clause_relations, markers):
            rows = find_sorted(self.keys, pair_keys(*key))
            shares[rows >= 0] = self.shares[rows[rows >= 0]]
        return shares

    def apply(self, arcs: Arcs, roles: Roles) -> Moves:
        """Treat each fronted phrase as the training pairs say."""
        words, clauses, markers = find_fronted(arcs, roles)
        if not len(words):
            nothing = np.zeros((0, 2), int)
            return Moves(arcs, np.arange(len(arcs.words)), nothing, nothing)
        shares = self.share(arcs.relations[clauses], arcs.words[markers])
        across = (self.across[1] + PRIOR_WEIGHT * shares) / (self.across.sum() + PRIOR_WEIGHT)
        fronted = shares > LEAST_SHARE
        lifted = fronted & (across > LEAST_SHARE)
        heads, subjects = arcs.heads.copy(), _subjects(arcs, roles)[arcs.heads[words]]
        heads[words[lifted]] = clauses[lifted]
        settled = (shares < SELDOM) & (subjects > words)
        asks = roles.wh[arcs.fine_tags[markers]] & (arcs.heads[clauses] < 0)
        return Moves(
            arcs=arcs._replace(heads=heads),
            order=self._in_place(arcs, roles, words[~fronted]),
            settled=np.column_stack([words, subjects])[settled],
            questions=np.column_stack([markers, clauses])[asks],
        )

    def _in_place(self, arcs: Arcs, roles: Roles, words: Array) -> Array:
        """The order of the words once these phrases stand beside their heads, on the usual side.

        A subject stands before all the other dependents.
        """
        heads, relations = arcs.heads[words], arcs.relations[words]
        positions = np.arange(len(arcs.words))
        staying = np.setdiff1d(np.flatnonzero(arcs.heads >= 0), words, assume_unique=True)
        first = positions.copy()
        np.minimum.at(first, arcs.heads[staying], staying)
        before = np.where(roles.subject[relations], first[heads], heads) - 0.5
        moves = np.full(len(positions), np.nan)
        moves[words] = np.where(pick(self.follows, relations, False), heads + 0.25, before)
        # Each word goes with the highest phrase that holds it.
        keys, below, above = positions.astype(float), positions, positions
        while len(below):
            moved = ~np.isnan(moves[above])
            keys[below[moved]] = moves[above[moved]]
            above = arcs.heads[above]
            below, above = below[above >= 0], above[above >= 0]
        return np.argsort(keys, kind="stable")


def learn_fronting(arcs: Arcs, places: Array, roles: Roles) -> Fronting:
    """places[word] is where its translation stands, or NaN."""
    words, clauses, markers = find_fronted(arcs, roles)
    heads, subjects = arcs.heads[words], _subjects(arcs, roles)

    def lead_over(others: Array) -> Array:
        """How far each phrase precedes another word in the target, or 0 if that is not known."""
        return np.nan_to_num(pick(places, others, np.nan) - places[words])

    # A subject or a preposition's object has no subject beside it, so its clause's stands in.
    own_subject = (subjects[heads] >= 0) & (subjects[heads] != words)
    own = lead_over(np.where(own_subject, subjects[heads], subjects[clauses]))
    known = own != 0
    cases = Cases(
        clause_relations=arcs.relations[clauses[known]],
        markers=arcs.words[markers[known]],
        fronted=own[known] > 0,
        counts=np.ones(known.sum()),
    )
    outer = lead_over(subjects[clauses])[own_subject & (own > 0) & (clauses != heads)]
    across = np.array([np.sum(outer < 0), np.sum(outer > 0)])

    others = np.setdiff1d(np.flatnonzero(arcs.heads >= 0), words, assume_unique=True)
    sides = np.sign(others - arcs.heads[others])
    follows = np.bincount(arcs.relations[others], sides, len(roles.subject)) > 0
    return Fronting.estimate(cases, np.ones(len(cases.counts), bool), across, follows)


def find_fronted(arcs: Arcs, roles: Roles) -> Fronted:
    """The phrases that precede their heads and have left their places.

    Either the arc passes over the head's own head, or the phrase is an object or holds a wh-word,
    and the head's subject lies between them.
    """
    found, wh_words = np.empty((len(Fronted._fields), len(arcs.heads)), int), _no_words(arcs)
    count = _find_fronted(arcs, roles, _subjects(arcs, roles), wh_words, Fronted._make(found))
    return Fronted._make(found[:, :count])


def _subjects(arcs: Arcs, roles: Roles) -> Array:
    """[word] its last subject, or -1."""
    words = np.flatnonzero(roles.subject[arcs.relations] & (arcs.heads >= 0))
    subjects = _no_words(arcs)
    np.maximum.at(subjects, arcs.heads[words], words)
    return subjects


def _no_words(arcs: Arcs) -> Array:
    return np.full(len(arcs.heads), -1)


@kernel
def _find_fronted(
    arcs: Arcs, roles: Roles, subjects: Array, wh_words: Array, found: Fronted
) -> int:
    """Fill `found`, and return how many there are."""
    _find_wh_words(arcs, roles, subjects, wh_words)
    count = 0
    for word in range(len(arcs.heads)):
        head = clause = arcs.heads[word]
        if head < word or roles.punctuation[arcs.relations[word]]:
            continue
        while word < arcs.heads[clause] < clause:
            clause = arcs.heads[clause]
        movable = roles.object[arcs.relations[word]] or wh_words[word] >= 0
        if clause != head or (movable and word < subjects[head] < head):
            found.words[count], found.clauses[count] = word, clause
            found.markers[count] = wh_words[word] if wh_words[word] >= 0 else word
            count += 1
    return count


@step
def _find_wh_words(arcs: Arcs, roles: Roles, subjects: Array, wh_words: Array) -> None:
    """wh_words[word] becomes the last wh-word in its phrase. A clause keeps its own to itself."""
    for word in range(len(arcs.heads)):
        if roles.wh[arcs.fine_tags[word]]:
            holder = word
            for _ in range(WH_DEPTH + 1):
                wh_words[holder], holder = word, arcs.heads[holder]
                if holder < 0 or subjects[holder] >= 0:
                    break
