"""How training's time, memory and disk grow, up to a million pairs.

The corpora are en-ja pairs in which linked nouns, verbs and adjectives are redrawn from a
long-tailed list, so that sentences are new and the vocabulary keeps growing.
"""

import random
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import tree2str
from tools.benchmark.corpora import Bitext
from tools.benchmark.measure import TREE2STR, measure, megabytes_in
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_lines

SLOW = "half an hour and 30 GB of disk"
SIZES = (50_000, 500_000, 1_000_000)
#: The share of open places that get new words.
REDRAWN = 0.6
#: How a rank past the end of the list is spelt as a word of each language.
SPELLING = (
    str.maketrans("0123456789", "bakedimonu"),
    str.maketrans("0123456789", "アカサタナハマヤラワ"),
)
LEAF = re.compile(r"[^ ()]+(?=\))")

#: Each tag's pairs of words, most frequent first.
Lexicon = dict[str, list[tuple[str, str]]]


class Template(NamedTuple):
    shape: str  # the tree, with {} for each word
    words: Sequence[str]
    target: Sequence[str]
    places: Sequence[tuple[int, int, str]]  # source position, target position and tag


def tables(run: Run) -> Iterator[Table]:
    ((pair, system),) = run.cases(["en-ja"], ["fragment"])
    material = cache(partial(templates, run.corpora.bitext(pair, "train")))
    sizes, own_source = run.size(SIZES, trial=(300, 600)), Path(__file__).read_text("utf-8")

    def train(size: int, jobs: int, folder: Path) -> list:
        run.warm_up(system)
        files, model = Bitext(folder / "train.ptb", folder / "train.ja"), folder / "model"
        vocabulary = write_corpus(*material(), size, files)
        disk = 0.0
        with ThreadPoolExecutor(1) as pool:
            training = pool.submit(measure, *TREE2STR, "train", *files, "-o", model, "--jobs", jobs)
            while not training.done():
                wait([training], timeout=1)
                disk = max(disk, megabytes_in(model))
        cost, stored = training.result(), megabytes_in(model)
        shutil.rmtree(model)
        return [size, jobs, vocabulary, cost.cpu, cost.megabytes / 1024, stored / 1024, disk / 1024]

    rows = [
        run.cache.once("scale", (size, jobs, own_source), partial(train, size, jobs))[1]
        for size, jobs in [*((size, 1) for size in sizes), (sizes[-1], 2)]
    ]
    columns = {"Pairs": "{:,}", "Jobs": "{}", "Source vocabulary": "{:,}", "CPU time": "{:.0f} s"}
    columns |= dict.fromkeys(("Peak memory", "Model", "Peak disk"), "{:.1f} GB")
    yield Table("Training on large corpora", columns, rows)


def templates(files: Bitext) -> tuple[list[Template], Lexicon]:
    """A place is open if a noun, verb or adjective is linked there one to one."""
    model = tree2str.train(*files, system="channel", iterations=1)
    pairs = tree2str.read_trees(files.source), read_lines(files.target), model.align_all(*files)
    seen: dict[str, Counter] = defaultdict(Counter)
    found = []
    for tree, line, (links, _) in zip(*pairs, strict=True):
        tags, target, text = tree.tags(), line.split(" "), str(tree)
        words = LEAF.findall(text)
        sources, targets = Counter(i for i, _ in links), Counter(j for _, j in links)
        places = [
            (i, j, tags[i])
            for i, j in links
            if sources[i] == targets[j] == 1 and tags[i][:2] in ("NN", "VB", "JJ")
        ]
        for i, j, tag in places:
            seen[tag][words[i], target[j]] += 1
        found.append(Template(LEAF.sub("{}", text), words, target, places))
    return found, {tag: [pair for pair, _ in own.most_common()] for tag, own in seen.items()}


def write_corpus(found: list[Template], lexicon: Lexicon, size: int, files: Bitext) -> int:
    """Returns the size of the source vocabulary."""
    generator, vocabulary = random.Random(0), set()
    with (
        open(files.source, "w", encoding="utf-8") as trees,
        open(files.target, "w", encoding="utf-8") as texts,
    ):
        for template in islice(cycle(found), size):
            words, target = list(template.words), list(template.target)
            for i, j, tag in template.places:
                if generator.random() < REDRAWN:
                    rank = int(60 * (generator.paretovariate(0.7) - 1))
                    if rank < len(lexicon[tag]):
                        words[i], target[j] = lexicon[tag][rank]
                    else:
                        words[i], target[j] = (str(rank)[::-1].translate(s) for s in SPELLING)
            vocabulary.update(words)
            print(template.shape.format(*words), file=trees)
            print(*target, file=texts)
    return len(vocabulary)
