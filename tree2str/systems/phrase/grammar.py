"""The phrase system: a lattice's translation options, and the search through them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tree2str.channel.leaves import Leaves
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.runtime.arrays import Array, Ragged, Records, find_sorted, offsets, ranges
from tree2str.runtime.stash import Stash
from tree2str.runtime.workers import Lazy, Workers
from tree2str.search.derivation import Step
from tree2str.search.hypergraph import Edges, Forest, Place, Rules, slot
from tree2str.syntax.lattice import Lattice
from tree2str.syntax.tree import ROOT, Tree
from tree2str.syntax.zones import Zones
from tree2str.systems.phrase.extraction import ORIENTATIONS, extract_phrases
from tree2str.systems.phrase.hypotheses import EDGE_FEATURES, Options
from tree2str.systems.phrase.matching import ARC, LAYOUT, PATH, Matches, match_phrases
from tree2str.systems.rules.building import build_table
from tree2str.systems.rules.evidence import Evidence
from tree2str.systems.rules.table import MAX_SOURCE, Rulebook, RuleTable

#: How many of a phrase's own occurrences a broader estimate of its orientations counts for.
PRIOR_WEIGHT = 2.0


def learn_phrases(
    evidence: Sequence[Lazy[Evidence]], words: int, stash: Stash, workers: Workers
) -> Rulebook:
    """From each shard of a corpus of so many source words."""
    return build_table(extract_phrases, evidence, None, words, stash, workers)


class Orientations:
    """Lexicalised reordering. A pair leans on its source side, and that on all phrases."""

    def __init__(self, table: RuleTable) -> None:
        self._table = table
        counts = table.orientations.sum(axis=0, dtype=float) + 1
        self.usual = counts / counts.sum(axis=1, keepdims=True)

    def of_sides(self, sides: Array) -> Array:
        """[source side, to previous | to next, orientation] probabilities."""
        first = self._table.first_rule
        sizes = first[sides + 1] - first[sides]
        counts = self._table.orientations[ranges(first[sides], sizes)].astype(float)
        return _smoothed(np.add.reduceat(counts, offsets(sizes)[:-1]), self.usual)

    def of_rules(self, rows: Array) -> Array:
        found = np.searchsorted(self._table.first_rule, rows.astype(np.int32), "right") - 1
        sides, which = np.unique(found, return_inverse=True)
        return _smoothed(self._table.orientations[rows], self.of_sides(sides)[which])


def _smoothed(counts: Array, prior: Array) -> Array:
    return (counts + PRIOR_WEIGHT * prior) / (counts.sum(axis=2, keepdims=True) + PRIOR_WEIGHT)


class PhraseGrammar:
    """Turns lattices into the stack decoder's options."""

    features = (*LAYOUT.names, *EDGE_FEATURES)

    def __init__(self, table: RuleTable, leaves: Leaves) -> None:
        self._table, self._leaves, self._orientations = table, leaves, Orientations(table)

    def options(
        self, tree: Tree, words: SentenceWords, lattice: Lattice, zones: Zones
    ) -> tuple[Forest, Options]:
        """Each phrase pair that matches, and for each arc what its word alone may become."""
        batch = self._leaves.batch([tree], [words])
        arcs = np.zeros(len(lattice.arcs), ARC)
        arcs["start"], arcs["end"], arcs["position"], arcs["score"] = zip(
            *lattice.arcs, strict=True
        )
        arcs["word"] = batch.ids.values[arcs["position"]]
        phrases = match_phrases(self._table, arcs)
        if zones:
            phrases = self._keeping_apart(phrases, zones)
        single = self._leaves.edges(batch, arcs["position"], arcs["start"], LAYOUT)
        LAYOUT.by_name(single.rules.features)["channel"] = 1
        paths = np.concatenate([_paths_of(arcs), phrases.paths], dtype=PATH)
        sizes = np.concatenate([single.sizes, phrases.sizes])
        rules = Rules.join([single.rules, phrases.rules])
        LAYOUT.by_name(rules.features)["lattice"] = np.repeat(paths["score"], sizes)
        order = np.argsort(paths["start"], kind="stable")
        following = Edges(
            heads=1 + np.argsort(order),
            tails=Ragged(np.arange(len(paths) + 1), np.zeros(len(paths), np.int32)),
            sizes=sizes,
            rules=_after_a_slot(rules),
            words=np.where(
                np.arange(MAX_SOURCE) < paths["length"][:, None], paths["positions"], -1
            ),
        )
        paths = paths[order]

        def place(node: int) -> Place:
            if node == 0:
                return Place("", [], -1)
            own = paths[node - 1]
            return Place("", own["positions"][: own["length"]].tolist(), -1)

        forest = Forest.of([len(paths) + 1], [_opening(), following], place)
        spans = np.zeros((len(paths) + 1, 2), np.int64)
        spans[1:, 0], spans[1:, 1] = paths["start"], paths["end"]
        probabilities = [
            np.ones((1, 2, len(ORIENTATIONS))),
            np.repeat(self._of_words(arcs, phrases), single.sizes, axis=0),
            self._orientations.of_rules(phrases.rules.origins["row"]),
        ]
        first_bundle = 1 + np.searchsorted(paths["start"], np.arange(len(lattice.depths) + 1))
        options = Options(
            forest=forest.graph,
            spans=spans,
            first_bundle=first_bundle,
            depths=np.array(lattice.depths),
            orientations=np.log(np.concatenate(probabilities)),
        )

        return forest, options

    def _of_words(self, arcs: Records, phrases: Matches) -> Array:
        """[arc] the orientations of its word as a phrase, or else the usual ones."""
        short = phrases.paths[phrases.paths["length"] == 1]
        sides = np.full(arcs["position"].max() + 1, -1)
        sides[short["positions"][:, 0]] = find_sorted(self._table.keys, short["digest"])
        sides = sides[arcs["position"]]
        probabilities = np.tile(self._orientations.usual, (len(arcs), 1, 1))
        probabilities[sides >= 0] = self._orientations.of_sides(sides[sides >= 0])
        return probabilities

    def _keeping_apart(self, phrases: Matches, zones: Zones) -> Matches:
        """Without the pairs that would themselves move a word over a zone's edge or a wall."""
        paths, sizes, rules = phrases
        edges = [edge for span in zones.spans for edge in span] + [w.position for w in zones.walls]
        owners = np.repeat(np.arange(len(paths)), sizes)
        inner = np.arange(1, MAX_SOURCE)
        parted = np.isin(paths["start"][:, None] + inner, edges) & (
            inner < paths["length"][:, None]
        )
        shapes = self._table.rules["shape"][rules.origins["row"]]
        places = self._table.shapes["places"][shapes].astype(int)
        places[np.arange(MAX_SOURCE) >= paths["length"][owners, None]] = -1
        latest = np.maximum.accumulate(places, axis=1)[:, :-1]
        earliest = np.minimum.accumulate(np.where(places < 0, 999, places)[:, ::-1], axis=1)
        kept = np.flatnonzero(~(parted[owners] & (latest > earliest[:, -2::-1])).any(axis=1))
        sizes = np.bincount(owners[kept], minlength=len(paths))
        return Matches(paths[sizes > 0], sizes[sizes > 0], rules.take(kept))


def _paths_of(arcs: Records) -> Records:
    """Each arc as a path of its own."""
    paths = np.zeros(len(arcs), PATH)
    for name in ("start", "end", "score"):
        paths[name] = arcs[name]
    paths["length"], paths["positions"][:, 0] = 1, arcs["position"]
    return paths


def _after_a_slot(rules: Rules) -> Rules:
    """Each rule, written after the translation so far."""
    firsts = rules.templates.starts[:-1]
    symbols = np.insert(rules.templates.values, firsts, slot(0))
    templates = Ragged(offsets(rules.templates.lengths + 1), symbols)
    return rules._replace(templates=templates, links=np.insert(rules.links, firsts, 0))


def _opening() -> Edges:
    """Node 0: the empty translation."""
    rules = Rules.of(Ragged.of([[]]), LAYOUT.zeros(1), "join")
    return Edges(np.zeros(1, int), Ragged.of([[]]), np.ones(1, int), rules)


def side_by_side(chain: list[Step]) -> list[Step]:
    """A chain of steps, each around the one before, as one step over phrases in target order."""
    steps = []
    for step in chain[-2::-1]:
        label = next((n for n in ORIENTATIONS if f"to_previous_{n}" in step.features), "")
        phrase = replace(
            step,
            place=step.place._replace(label=label),
            template=step.template[1:],  # The slot for the phrases before it goes.
            links=[(position, place - 1) for position, place in step.links],
            tails=[],
            depth=1,
            output=[word for word in step.template if isinstance(word, str)],
        )
        steps.append(phrase)
    tails = [step.place for step in steps]
    whole = Place(ROOT, sorted(position for tail in tails for position in tail.positions), -1)
    join = Step(
        kind="join",
        place=whole,
        template=[*range(len(steps))],
        tails=tails,
        features={},
        row=-1,
        depth=0,
        output=chain[0].output,
    )
    return [join, *steps]
