"""What `update` costs, and what it gains beside training again with the same corrections."""

from collections.abc import Iterator
from pathlib import Path

import sacrebleu

import tree2str
from tools.benchmark.corpora import Bitext, sentences_in, training_flags
from tools.benchmark.measure import TREE2STR, measure
from tools.benchmark.results import Table
from tools.benchmark.run import Model, Run
from tools.files import read_lines

PAIR = "en-tr"
CORRECTIONS = 200


def tables(run: Run) -> Iterator[Table]:
    costs, gains = [], []
    for pair, system in run.cases([PAIR]):
        model = run.tuned(run.trained(pair, system))
        folder = run.cache.folder / f"teaching.{system}"
        folder.mkdir(exist_ok=True)
        costs.append([system, *_cost(run, model, folder)])
        gains += ([system, *row] for row in _gains(run, model, folder))
    columns = {"System": "{}", "Corrections": "{}", "CPU seconds": "{:.1f}", "Come back": "{}"}
    yield Table("Corrections", columns, costs)
    columns = {"System": "{}", "Model": "{}", "Other half of news": "{:.2f}", "Test": "{:.2f}"}
    yield Table("chrF after half of the news", columns, gains)


def _cost(run: Run, model: Model, folder: Path) -> tuple[int, float, int]:
    """From raw text, so that the time includes loading the parser."""
    raw = run.corpora.bitext(PAIR, "news", "phrase")
    given = _joined(folder, "corrections", [(raw, slice(CORRECTIONS))])
    command = *TREE2STR, "update", model.folder, *given, "--jobs", 1, "-o", folder / "corrected"
    measure(*command)  # Any kernel that only `update` uses is compiled.
    cost = measure(*command)
    outputs, wanted = _translations(tree2str.load(folder / "corrected"), given)
    returned = sum(a.split(" ") == b.split(" ") for a, b in zip(outputs, wanted, strict=True))
    return len(wanted), cost.cpu, returned


def _gains(run: Run, model: Model, folder: Path) -> Iterator[tuple[str, float, float]]:
    """All three models have the same weights."""
    train, news, test = (run.bitext(model, split) for split in ("train", "news", "test"))
    half = len(sentences_in(news.target)) // 2
    first = _joined(folder, "first", [(news, slice(half))])
    second = _joined(folder, "second", [(news, slice(half, None))])
    both = _joined(folder, "both", [(train, slice(None)), (news, slice(half))])
    flags = "--system", model.system, *training_flags(PAIR, model.system), "--jobs", 1
    measure(*TREE2STR, "train", *both, *flags, "-o", folder / "retrained")

    before, retrained = model.load(), tree2str.load(folder / "retrained")
    retrained.weights = before.weights
    models = {"as it was": before, "updated": before.update(*first), "retrained": retrained}
    for name, own in models.items():
        yield name, _chrf(own, second), _chrf(own, test)


def _joined(folder: Path, name: str, parts: list[tuple[Bitext, slice]]) -> Bitext:
    """These stretches of bitexts, end to end."""
    files = []
    for side in range(2):
        ending = Path(parts[0][0][side].name.removesuffix(".xz")).suffix
        text = "".join("".join(sentences_in(bitext[side])[own]) for bitext, own in parts)
        files.append(folder / f"{name}{ending}")
        files[-1].write_bytes(text.encode())
    return Bitext(*files)


def _translations(model: tree2str.Model, bitext: Bitext) -> tuple[list[str], list[str]]:
    outputs = [model.detokenize(best) for (best,) in model.decode(bitext.source, jobs=1)]
    return outputs, list(read_lines(bitext.target))


def _chrf(model: tree2str.Model, bitext: Bitext) -> float:
    outputs, references = _translations(model, bitext)
    return sacrebleu.corpus_chrf(outputs, [references]).score
