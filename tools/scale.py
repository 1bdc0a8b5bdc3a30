"""How time and memory grow: python -m tools.scale DATA WORK [PAIRS ...]

With numbers of pairs, it trains on synthetic corpora of those sizes. They are en-ja pairs in which
linked nouns, verbs and adjectives are redrawn from a long-tailed list, so that sentences are new
and the vocabulary keeps growing. With none, it decodes sentences of up to 500 words.
"""

import json
import random
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import tree2str
from tools.benchmark import warm_up
from tools.measure import TREE2STR, measure
from tree2str.corpus.bitext import read_bitext

REDRAWN = 0.6
SPELLING = (
    str.maketrans("0123456789", "bakedimonu"),
    str.maketrans("0123456789", "アカサタナハマヤラワ"),
)


def templates(files: Sequence[Path]) -> tuple[list, dict]:
    """Each pair with its open places, and each tag's pairs of words by frequency."""
    bitext, seen, found = read_bitext(*files), defaultdict(Counter), []
    model = tree2str.train(*files, system="channel", iterations=1)
    for tree, target, (links, _) in zip(
        bitext.trees, bitext.targets, model.align_all(*files), strict=True
    ):
        tags, (sources, targets) = (
            tree.tags(),
            (Counter(link[side] for link in links) for side in (0, 1)),
        )
        places = [
            (i, j, tags[i])
            for i, j in links
            if sources[i] == targets[j] == 1 and tags[i][:2] in ("NN", "VB", "JJ")
        ]
        for i, j, tag in places:
            seen[tag][tree.words[i], target[j]] += 1
        found.append((str(replace(tree, words=("{}",) * len(tags))), tree.words, target, places))
    return found, {tag: [pair for pair, _ in pairs.most_common()] for tag, pairs in seen.items()}


def write_corpus(found: list, lexicon: dict, size: int, files: Sequence[Path]) -> int:
    chance, vocabulary = random.Random(0), set()
    with (
        open(files[0], "w", encoding="utf-8") as trees,
        open(files[1], "w", encoding="utf-8") as texts,
    ):
        for shape, words, target, places in islice(cycle(found), size):
            words, target = list(words), list(target)
            for i, j, tag in places:
                if chance.random() < REDRAWN:
                    rank = int(60 * (chance.paretovariate(0.7) - 1))
                    invented = [str(rank)[::-1].translate(letters) for letters in SPELLING]
                    words[i], target[j] = (
                        lexicon[tag][rank] if rank < len(lexicon[tag]) else invented
                    )
            vocabulary.update(words)
            print(shape.format(*words), file=trees)
            print(*target, file=texts)
    return len(vocabulary)


def training(data: Path, work: Path, sizes: list[int]) -> None:
    material = templates([data / "en-ja" / f"train.{side}.xz" for side in ("ptb", "ja")])
    warm_up(work, "fragment")
    for size in sizes:
        files, model = (work / "scale.ptb", work / "scale.ja"), work / f"scale.{size}"
        vocabulary = write_corpus(*material, size, files)
        cost = measure(*TREE2STR, "train", *files, "-o", model, "--jobs", 1)
        megabytes = sum(file.stat().st_size for file in model.iterdir()) >> 20
        row = {
            "pairs": size,
            "source vocabulary": vocabulary,
            **cost._asdict(),
            "model MB": megabytes,
        }
        print(json.dumps(row), flush=True)


def decoding(data: Path, work: Path) -> None:
    """Dev sentences, joined under one node, through the en-hi model that tools.benchmark left."""
    trees = tree2str.read_trees(data / "en-hi" / "dev.ptb.xz")[:300]
    for length in (25, 25, 100, 250, 500):  # The first run loads the kernels.
        model, joined, parts, size = tree2str.load(work / "en-hi.fragment"), [], [], 0
        for tree in trees:
            parts, size = [*parts, str(tree)[6:-1]], size + len(tree.words)
            if size >= length - 12:
                joined.append(tree2str.as_tree(f"(S {' '.join(parts)})"))
                parts, size = [], 0
        model.translate(trees[0])
        start, words = time.process_time(), sum(len(tree.words) for tree in joined)
        list(model.decode(joined, jobs=1))
        cost = 1000 * (time.process_time() - start) / words
        print(json.dumps({"words": words // len(joined), "ms a word": round(cost, 2)}))


if __name__ == "__main__":
    folders, sizes = map(Path, sys.argv[1:3]), list(map(int, sys.argv[3:]))
    training(*folders, sizes) if sizes else decoding(*folders)
