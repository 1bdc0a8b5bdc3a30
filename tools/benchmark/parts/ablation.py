"""What each group of the fragment system's features is worth on dev, and minimum Bayes risk."""

from collections.abc import Iterator, Sequence

import numpy as np

import tree2str
from tools.benchmark.corpora import PARSED, Bitext
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_lines
from tools.lists import Lists, bleu
from tree2str.systems.rules.choice import DIRECT_FEATURES

BEAM, NBEST, ROUNDS = 10, 50, 3
#: How far a weight may move in a round, as a share of the mean weight.
REACH = 0.3
GROUPS = {
    "Nothing": (),
    "Smoothing of rare rules": ("seen_once", "seen_twice", "lexical", "lexical_inverse"),
    "The order model": ("order",),
    "The class language model": ("class_lm",),
    "The direct model": DIRECT_FEATURES,
    "Precedents": ("precedents",),
    "The global lexicon": ("global_lexicon",),
}


def tables(run: Run) -> Iterator[Table]:
    models = [run.trained(*case) for case in run.cases(PARSED, ["fragment"])]
    pairs = {model.pair: "{:.1f}" for model in models}
    rows = [
        [name, *(tuned_without(group, m.load(), run.bitext(m, "dev")) for m in models)]
        for name, group in GROUPS.items()
    ]
    yield Table("What each part is worth", {"Without": "{}"} | pairs, rows)
    rows = [
        [name, *(run.decoded(model, "dev", *flags).score() for model in models)]
        for name, flags in {"The best score": [], "Minimum Bayes risk": ["--mbr"]}.items()
    ]
    yield Table("Dev BLEU with default weights", {"Chosen by": "{}"} | pairs, rows)


def tuned_without(features: Sequence[str], model: tree2str.Model, dev: Bitext) -> float | None:
    """The best dev BLEU found with these weights held at zero, and the others fitted again."""
    start = dict(model.weights)
    if not start.keys() >= set(features):
        return None
    entropies = model.summary["training"]["entropies"]
    for name in features:
        # Without a language model's charge for each word, the reward that offsets it must go too.
        start["words"] -= start[name] * entropies.get(name, 0.0)
        start[name] = 0.0
    names, references = list(start), read_lines(dev.target)
    free = [column for column, name in enumerate(names) if name not in features]

    def decode(weights: np.ndarray, nbest: int) -> Lists:
        model.weights = dict(zip(names, weights.tolist(), strict=True))
        return Lists.of(model.decode(dev.source, nbest=nbest, beam=BEAM, jobs=1), references, names)

    def score(lists: Lists) -> float:
        return float(bleu(lists.statistics[:, 0].sum(axis=0)))

    best_weights = np.array(list(start.values()))
    pool = decode(best_weights, NBEST)
    best = score(pool)
    for number in range(1, ROUNDS + 1):
        weights = pool.fit(best_weights, free, REACH * np.abs(best_weights).mean())
        found = decode(weights, NBEST if number < ROUNDS else 1)
        pool = pool.joined(found)
        if score(found) > best:
            best, best_weights = score(found), weights
    return best
