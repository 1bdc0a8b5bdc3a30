"""Two cores against one, in training and in decoding, with the fragment system.

    python -m tools.cores DATA WORK [--pairs PAIR ...]

Two cores of a shared machine are often less than twice one. So two separate one-core runs are also
timed side by side, which shows the most that any program could gain there. Needs Linux.
"""

import argparse
import json
import shutil
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import tree2str
from tools.benchmark import warm_up
from tools.measure import TREE2STR, Cost, in_turn, mean_of, on_cores

TRAINING_ROUNDS, DECODING_ROUNDS = 4, 8

#: A command line, given the first of its cores.
Command = Callable[[int], Sequence[object]]


def ways(command: Command) -> dict[str, Callable[[], Cost]]:
    def run(*cores: int) -> Cost:
        return on_cores(cores, *TREE2STR, *command(cores[0]), "--jobs", len(cores))

    def side_by_side() -> Cost:
        with ThreadPoolExecutor(2) as pool:
            return mean_of(pool.map(run, (0, 1)))

    return {"one": partial(run, 0), "two": partial(run, 0, 1), "side by side": side_by_side}


def gains(walls: dict[str, float]) -> dict[str, float]:
    ratios = {
        "gain": walls["one"] / walls["two"],
        "machine's gain": 2 * walls["one"] / walls["side by side"],
    }
    return {name: round(value, 2) for name, value in (walls | ratios).items()}


def compare(data: Path, work: Path, pair: str) -> dict:
    work.mkdir(exist_ok=True)
    pairs = [data / pair / f"train.{side}.xz" for side in ("ptb", pair[3:])]
    models = work / "model.0", work / "model.1"

    def train(core: int) -> Sequence[object]:
        shutil.rmtree(models[core], ignore_errors=True)  # Arrays that are there are not written.
        return "train", *pairs, "-o", models[core]

    training = in_turn(ways(train), TRAINING_ROUNDS)
    trees = tree2str.read_trees(data / pair / "test.ptb.xz")
    # Runs side by side go opposite ways, so that neither finds its rules in the other's cache.
    for name, chosen in {"test.0": trees, "test.1": trees[::-1], "first": trees[:1]}.items():
        (work / name).write_text("".join(f"{tree}\n" for tree in chosen), encoding="utf-8")
    commands: dict[str, Command] = {
        "test": lambda core: ("decode", models[0], work / f"test.{core}"),
        "first": lambda _: ("decode", models[0], work / "first"),
    }
    runs = {(name, way): run for name in commands for way, run in ways(commands[name]).items()}
    decoding = in_turn(runs, DECODING_ROUNDS)
    return {
        "training": gains({way: cost.wall for way, cost in training.items()}),
        "decoding": gains({way: decoding["test", way].wall for way in training}),
        "decoding without loading": gains(
            {way: decoding["test", way].wall - decoding["first", way].wall for way in training}
        ),
        "cores busy": {
            name: round(cost.cpu / cost.wall, 2)
            for name, cost in (("training", training["two"]), ("decoding", decoding["test", "two"]))
        },
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--pairs", nargs="+", default=["en-ja", "en-hi"])
    options = parser.parse_args()
    warm_up(options.work, "fragment")
    for pair in options.pairs:
        row = compare(options.data, options.work / f"{pair}.cores", pair)
        print(json.dumps({"pair": pair} | row), flush=True)
