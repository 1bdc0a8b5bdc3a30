"""Speed, memory and BLEU beside Travatar, on the same files and one core each.

Travatar runs with its defaults, lower-case source words, and MERT on 100-best lists at pop limit
200 for up to six rounds. Its 5-gram model is tree2str's, and is not charged to it. GIZA++ crashes
unless USER is set.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tree2str
from tools.benchmark.corpora import PARSED
from tools.benchmark.measure import TREE2STR, Cost, in_turn, measure
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Model, Run
from tools.benchmark.speed_plot import Point, plot
from tools.files import read_lines, write_lines

POP_LIMITS = (10, 50, 200)
DEFAULT_BEAM = 100
BEAMS = (1, 30, DEFAULT_BEAM, 300)
ROUNDS = 3

on_one_core = partial(measure, cores=[0])


class Decoding(NamedTuple):
    bleu: float
    cost: Cost
    alone: float  # CPU seconds, less those for one sentence


def tables(run: Run) -> Iterator[Table]:
    cases, travatar, giza = run.cases(PARSED, ["fragment"]), run.options.travatar, run.options.giza
    if not travatar or not giza or sys.platform != "linux":
        raise Skipped("it needs --travatar and --giza, and Linux")
    travatar, giza = travatar.resolve(), giza.resolve()
    points = {}
    for pair, system in cases:
        model = run.trained(pair, system)
        tuned = run.tuned(model)
        key = travatar, giza, Path(__file__).read_text("utf-8")
        train = partial(train_peer, run, model, travatar, giza)
        folder, peer_times = run.cache.once(f"{pair}.travatar", key, train)
        program = travatar / "src/bin/travatar"
        commands = {
            "Travatar": (program, "-config_file", folder / "best.ini", "-pop_limit"),
            "tree2str": (*TREE2STR, "decode", tuned.folder, "--beam"),
        }
        run.warm_up(system)
        beam = matching_beam(commands, folder)
        settings = [("Travatar", limit) for limit in POP_LIMITS]
        settings += [("tree2str", width) for width in sorted({*BEAMS, beam or DEFAULT_BEAM})]
        found = decodings(commands, settings, folder, run.size(ROUNDS, trial=1))
        yield comparison(pair, peer_times, (model.cost.cpu, tuned.cost.cpu), found, beam)
        points[pair] = [Point(*setting, one.bleu, one.cost.cpu) for setting, one in found.items()]
    rows = [[pair, *point] for pair, own in points.items() for point in own]
    columns = dict.fromkeys(("Pair", "Decoder", "Beam or pop limit"), "{}")
    columns |= {"BLEU": "{:.1f}", "With loading": "{:.1f} s"}
    yield Table("BLEU against decoding time", columns, rows, plot(points))


def comparison(
    pair: str,
    peer_times: Sequence[float],
    own_times: Sequence[float],
    found: dict[tuple[str, int], Decoding],
    beam: int | None,
) -> Table:
    """The times are of training and of tuning. `beam` is the narrowest that matches Travatar."""

    def timed(name: str, theirs: float, ours: float) -> list:
        return [f"{name}, in seconds", theirs, ours, theirs / ours if ours > 0 else None]

    peer, usual = found["Travatar", POP_LIMITS[-1]], found["tree2str", DEFAULT_BEAM]
    rows = [
        timed("Training", peer_times[0], own_times[0]),
        timed("Training and tuning", sum(peer_times), sum(own_times)),
        timed("Decoding test with loading, at the default beam", peer.cost.cpu, usual.cost.cpu),
        ["Its BLEU", peer.bleu, usual.bleu, None],
        ["Its peak memory, in MB", peer.cost.megabytes, usual.cost.megabytes, None],
    ]
    if beam:
        narrow = found["tree2str", beam]
        rows.append(timed(f"Decoding alone, at beam {beam}", peer.alone, narrow.alone))
        rows.append(["Its BLEU", peer.bleu, narrow.bleu, None])
    else:
        rows.append([f"No beam up to {BEAMS[-1]} matches Travatar's BLEU", None, None, None])
    columns = {pair: "{}", "Travatar": "{:.2f}", "tree2str": "{:.2f}", "Ratio": "{:.1f}"}
    return Table(f"Beside Travatar at pop limit {POP_LIMITS[-1]}, on {pair}", columns, rows)


def bleu(output: Path, reference: Path) -> float:
    return tree2str.score(output, [reference], metrics=["bleu"])[0].score


def train_peer(run: Run, model: Model, travatar: Path, giza: Path, folder: Path) -> list[float]:
    """The CPU seconds of Travatar's training and tuning. Its best settings are left in best.ini."""
    for split in ("train", "dev", "test"):
        source, target = run.bitext(model, split)
        trees = map(str, tree2str.read_trees(source))
        lower = (re.sub(r"[^ ()]+(?=\))", lambda word: word[0].lower(), tree) for tree in trees)
        write_lines(folder / f"{split}.ptb", lower)
        write_lines(folder / f"{split}.txt", read_lines(target))
    write_lines(folder / "first.ptb", read_lines(folder / "test.ptb")[:1])
    measure(*TREE2STR, "inspect", model.folder, "lm", "-o", folder / "lm.arpa")
    measure(travatar / "src/kenlm/lm/build_binary", folder / "lm.arpa", folder / "lm.bin")
    untuned = folder / "train/model/travatar.ini"
    train = on_one_core(
        travatar / "script/train/train-travatar.pl",
        *("-work_dir", folder / "train", "-lm_file", folder / "lm.bin"),
        *("-src_file", folder / "train.ptb", "-trg_file", folder / "train.txt"),
        *("-travatar_dir", travatar, "-bin_dir", giza),
    )
    tune = on_one_core(
        travatar / "script/mert/mert-travatar.pl",
        *("-travatar-config", untuned, "-travatar-dir", travatar),
        *("-src", folder / "dev.ptb", "-ref", folder / "dev.txt", "-working-dir", folder / "tune"),
        *("-nbest", 100, "-max-iters", 6, "-decoder-options", f"-pop_limit {POP_LIMITS[-1]}"),
    )
    best = max((folder / "tune").glob("run*.out"), key=lambda out: bleu(out, folder / "dev.txt"))
    # Tuning's own settings name a rule table that is filtered for dev.
    rule_table = re.compile(r"\[tm_file\]\n.*")
    whole = rule_table.findall(untuned.read_text())[0]
    settings = rule_table.sub(lambda _: whole, best.with_suffix(".ini").read_text())
    (folder / "best.ini").write_text(settings)
    return [train.cpu, tune.cpu]


def decode(command: Sequence[object], source: Path, output: Path) -> Cost:
    with open(source, "rb") as trees, open(output, "wb") as out:
        return on_one_core(*command, stdin=trees, stdout=out)


def decodings(
    commands: dict[str, tuple], settings: Sequence[tuple[str, int]], folder: Path, rounds: int
) -> dict[tuple[str, int], Decoding]:
    """Each decoder at each of its breadths. The decoders take turns."""

    def output(name: str, breadth: int, source: str) -> Path:
        return folder / f"{name}.{breadth}.{source}.txt"

    def go(name: str, breadth: int, source: str) -> Cost:
        command = *commands[name], breadth
        return decode(command, folder / f"{source}.ptb", output(name, breadth, source))

    keys = [(*setting, source) for setting in settings for source in ("first", "test")]
    costs = in_turn({key: partial(go, *key) for key in keys}, rounds)
    found = {}
    for name, breadth in settings:
        whole, first = costs[name, breadth, "test"], costs[name, breadth, "first"]
        score = bleu(output(name, breadth, "test"), folder / "test.txt")
        found[name, breadth] = Decoding(score, whole, whole.cpu - first.cpu)
    return found


def matching_beam(commands: dict[str, tuple], folder: Path) -> int | None:
    """The narrowest beam at which tree2str scores as well as Travatar does at its widest."""

    def score(name: str, breadth: int) -> float:
        decode((*commands[name], breadth), folder / "test.ptb", folder / "output.txt")
        return bleu(folder / "output.txt", folder / "test.txt")

    wanted = score("Travatar", POP_LIMITS[-1])
    return next((b for b in range(1, BEAMS[-1] + 1) if score("tree2str", b) >= wanted), None)
