"""Speed, memory and BLEU beside Travatar, on the same files and one core each.

    python -m tools.travatar TRAVATAR GIZA DATA WORK [--pairs PAIR ...] [--only-peer]

TRAVATAR is a built Travatar folder. GIZA holds GIZA++, mkcls and snt2cooc.out; GIZA++ crashes
unless USER is set. Travatar runs with its defaults, lower-case source words, and MERT on 100-best
lists at pop limit 200 for up to six rounds. Its 5-gram model is made by tree2str and is not charged
to it. Its training takes many minutes, so a finished one in WORK is used again, with its times.
Other timings are medians of three runs. Needs Linux, to hold each run to one core or two.
"""

import argparse
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import tree2str
from tools.benchmark import warm_up
from tools.measure import TREE2STR, Cost, measure
from tree2str.corpus.bitext import read_text
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.lm.arpa import write_arpa
from tree2str.lm.kneser_ney import estimate
from tree2str.model.settings import DEFAULT_BEAMS

POP_LIMITS = (10, 50, 200)
BEAMS = (1, 3, 10, 30, DEFAULT_BEAMS["fragment"], 300)
REPEATS = 3


def write_lines(path: Path, lines: Iterable[object]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def bleu(output: Path, reference: Path) -> float:
    return round(tree2str.score(output, [reference], metrics=["bleu"])[0].score, 2)


@contextmanager
def cores(count: int) -> Iterator[None]:
    """Commands that are started meanwhile get so many cores."""
    every = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(every)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, every)


def median(run: Callable[[], Cost], count: int) -> Cost:
    with cores(count):
        costs = [run() for _ in range(REPEATS)]
    return Cost(*(sorted(column)[REPEATS // 2] for column in zip(*costs, strict=True)))


def write_inputs(files: dict, work: Path) -> None:
    for part, (source, target) in files.items():
        trees = (replace(t, words=tuple(map(fold, t.words))) for t in tree2str.read_trees(source))
        write_lines(work / f"{part}.ptb", trees)
        write_lines(work / f"{part}.txt", map(" ".join, read_text(target)))
    text = read_text(files["train"][1])
    words = Vocabulary.of(text)
    model = estimate(words.encode(text), np.arange(len(words)), 5)
    write_lines(work / "lm.arpa", write_arpa(model, words))


def train_peer(travatar: Path, giza: Path, files: dict, work: Path) -> dict:
    """Train and tune Travatar. Returns the costs, and leaves its best settings in best.ini."""
    if (work / "costs.json").exists():
        return json.loads((work / "costs.json").read_text())
    work.mkdir(parents=True)
    # A command's peak memory is never less than that of the process that started it.
    with ProcessPoolExecutor(1) as apart:
        apart.submit(write_inputs, files, work).result()
    measure(travatar / "src/kenlm/lm/build_binary", work / "lm.arpa", work / "lm.bin")
    train = measure(
        travatar / "script/train/train-travatar.pl",
        *("-work_dir", work / "train", "-lm_file", work / "lm.bin"),
        *("-src_file", work / "train.ptb", "-trg_file", work / "train.txt"),
        *("-travatar_dir", travatar, "-bin_dir", giza),
    )
    tune = measure(
        travatar / "script/mert/mert-travatar.pl",
        *("-travatar-config", work / "train/model/travatar.ini", "-travatar-dir", travatar),
        *("-src", work / "dev.ptb", "-ref", work / "dev.txt", "-working-dir", work / "tune"),
        *("-nbest", 100, "-max-iters", 6, "-decoder-options", "-pop_limit 200"),
    )
    best = max((work / "tune").glob("run*.out"), key=lambda out: bleu(out, work / "dev.txt"))
    # Tuning's own settings name a rule table that is filtered for dev.
    full = re.search(r"\[tm_file\]\n.*", (work / "train/model/travatar.ini").read_text())[0]
    tuned = re.sub(r"\[tm_file\]\n.*", lambda _: full, best.with_suffix(".ini").read_text())
    (work / "best.ini").write_text(tuned)
    costs = {"train": train._asdict(), "tune": tune._asdict()}
    (work / "costs.json").write_text(json.dumps(costs))
    return costs


def decoding(command: tuple, source: Path, reference: Path, work: Path, jobs: int = 1) -> dict:
    """BLEU and cost, and the times that are left when those of one sentence are taken off."""
    write_lines(work / "first.ptb", source.read_text(encoding="utf-8").split("\n")[:1])

    def run(path: Path) -> Cost:
        with open(path, "rb") as trees, open(work / "out.txt", "wb") as out:
            return measure(*command, stdin=trees, stdout=out)

    loading, cost = (median(partial(run, path), jobs) for path in (work / "first.ptb", source))
    alone = {"cpu": round(cost.cpu - loading.cpu, 2), "wall": round(cost.wall - loading.wall, 2)}
    return {"BLEU": bleu(work / "out.txt", reference), **cost._asdict(), "alone": alone}


def compare(options: argparse.Namespace, pair: str) -> dict:
    folder, work = options.data / pair, (options.work / f"travatar.{pair}").resolve()
    files = {
        p: (folder / f"{p}.ptb.xz", folder / f"{p}.{pair[3:]}.xz") for p in ("train", "dev", "test")
    }
    with cores(1):
        peer = train_peer(options.travatar.resolve(), options.giza.resolve(), files, work)
    if options.only_peer:
        return {"travatar": peer}
    test, model = (work / "test.ptb", work / "test.txt"), options.work / f"{pair}.beside"
    for limit in POP_LIMITS:
        command = options.travatar / "src/bin/travatar", "-config_file", work / "best.ini"
        peer[f"pop {limit}"] = decoding((*command, "-pop_limit", limit), *test, work)
    own = {}
    for jobs in (2, 1):
        train = partial(measure, *TREE2STR, "train", *files["train"], "-o", model, "--jobs", jobs)
        own[f"train, {jobs} jobs"] = median(train, jobs)._asdict()
    with cores(1):
        own["tune"] = measure(*TREE2STR, "tune", model, *files["dev"], "--jobs", 1)._asdict()
    decode = *TREE2STR, "decode", model, "--jobs"
    own["default, 2 jobs"] = decoding((*decode, 2), *test, work, 2)
    for beam in BEAMS:
        own[f"beam {beam}"] = decoding((*decode, 1, "--beam", beam), *test, work)
    return {"travatar": peer, "tree2str": own}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("travatar", "giza", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--pairs", nargs="+", default=["en-ja", "en-hi"])
    parser.add_argument("--only-peer", action="store_true", help="only train and tune Travatar")
    options = parser.parse_args()
    if not options.only_peer:
        warm_up(options.work, "fragment")
    for pair in options.pairs:
        print(json.dumps({"pair": pair} | compare(options, pair)), flush=True)
