"""From marks that have been found to the table that decoding reads: forms, causes and limits."""

from typing import NamedTuple

import numpy as np

from tree2str.align.aligned import Aligned
from tree2str.lexicon.halves import Evidence, Halves
from tree2str.lexicon.marks import Forms, Idioms, Licences, Marks, as_set, count_members, neighbours
from tree2str.lexicon.pieces import Incidence, Pieces
from tree2str.lexicon.weak_causes import Regression, WeakCauses
from tree2str.runtime.arrays import Array, Ragged
from tree2str.runtime.hashing import number_keys

#: A mark repeats if that OFTEN holds in the corpus, and is limited if that NEARLY_ALWAYS does.
NEARLY_ALWAYS, OFTEN = 0.9, 0.7
#: A mark needs a cause if its sentences NEARLY_ALWAYS have one, or this share have a trigger.
SELDOM_ALONE = 0.8
#: A source word is a cause if it gives the mark in this share of its sentences without a trigger.
CAUSE = 0.15
#: It is a weak one if they are under this share, and it is seldom linked to a form.
STRONG = 0.5
#: Two neighbours are one if they give it in this share of their sentences that have no other.
JOINT_CAUSE = 0.25
#: A word is taken to have been seen this many more times, without the mark.
PRIOR = 3
#: A trigger and its neighbour are an idiom if fewer of their sentences show the mark, and a word
#: with a piece is no form if fewer of its uses have a trigger. Each starts with two that do.
SELDOM, BENEFIT_OF_DOUBT = 1 / 3, 2
#: A pair of words is a minor form if it is in less than this share of its mark's sentences.
MINOR = 0.05
#: Source words license a minor form if this share of its sentences have them, and two at least.
LICENSING = 0.15


class FoundMark(NamedTuple):
    triggers: list[int]
    pieces: list[int]
    called_for: Array  # [sentence] whether it has a trigger
    shown: Array  # [sentence] whether it has a piece
    exposed: bool = False  # whether links hold it so badly that rules are learned without it


class _Uses(NamedTuple):
    called_for: Array  # [sentence, mark] whether its source has a trigger
    shown: Array  # [sentence, mark] whether its target has a form


def mark_table(
    found: list[FoundMark], sample: Aligned, pieces: Pieces, corpus: Aligned, source_words: int
) -> Marks:
    """The marks were found in a sample of the corpus. Their causes are sought in all of it, since
    a rare word such as "rarely" could otherwise never be given its mark."""
    forms, triggers = _forms(found, pieces), np.zeros(source_words, np.int64)
    for number, mark in enumerate(found):
        triggers[mark.triggers] |= 1 << number
    of_words = forms.words & ~_false_forms(found, sample.target, len(forms.words))
    forms = forms._replace(words=of_words | _rare_forms(found, triggers, sample, len(of_words)))
    unknown = np.zeros(len(found), bool)
    marks = Marks(triggers, triggers, forms, repeats=unknown, needs_cause=unknown, limited=unknown)
    uses = _Uses(
        count_members(triggers, corpus.source, len(found)) > 0, marks.shown(corpus.target) > 0
    )
    strong, weak = _other_causes(uses, forms, corpus, source_words)
    marks = marks._replace(causes=triggers | strong | weak)

    shown = marks.shown(sample.target)
    marks = marks._replace(idioms=_idioms(marks, sample.source, shown > 0))
    called_for = count_members(triggers, sample.source, len(found))
    caused = marks.counted(marks.caused(sample.source), sample.source)
    needs_cause = _share(called_for > 0, among=shown > 0) >= SELDOM_ALONE
    needs_cause |= _share(caused > 0, among=shown > 0) >= NEARLY_ALWAYS
    major = [_without_minor_pairs(mark, pieces) for mark in found]
    marks = marks._replace(
        forms=_forms(major, pieces)._replace(words=forms.words),
        licences=_licences(found, major, sample.source, pieces),
        repeats=_share(shown >= called_for, among=called_for > 1) >= OFTEN,
        needs_cause=needs_cause,
        limited=_share(shown <= caused, among=caused > 0) >= NEARLY_ALWAYS,
        weak=_weak_causes(weak, found, sample.source, (caused > 0) & needs_cause),
    )
    return marks._replace(halves=_halves(marks, found, uses.called_for, corpus))


def _halves(
    marks: Marks, found: list[FoundMark], called_for: Array, corpus: Aligned
) -> Halves | None:
    """called_for[sentence, mark] is whether it has a trigger."""
    if not any(mark.exposed for mark in found):
        return None
    shown = marks.shown(corpus.target) > 0
    causes = count_members(marks.causes, corpus.source, marks.size)
    evidence = {
        number: Evidence(
            called_for=called_for[:, number],
            shown=shown[:, number],
            causes=causes[:, number],
            is_cause=marks.causes >> number & 1 != 0,
            is_form=marks.forms.words >> number & 1 != 0,
        )
        for number, mark in enumerate(found)
        if mark.exposed
    }
    return Halves.learn(corpus, evidence)


def _weak_causes(
    weak: Array, found: list[FoundMark], sources: Ragged, caused: Array
) -> WeakCauses | None:
    """Each regression learns from the sentences that have a cause of its mark but no trigger.

    A mark that links hold well needs none: it is written only by the rules of its causes.
    """
    judged = caused.any(axis=0) & np.array([mark.exposed for mark in found], bool)
    if not judged.any():
        return None
    regressions = []
    for number, mark in enumerate(found):
        rows = np.flatnonzero(caused[:, number] & ~mark.called_for & judged[number])
        regressions.append(Regression.fit(sources.take(rows), mark.shown[rows]))
    return WeakCauses.of(weak & as_set(judged), regressions)


def _without_minor_pairs(mark: FoundMark, pieces: Pieces) -> FoundMark:
    """Such a pair is often written by chance. Japanese `る な` negates only a command."""
    least, sizes = MINOR * mark.shown.sum(), pieces.incidence.sizes
    major = [piece for piece in mark.pieces if piece < pieces.first_pair or sizes[piece] >= least]
    return mark._replace(pieces=major)


def _licences(
    found: list[FoundMark], major: list[FoundMark], sources: Ragged, pieces: Pieces
) -> Licences | None:
    """For the pieces that the found marks have and the major ones lack."""
    rows = []
    for number, (mark, rest) in enumerate(zip(found, major, strict=True)):
        for piece in sorted(set(mark.pieces) - set(rest.pieces)):
            having = sources.take(pieces.incidence.sentences.row(piece))
            firsts, keys = neighbours(having)
            is_trigger = np.isin(having.values, mark.triggers)
            keys = keys[is_trigger[firsts] | is_trigger[firsts + 1]]
            keys, counts = np.unique(keys, return_counts=True)
            form = pieces.pairs[piece - pieces.first_pair]
            licensing = keys[counts >= max(LICENSING * having.size, 2)]
            rows += [(key, form, 1 << number) for key in licensing]
    return Licences(*np.array(rows, np.int64).T.copy()) if rows else None


def _idioms(marks: Marks, sources: Ragged, shown: Array) -> Idioms | None:
    """shown[sentence, mark] is whether its target has the mark."""
    firsts, keys = neighbours(sources)
    pairs, numbers = number_keys(keys)
    sentences, size = sources.owners[firsts], len(pairs)
    triggers = marks.triggers[sources.values[firsts]] | marks.triggers[sources.values[firsts + 1]]
    unexplained = count_members(marks.causes, sources, marks.size) == 0
    waived, caused = np.zeros((2, size), np.int64)
    for mark in range(marks.size):
        has_mark, own = shown[sentences, mark], triggers >> mark & 1 != 0
        waived[_seldom(numbers[own], has_mark[own], size)] |= 1 << mark
        own = unexplained[sentences, mark]
        uses = np.bincount(numbers[own], minlength=size)
        hits = np.bincount(numbers[own & has_mark], minlength=size)
        caused[(hits > PRIOR) & (hits > JOINT_CAUSE * (uses + PRIOR))] |= 1 << mark
    kept = np.flatnonzero(waived | caused)
    kept = kept[np.argsort(pairs[kept])]
    return Idioms(pairs[kept], waived[kept], caused[kept]) if len(kept) else None


def _false_forms(found: list[FoundMark], targets: Ragged, size: int) -> Array:
    """[target word] the marks that it does not show, though it may have one of their pieces."""
    sets, sentences = np.zeros(size, np.int64), targets.owners
    for number, mark in enumerate(found):
        sets[_seldom(targets.values, mark.called_for[sentences], size)] |= 1 << number
    return sets


def _seldom(items: Array, holds: Array, size: int) -> Array:
    """[item] whether it is SELDOM so. `items` lists each use, and `holds` has a flag for each."""
    hits, uses = np.bincount(items, holds, size), np.bincount(items, minlength=size)
    return hits + BENEFIT_OF_DOUBT < SELDOM * (uses + BENEFIT_OF_DOUBT)


def _rare_forms(found: list[FoundMark], triggers: Array, sample: Aligned, size: int) -> Array:
    """[target word] the marks that it shows, though it is too rare to have been a piece.

    It was linked to a trigger where no piece was, at least twice and in a third of its uses.
    """
    sources, targets = sample.link_tokens()
    sets = triggers[sample.source.values[sources]]
    marked, forms = np.flatnonzero(sets), np.zeros(size, np.int64)
    linked, sentences = sample.target.values[targets[marked]], sample.links.owners[marked]
    uses, sets = np.bincount(sample.target.values, minlength=size), sets[marked]
    for number, mark in enumerate(found):
        alone = (sets >> number & 1 != 0) & ~mark.shown[sentences]
        counts = np.bincount(linked[alone], minlength=size)
        forms[(counts > 1) & (3 * counts >= uses)] |= 1 << number
    return forms


def _other_causes(uses: _Uses, forms: Forms, corpus: Aligned, size: int) -> tuple[Array, Array]:
    """[source word] the marks that it gives, strongly and weakly, without any trigger."""
    words, (sources, targets) = Incidence.of(corpus.source, size), corpus.link_tokens()
    sets = forms.words[corpus.target.values[targets]]
    marked, (strong, weak) = np.flatnonzero(sets), np.zeros((2, size), np.int64)
    linked, sentences = corpus.source.values[sources[marked]], corpus.links.owners[marked]
    sets = sets[marked]
    for number, (called_for, shown) in enumerate(zip(uses.called_for.T, uses.shown.T, strict=True)):
        alone = words.sizes - words.counts(np.flatnonzero(called_for))
        beside = words.counts(np.flatnonzero(shown & ~called_for))
        own = (sets >> number & 1 != 0) & ~called_for[sentences]
        by_links = np.bincount(linked[own], minlength=len(strong)) > CAUSE * alone
        by_company = (beside > 1) & (beside > CAUSE * (alone + PRIOR))
        strong[by_links | (by_company & (beside >= STRONG * alone))] |= 1 << number
        weak[by_company] |= 1 << number
    return strong, weak & ~strong


def _share(holds: Array, *, among: Array) -> Array:
    """[mark] of the sentences in `among`, the share for which it holds."""
    return (holds & among).sum(axis=0) / (among.sum(axis=0) + PRIOR)


def _forms(found: list[FoundMark], pieces: Pieces) -> Forms:
    """Every target word that has one of a mark's pieces shows it, however rare the word is."""
    of_pieces = np.zeros(len(pieces.lengths), np.int64)
    for number, mark in enumerate(found):
        of_pieces[mark.pieces] |= 1 << number
    of_words, sets = np.zeros(pieces.of_words.size, np.int64), of_pieces[pieces.of_words.values]
    np.bitwise_or.at(of_words, pieces.of_words.owners[sets != 0], sets[sets != 0])
    of_pairs = of_pieces[pieces.first_pair :]
    used = np.flatnonzero(of_pairs)
    used = used[np.argsort(pieces.pairs[used])]
    return Forms(of_words, pieces.pairs[used], of_pairs[used])
