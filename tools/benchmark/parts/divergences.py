"""How often en-hi models put two parts of a sentence in the Hindi order."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import tree2str
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import Word, conllu, read_text

# tree2str writes composed letters, so the patterns must have them too.
SUITE = tomllib.loads(unicodedata.normalize("NFC", read_text(Path(__file__).with_suffix(".toml"))))


def tables(run: Run) -> Iterator[Table]:
    models = []
    for pair, system in run.cases(["en-hi"], ["channel", "fragment", "treelet"]):
        model = run.trained(pair, system)
        # The channel system is too slow to tune on en-hi's long sentences.
        models.append((model if system == "channel" else run.tuned(model)).load())
    rows = [[kind["name"], *(tally(model, kind) for model in models)] for kind in SUITE["kinds"]]
    columns = {"Hindi order": "{}"} | {model.system: "{}/{}" for model in models}
    yield Table("English against Hindi", columns, rows)


def sentences(kind: dict[str, str], dependencies: bool) -> Iterator[tuple[tree2str.Tree, str, str]]:
    """Each sentence's tree, and the patterns of the parts that should come first and second."""
    for fillers in zip(*SUITE["words"].values(), strict=True):
        sides = zip(*(filler.split("=") for filler in fillers), strict=True)
        english, hindi = (dict(zip(SUITE["words"], side, strict=True)) for side in sides)
        tree = tree2str.as_tree(kind["tree"].format(**english))
        if dependencies:
            words = []
            for form, xpos, arc in zip(tree.words, tree.tags(), kind["arcs"].split(), strict=True):
                upos, head, relation = arc.split("/")
                words.append(Word(form, upos, int(head), relation, xpos))
            tree = tree2str.as_tree(conllu(words))
        yield tree, kind["first"].format(**hindi), kind["second"].format(**hindi)


def tally(model: tree2str.Model, kind: dict[str, str]) -> tuple[int, int]:
    """How many translations have the Hindi order, and how many have both parts."""
    outcomes = []
    for tree, *patterns in sentences(kind, dependencies=model.system == "treelet"):
        words = model.translate(tree).words
        first, second = ([n for n, w in enumerate(words) if re.match(p, w)] for p in patterns)
        if first and second:
            outcomes.append(first[0] < second[0])
    return sum(outcomes), len(outcomes)
