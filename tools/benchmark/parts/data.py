"""The size of each corpus, and how many of its test sources are also in train."""

from collections.abc import Iterator

from tools.benchmark.corpora import PAIRS, PARSED, RAW
from tools.benchmark.results import Table
from tools.benchmark.run import Run
from tools.files import read_lines


def tables(run: Run) -> Iterator[Table]:
    rows = []
    for pair in dict.fromkeys(pair for pair, _ in run.cases([*PARSED, "kyoto", *RAW])):
        splits = ("train", "gold") if pair == "kyoto" else ("train", "dev", "test")
        folder, language = PAIRS[pair].folder, PAIRS[pair].source
        texts = [read_lines(run.corpora.file(f"{folder}/{split}.{language}")) for split in splits]
        train, test = set(texts[0]), texts[-1]
        dev = len(texts[1]) if "dev" in splits else None
        rows.append([pair, len(texts[0]), dev, len(test), sum(line in train for line in test)])
    counts = dict.fromkeys(("Train", "Dev", "Test", "Test sources in train"), "{:,}")
    yield Table("Data", {"Corpus": "{}"} | counts, rows)
