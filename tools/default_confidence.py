"""Fit the confidence that a model has before it is tuned, to several dev sets together.

    python -m tools.default_confidence MODEL SOURCE TARGET [MODEL SOURCE TARGET ...]

It prints DEFAULT_COEFFICIENTS for tree2str/decoding/confidence.py. Only the clues that every system
has are used, and each dev set counts for as many sentences as the smallest.
"""

import sys
from pathlib import Path

import sacrebleu

import tree2str
from tools.files import read_lines
from tree2str.decoding.confidence import CONSTANT, fit_confidence


def examples(folder: str, source: str, target: str) -> list[tuple[dict[str, float], float]]:
    found = []
    lists = tree2str.load(folder).decode(source)
    for (best,), reference in zip(lists, read_lines(Path(target)), strict=True):
        clues = {n: v for n, v in best.review.clues.items() if not n.endswith("_per_word")}
        found.append((clues, sacrebleu.sentence_chrf(best.text, [reference]).score / 100))
    return found


def main(arguments: list[str]) -> None:
    sets = [examples(*arguments[first : first + 3]) for first in range(0, len(arguments), 3)]
    size = min(map(len, sets))
    clues, scores = zip(*(example for own in sets for example in own[:size]), strict=True)
    print("DEFAULT_COEFFICIENTS = {")
    for name, value in fit_confidence(clues, scores, prior={CONSTANT: 0.0}).items():
        print(f'    "{name}": {value:.4f},')
    print("}")


if __name__ == "__main__":
    main(sys.argv[1:])
