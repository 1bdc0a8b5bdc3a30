"""Clause constraints on en-hi, as Ramanathan et al. (2011) tried them.

    python -m tools.clauses DATA WORK

First the CRF is measured on the last tenth of the treebank. Then a phrase model is tuned at each
distortion limit, and the test set is decoded with each kind of clause from each source. p is from
a paired bootstrap against no constraint.
"""

import sys
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import tree2str
from tree2str.formats.markup import parse_markup

LIMITS = (4, 8)
KINDS = ("finite", "non-finite", "both")


def spans(marked: Iterable[tuple[str, str]], embedded: bool) -> set[tuple[int, int, int]]:
    found = set()
    for number, (line, _) in enumerate(marked):
        words, zones, *_ = parse_markup(line.split(" "))
        found |= {
            (number, *span) for span in zones.spans if not embedded or span != (0, len(words))
        }
    return found


def measure_crf(treebank: Path, folder: Path) -> None:
    """A clause is right if both its ends are."""
    trees = list(filter(None, tree2str.read_trees(treebank)))
    train, held = trees[: len(trees) * 9 // 10], trees[len(trees) * 9 // 10 :]
    tree2str.train_clauses(train, folder)
    inputs = {"gold tags": held, "own tags": [" ".join(tree.words) for tree in held]}
    print(f"{len(train)} trees to train on, {len(held)} held out\nkind\tinput\tclauses\tP\tR\tF")
    for kind, (name, source), embedded in product(KINDS[:2], inputs.items(), (False, True)):
        wanted = spans(tree2str.mark_clauses(held, kind=kind), embedded)
        found = spans(tree2str.mark_clauses(source, kind=kind, model=folder), embedded)
        right, which = len(found & wanted), "embedded" if embedded else "all"
        scores = right / len(found), right / len(wanted), 2 * right / (len(found) + len(wanted))
        print(kind, name, which, *(f"{score:.3f}" for score in scores), sep="\t", flush=True)


def measure_translation(data: Path, crf: Path) -> None:
    model = tree2str.train(data / "train.en.xz", data / "train.hi.xz", system="phrase")
    defaults = dict(model.weights)
    sources = {"parser": ("test.ptb.xz", None), "CRF": ("test.en.xz", crf)}
    print("limit\tclauses\tfrom\tBLEU\tp\tRIBES")
    for limit in LIMITS:
        model.weights = defaults
        model.tune(data / "dev.en.xz", data / "dev.hi.xz", distortion_limit=limit)
        baseline = None
        for name, kind in [("parser", None), *product(sources, KINDS)]:
            options = {"distortion_limit": limit, "clauses": kind, "clause_model": sources[name][1]}
            texts = [best.text for (best,) in model.decode(data / sources[name][0], **options)]
            baseline = baseline or texts
            bleu, ribes = tree2str.score(texts, [data / "test.hi.xz"], baseline, ["bleu", "ribes"])
            figures = f"{bleu.score:.2f}", f"{bleu.p_value:.3f}", f"{ribes.score:.1f}"
            print(limit, kind or "none", name if kind else "", *figures, sep="\t", flush=True)


if __name__ == "__main__":
    data, crf = Path(sys.argv[1]), Path(sys.argv[2], "clauses")
    measure_crf(data / "treebank" / "masc.mrg.xz", crf)
    measure_translation(data / "en-hi", crf)
