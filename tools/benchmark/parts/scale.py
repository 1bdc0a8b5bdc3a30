"""Training and tuning on 200,000 real pairs: their cost, and the model that they give."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

from tools.benchmark.corpora import PAIRS
from tools.benchmark.measure import TREE2STR, measure, megabytes_in
from tools.benchmark.results import Table
from tools.benchmark.run import Output, Run

SLOW = "ten minutes and 3 GB of disk"


def tables(run: Run) -> Iterator[Table]:
    rows = [
        run.cache.once("scale", case, partial(_row, run, *case))[1]
        for case in run.cases(["raw-kyoto"])
    ]
    sizes = "Peak memory", "Peak disk", "Model", "Memory in decoding"
    columns = {"System": "{}", "CPU time": "{:.0f} s"} | dict.fromkeys(sizes, "{:,.0f} MB")
    yield Table("Training on a large corpus", columns | {"BLEU": "{:.1f}"}, rows)


def _row(run: Run, pair: str, system: str, folder: Path) -> list:
    """It reads the trees that come with the corpus, so no time goes to parsing."""
    corpus, model, output = PAIRS[pair], folder / "model", folder / "output.txt"
    train, dev, test = (
        [run.corpora.file(f"{corpus.folder}/{split}.{side}") for side in ("conllu", corpus.target)]
        for split in ("train", "dev", "test")
    )
    run.warm_up(system)
    flags = "--system", system, "--tokenize", corpus.target, "--jobs", 1, "-o", model
    disk = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(measure, *TREE2STR, "train", *train, "--dev", *dev, *flags)
        while not running.done():
            wait([running], timeout=1)
            disk = max(disk, megabytes_in(model))
    training = running.result()
    flags = "--detokenize", "--jobs", 1, "-o", output
    decoding = measure(*TREE2STR, "decode", model, test[0], *flags)
    bleu = Output(output, test[1], corpus.target, decoding).score()
    sizes = training.megabytes, disk, megabytes_in(model), decoding.megabytes
    return [system, training.cpu, *sizes, bleu]
