"""The word system's options: cepts, each alone or with a run of infertile words beside it."""

from typing import NamedTuple

import numpy as np

from tree2str.align.fertility.models import FertilityModel, Lexicon
from tree2str.corpus.vocabulary import SentenceWords
from tree2str.runtime.arrays import (
    Array,
    Ragged,
    Records,
    best_in_groups,
    find_sorted,
    pair_keys,
    pick,
    ranges,
)
from tree2str.search.features import Layout
from tree2str.search.hypergraph import Edges, Forest, Rules
from tree2str.store.stored import StoredModel
from tree2str.syntax.lattice import Lattice
from tree2str.syntax.tree import Tree
from tree2str.systems.common import channel_tables, leaves_of, marks_of, support_of
from tree2str.systems.stacks.options import Options, options_along
from tree2str.systems.stacks.paths import PATH, arcs_of, known_paths, single_paths
from tree2str.systems.word.channel import NOTHING, SPURIOUS, Channel
from tree2str.systems.word.runs import AFTER, Runs

LAYOUT = Layout(
    *("inverse", "fertility", "translate", "words", "insertions", "insert_here", "deletions"),
    *("unlearned", "spelling", "guess", "lattice"),
)
#: The most source words that one target word is tried for.
MAX_CEPT = 3
#: How many rules with a run are tried for a stretch of the source.
WITH_RUNS = 20
#: An infertile word that has content must translate the cept's source with this probability.
LIKELY_TRANSLATION = 0.02


class _Cepts(NamedTuple):
    """Rules, each with the path of the lattice that it translates."""

    paths: Array  # [rule]
    targets: Array  # [rule] the first word that it writes for the path, or SPURIOUS or NOTHING
    rules: Rules

    def take(self, rows: Array) -> "_Cepts":
        return _Cepts(self.paths[rows], self.targets[rows], self.rules.take(rows))

    def joined(self, other: "_Cepts") -> "_Cepts":
        return _Cepts(
            paths=np.append(self.paths, other.paths),
            targets=np.append(self.targets, other.targets),
            rules=Rules.join([self.rules, other.rules]),
        )

    @property
    def features(self) -> Records:
        return LAYOUT.by_name(self.rules.features)

    @property
    def learned(self) -> Array:
        """[rule] whether it comes from the tables, and is neither a guess nor a term."""
        return self.rules.origins["kind"] == b"translate"

    @property
    def bundles(self) -> Array:
        """[rule] a key that it shares with those of its path that take the same jump, or none."""
        return pair_keys(self.paths, -np.minimum(self.targets, 0))


class WordGrammar:
    """Turns lattices into the stack decoder's options."""

    def __init__(self, stored: StoredModel) -> None:
        tables, lexicon = channel_tables(stored), stored.table("fertility.lexicon", Lexicon)
        self._channel = Channel(lexicon, stored.table("fertility.ibm4", FertilityModel))
        self._translate = tables.translate
        self._leaves = leaves_of(stored)
        self._runs: Runs = stored.table("runs", Runs)
        self._content = support_of(stored).target_content
        self._marked_runs: Array = marks_of(stored).shown(self._runs.words).sum(axis=1) > 0

    def options(self, tree: Tree, words: SentenceWords, lattice: Lattice) -> tuple[Forest, Options]:
        batch = self._leaves.batch([tree], [words])
        arcs = arcs_of(lattice, batch.ids.values)
        longer = known_paths(arcs)
        longer = longer[(longer["length"] > 1) & (longer["length"] <= MAX_CEPT)]
        paths = np.concatenate([single_paths(arcs), longer], dtype=PATH)
        inside = np.arange(MAX_CEPT) < paths["length"][:, None]
        positions = np.where(inside, paths["positions"][:, :MAX_CEPT], -1)
        sources = np.where(inside, batch.ids.values[positions], -1)

        edges = self._leaves.edges(batch, arcs["position"], arcs["start"], LAYOUT)
        cepts = self._of_one_word(edges, sources)
        cepts = cepts.joined(_of_several_words(cepts, positions))
        fertility = self._channel.fertility(cepts.targets, paths["length"][cepts.paths])
        cepts.features["fertility"] = np.where(cepts.learned & (cepts.targets >= 0), fertility, 0)
        cepts.features["lattice"] = paths["score"][cepts.paths]
        cepts = cepts.joined(self._with_runs(cepts, sources))

        cepts = cepts.take(np.argsort(cepts.bundles, kind="stable"))
        _, firsts, sizes = np.unique(cepts.bundles, return_index=True, return_counts=True)
        forest, options = options_along(lattice, paths[cepts.paths[firsts]], sizes, cepts.rules)
        placement = self._channel.placement(
            targets=cepts.targets,
            sources=sources[cepts.paths],
            starts=options.depths[paths["start"]][cepts.paths],
            sizes=paths["length"][cepts.paths],
            length=lattice.depths[-1],
        )
        return forest, options._replace(placement=placement)

    def _of_one_word(self, edges: Edges, sources: Array) -> _Cepts:
        """What each arc's word may become, with Model 4's t as the `inverse` of a learned rule."""
        rules, worded = edges.rules, edges.rules.templates.lengths > 0
        targets = np.where(LAYOUT.by_name(rules.features)["deletions"] > 0, SPURIOUS, NOTHING)
        targets[worded] = rules.templates.values[rules.templates.starts[:-1][worded]]
        cepts = _Cepts(np.repeat(np.arange(len(edges.sizes)), edges.sizes), targets, rules)
        own, inverse = cepts.learned, cepts.features["inverse"]
        words = sources[cepts.paths[own], 0]
        inverse[own] = self._channel.translation(words, targets[own], otherwise=inverse[own])
        return cepts

    def _with_runs(self, cepts: _Cepts, sources: Array) -> _Cepts:
        """The likeliest rules that add a run of infertile words to one of these."""
        worded = np.flatnonzero(cepts.targets >= 0)
        owners, runs, shares = self._runs.beside(cepts.targets[worded])
        owners = worded[owners]
        faithful = self._is_faithful(runs, sources[cepts.paths[owners]])
        # The marks of a guess or a term are never checked, so its run must have none.
        faithful &= cepts.learned[owners] | ~self._marked_runs[runs]
        owners, runs, shares = owners[faithful], runs[faithful], shares[faithful]
        promise = cepts.features["translate"][owners] + np.log(shares)
        best = best_in_groups(cepts.paths[owners], promise, WITH_RUNS)

        cepts, inserted = cepts.take(owners[best]), self._runs.words.take(runs[best])
        infertile = self._channel.fertility(inserted.values, 0)
        cepts.features["fertility"] += np.bincount(inserted.owners, infertile, inserted.size)
        cepts.features["words"] += inserted.lengths
        cepts.features["insertions"] = inserted.lengths
        cepts.features["insert_here"] = np.log(shares[best])
        after = self._runs.sides[runs[best]] == AFTER
        return cepts._replace(rules=_with_words(cepts.rules, inserted, after))

    def _is_faithful(self, runs: Array, sources: Array) -> Array:
        """[run] whether each of its words with content translates a word of its row of sources."""
        words = self._runs.words.take(runs)
        content = np.flatnonzero(self._content[words.values])
        owners = words.owners[content]
        t = self._translate.look_up(pair_keys(sources[owners], words.values[content, None]))
        return np.bincount(owners[t.max(axis=1) < LIKELY_TRANSLATION], minlength=len(runs)) == 0


def _of_several_words(single: _Cepts, positions: Array) -> _Cepts:
    """For each longer path, the target words that each of its words may become alone.

    positions[path] are those of its words, and then -1.
    """
    own = np.flatnonzero(single.learned & (single.targets >= 0))
    keys, firsts = np.unique(
        pair_keys(positions[single.paths[own], 0], single.targets[own]), return_index=True
    )
    rule_of = own[firsts]  # [key]
    longer = np.flatnonzero(positions[:, 1] >= 0)
    low, high = (keys.searchsorted(pair_keys(positions[longer, 0] + n, 0)) for n in (0, 1))
    cepts = single.take(rule_of[ranges(low, high - low)])  # those of each path's first word
    cepts = cepts._replace(paths=np.repeat(longer, high - low))

    members = positions[cepts.paths]
    alone = pick(rule_of, find_sorted(keys, pair_keys(members, cepts.targets[:, None])), -1)
    for name in ("translate", "inverse"):
        cepts.features[name] = pick(single.features[name], alone).sum(axis=1)
    cepts.rules.links[:] = (1 << (members >= 0).sum(axis=1)) - 1
    return cepts.take(np.flatnonzero(np.all((alone >= 0) == (members >= 0), axis=1)))


def _with_words(rules: Rules, inserted: Ragged, after: Array) -> Rules:
    """Each rule with its row of unlinked words, after or before its own."""
    starts, symbols = rules.templates
    places = np.where(after, starts[1:], starts[:-1])[inserted.owners]
    return rules._replace(
        templates=Ragged(starts + inserted.starts, np.insert(symbols, places, inserted.values)),
        links=np.insert(rules.links, places, 0),
    )
