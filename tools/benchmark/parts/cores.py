"""Two cores against one, in training and in decoding, with the fragment system.

Two cores of a shared machine are often less than twice one. So two separate one-core runs are also
timed side by side, which shows the most that any program could gain there.
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.benchmark.cache import usable_cores
from tools.benchmark.corpora import PARSED, Bitext
from tools.benchmark.measure import TREE2STR, Cost, in_turn, mean_of, measure
from tools.benchmark.results import Skipped, Table
from tools.benchmark.run import Run
from tools.files import read_lines, write_lines

TRAINING_ROUNDS, DECODING_ROUNDS = 4, 8

#: A command line, given the first of its cores.
Command = Callable[[int], Sequence[object]]


def tables(run: Run) -> Iterator[Table]:
    cases = run.cases(PARSED, ["fragment"])
    if sys.platform != "linux" or usable_cores() < 2:
        raise Skipped("it needs Linux and two cores")
    rows = []
    for pair, system in cases:
        train, test = (run.corpora.bitext(pair, split) for split in ("train", "test"))
        run.warm_up(system)
        with tempfile.TemporaryDirectory(dir=run.cache.folder) as folder:
            rows += compare(run, pair, train, test.source, Path(folder))
    columns = {"Wall time of": "{}", "One core": "{:.2f} s", "Two": "{:.2f} s"}
    yield Table("Two cores", columns | {"Ratio": "{:.2f}", "Separate runs": "{:.2f}"}, rows)


def ways(command: Command) -> dict[str, Callable[[], Cost]]:
    def on(*cores: int) -> Cost:
        return measure(*TREE2STR, *command(cores[0]), "--jobs", len(cores), cores=cores)

    def side_by_side() -> Cost:
        with ThreadPoolExecutor(2) as pool:
            return mean_of(pool.map(on, (0, 1)))

    return {"one": partial(on, 0), "two": partial(on, 0, 1), "side by side": side_by_side}


def gains(name: str, walls: Mapping[str, float]) -> list:
    one, two = walls["one"], walls["two"]
    return [name, one, two, one / two, 2 * one / walls["side by side"]]


def compare(run: Run, pair: str, bitext: Bitext, test: Path, folder: Path) -> list[list]:
    models = folder / "model.0", folder / "model.1"

    def train(core: int) -> Sequence[object]:
        shutil.rmtree(models[core], ignore_errors=True)  # Arrays that are there are not written.
        return "train", *bitext, "-o", models[core]

    training = in_turn(ways(train), run.size(TRAINING_ROUNDS, trial=1))
    trees = read_lines(test)
    # Runs side by side go opposite ways, so that neither finds its rules in the other's cache.
    tests = write_lines(folder / "forward", trees), write_lines(folder / "backward", trees[::-1])
    first = write_lines(folder / "first", trees[:1])
    commands: dict[str, Command] = {
        "test": lambda core: ("decode", models[0], tests[core]),
        "first": lambda _: ("decode", models[0], first),
    }
    runs = {(name, way): go for name in commands for way, go in ways(commands[name]).items()}
    decoding = in_turn(runs, run.size(DECODING_ROUNDS, trial=1))
    whole = {way: decoding["test", way].wall for way in training}
    alone = {way: whole[way] - decoding["first", way].wall for way in training}
    return [
        gains(f"Training {pair}", {way: cost.wall for way, cost in training.items()}),
        gains(f"Decoding {pair} alone", alone),
        gains(f"Decoding {pair} with loading", whole),
    ]
