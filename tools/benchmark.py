"""Quality, time and memory of each system, through the command line.

    python -m tools.benchmark DATA WORK [--pairs PAIR ...] [--systems NAME ...] [--baselines DIR]

DATA/en-XX holds train, dev and test, each as .ptb.xz, .conllu.xz, .en.xz and .XX.xz. Models and
translations are left in WORK. Times are CPU seconds on one thread, with the kernels compiled.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import tree2str
from tools.measure import TREE2STR, measure
from tree2str.corpus.bitext import read_text
from tree2str.runtime.resources import shipped

LENGTHS = {"en-ja": (1, 7, 10), "en-hi": (1, 16, 26, 36)}


def warm_up(work: Path, system: str) -> None:
    pairs = [shipped("corpora", "demo") / name for name in ("train.ptb", "train.hi")]
    measure(*TREE2STR, "train", *pairs, "--dev", *pairs, "--system", system, "-o", work / "warm")


def benchmark(data: Path, work: Path, pair: str, system: str, baselines: Path | None) -> dict:
    trees, language = {"treelet": "conllu", "phrase": "en"}.get(system, "ptb"), pair[3:]
    train, dev, test = (
        [data / pair / f"{part}.{side}.xz" for side in (trees, language)]
        for part in ("train", "dev", "test")
    )
    model, one = work / f"{pair}.{system}", ("--jobs", 1)
    outputs = {name: work / f"{pair}.{system}.{name}.txt" for name in ("default", "tuned")}
    costs = {"train": measure(*TREE2STR, "train", *train, "--system", system, "-o", model, *one)}
    measure(*TREE2STR, "decode", model, test[0], "-o", outputs["default"], *one)
    costs["tune"] = measure(*TREE2STR, "tune", model, *dev, *one)
    costs["decode"] = measure(*TREE2STR, "decode", model, test[0], "-o", outputs["tuned"], *one)
    rival = baselines and baselines / f"{'moses' if system == 'phrase' else 'travatar'}.{pair}.txt"
    scores = tree2str.score(outputs["tuned"], test[1:], rival, ["bleu", "chrf", "ribes"])
    return {
        "pair": pair,
        "system": system,
        "default BLEU": round(
            tree2str.score(outputs["default"], test[1:], None, ["bleu"])[0].score, 2
        ),
        **{row.metric: [round(row.score, 2), row.baseline, row.p_value] for row in scores},
        **{name: cost._asdict() for name, cost in costs.items()},
        "model MB": sum(file.stat().st_size for file in model.iterdir()) >> 20,
        "by length": by_length(
            data / pair / "test.ptb.xz", test[1], outputs["tuned"], LENGTHS.get(pair, (1,))
        ),
    }


def by_length(source: Path, reference: Path, output: Path, starts: tuple[int, ...]) -> dict:
    """For sentences from each length up to the next: how many, BLEU and RIBES."""
    groups = np.digitize([len(tree.words) for tree in tree2str.read_trees(source)], starts)
    texts, found = (read_text(output), read_text(reference)), {}
    for group, start in enumerate(starts, 1):
        own, wanted = ([text[row] for row in np.flatnonzero(groups == group)] for text in texts)
        scores = tree2str.score(own, [wanted], metrics=["bleu", "ribes"])
        found[start] = [len(own), *(round(row.score, 1) for row in scores)]
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--pairs", nargs="+", default=list(LENGTHS))
    parser.add_argument(
        "--systems", nargs="+", default=["fragment", "treelet", "phrase", "channel"]
    )
    parser.add_argument(
        "--baselines", type=Path, help="a folder with travatar.PAIR.txt and moses.PAIR.txt"
    )
    options = parser.parse_args()
    for system in options.systems:
        warm_up(options.work, system)
        for pair in options.pairs:
            row = benchmark(options.data, options.work, pair, system, options.baselines)
            print(json.dumps(row), flush=True)
