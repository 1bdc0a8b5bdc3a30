"""How often en-hi models put two parts in Hindi order: python -m tools.divergences MODEL..."""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

import tree2str
from tree2str.formats.lines import clean
from tree2str.syntax.building import from_heads
from tree2str.syntax.tree import DEPENDENCY

SUITE = tomllib.loads(clean(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")))


def sentences(kind: dict[str, str], dependencies: bool) -> Iterator[tuple[tree2str.Tree, str, str]]:
    """Each sentence's tree, and the patterns of the parts that should come first and second."""
    for fillers in zip(*SUITE["words"].values(), strict=True):
        sides = zip(*(filler.split("=") for filler in fillers), strict=True)
        english, hindi = (dict(zip(SUITE["words"], side, strict=True)) for side in sides)
        tree = tree2str.as_tree(kind["tree"].format(**english))
        if dependencies:
            tags, heads, relations = zip(*(a.split("/") for a in kind["arcs"].split()), strict=True)
            tree = from_heads(tree.words, tags, [int(h) - 1 for h in heads], relations, tree.tags())
        yield tree, kind["first"].format(**hindi), kind["second"].format(**hindi)


def tally(model: tree2str.Model, kind: dict[str, str]) -> str:
    """In the Hindi order, of the translations that have both parts."""
    outcomes = []
    for tree, *patterns in sentences(kind, DEPENDENCY in model.summary["reads"]):
        words = model.translate(tree).words
        first, second = ([n for n, w in enumerate(words) if re.match(p, w)] for p in patterns)
        if first and second:
            outcomes.append(first[0] < second[0])
    return f"{sum(outcomes)}/{len(outcomes)}"


if __name__ == "__main__":
    models = list(map(tree2str.load, sys.argv[1:]))
    print("| Hindi order |", *(f"{model.system} |" for model in models))
    for kind in SUITE["kinds"]:
        print(f"| {kind['name']} |", *(f"{tally(model, kind)} |" for model in models))
