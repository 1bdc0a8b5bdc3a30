"""Speed, memory and BLEU beside Travatar, on the same files and one core each.

    python -m tools.travatar TRAVATAR GIZA DATA WORK [--pairs PAIR ...] [--only-peer]

TRAVATAR is a built Travatar folder. GIZA holds GIZA++, mkcls and snt2cooc.out; GIZA++ crashes
unless USER is set. Travatar runs with its defaults, lower-case source words, and MERT on 100-best
lists at pop limit 200 for up to six rounds. Its 5-gram model is made by tree2str and is not charged
to it. Its training takes many minutes, so a finished one in WORK is used again, with its times.
Decoding times are means of three runs. Needs Linux, to hold each run to one core.
"""

import argparse
import json
import re
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from tree2str.systems.settings import DEFAULT_BEAMS

import tree2str
from tools.benchmark import warm_up
from tools.measure import TREE2STR, Cost, in_turn, measure, on_cores
from tree2str.corpus.bitext import read_text
from tree2str.corpus.vocabulary import Vocabulary, fold
from tree2str.lm.arpa import write_arpa
from tree2str.lm.kneser_ney import estimate

POP_LIMITS = (10, 50, 200)
BEAMS = (1, 30, DEFAULT_BEAMS["fragment"], 300)
ROUNDS = 3

on_one_core = partial(on_cores, [0])


def write_lines(path: Path, lines: Iterable[object]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def bleu(output: Path, reference: Path) -> float:
    return round(tree2str.score(output, [reference], metrics=["bleu"])[0].score, 2)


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
    train = on_one_core(
        travatar / "script/train/train-travatar.pl",
        *("-work_dir", work / "train", "-lm_file", work / "lm.bin"),
        *("-src_file", work / "train.ptb", "-trg_file", work / "train.txt"),
        *("-travatar_dir", travatar, "-bin_dir", giza),
    )
    tune = on_one_core(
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


def decode(command: tuple, source: Path, work: Path) -> Cost:
    with open(source, "rb") as trees, open(work / "out.txt", "wb") as out:
        return on_one_core(*command, stdin=trees, stdout=out)


def decoding(commands: dict[str, tuple], work: Path) -> dict[str, dict]:
    """BLEU and cost, and the CPU time that is left when that of one sentence is taken off."""
    test, first, scores = work / "test.ptb", work / "first.ptb", {}
    write_lines(first, test.read_text(encoding="utf-8").split("\n")[:1])

    def run(name: str, source: Path) -> Cost:
        cost = decode(commands[name], source, work)
        if source == test:
            scores[name] = bleu(work / "out.txt", work / "test.txt")
        return cost

    costs = in_turn({key: partial(run, *key) for key in product(commands, (first, test))}, ROUNDS)
    return {
        name: {"BLEU": scores[name], **costs[name, test]._asdict()}
        | {"alone": round(costs[name, test].cpu - costs[name, first].cpu, 2)}
        for name in commands
    }


def matching_beam(command: tuple, rival: tuple, work: Path) -> int:
    """The narrowest beam at which the command scores as well as its rival."""

    def score(*command: object) -> float:
        decode(command, work / "test.ptb", work)
        return bleu(work / "out.txt", work / "test.txt")

    wanted = score(*rival)
    return next(beam for beam in range(1, BEAMS[-1]) if score(*command, beam) >= wanted)


def compare(options: argparse.Namespace, pair: str) -> dict:
    folder, work = options.data / pair, (options.work / f"travatar.{pair}").resolve()
    files = {
        p: (folder / f"{p}.ptb.xz", folder / f"{p}.{pair[3:]}.xz") for p in ("train", "dev", "test")
    }
    peer = train_peer(options.travatar.resolve(), options.giza.resolve(), files, work)
    if options.only_peer:
        return {"travatar": peer}
    model = options.work / f"{pair}.beside"
    own = {
        "train": on_one_core(*TREE2STR, "train", *files["train"], "-o", model)._asdict(),
        "tune": on_one_core(*TREE2STR, "tune", model, *files["dev"])._asdict(),
    }
    theirs = options.travatar / "src/bin/travatar", "-config_file", work / "best.ini", "-pop_limit"
    ours = *TREE2STR, "decode", model, "--beam"
    own["matching"] = matching_beam(ours, (*theirs, POP_LIMITS[-1]), work)
    commands = {f"pop {limit}": (*theirs, limit) for limit in POP_LIMITS}
    commands |= {f"beam {beam}": (*ours, beam) for beam in sorted({*BEAMS, own["matching"]})}
    for name, row in decoding(commands, work).items():
        (peer if name.startswith("pop") else own)[name] = row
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
