"""How well a translation's confidence foretells its chrF, and how many sentences get warnings."""

from collections.abc import Iterator, Sequence

import numpy as np
import sacrebleu

from tools.benchmark.corpora import PARSED, RAW, raw_language
from tools.benchmark.results import Table
from tools.benchmark.run import Model, Run
from tools.files import read_lines
from tree2str import Translation

LARGE = ("raw-kyoto",)
SLOW = {("en-hi", "channel")}


def tables(run: Run) -> Iterator[Table]:
    rows = []
    for pair, system in run.cases([p for p in (*PARSED, *RAW) if p not in LARGE], named=LARGE):
        if (pair, system) in SLOW and system not in run.options.systems:
            continue
        translations, scores = scored(run, run.tuned(run.trained(pair, system)), "test")
        confidences = [translation.confidence for translation in translations]
        by_score = [t.score / max(len(t.source.words), 1) for t in translations]
        warned = 100 * np.mean([bool(translation.warnings) for translation in translations])
        correlations = spearman(confidences, scores), spearman(by_score, scores)
        rows.append([pair, system, *correlations, np.mean(confidences), np.mean(scores), warned])
    figures = ("Spearman", "Of the score per word", "Mean confidence", "Mean chrF")
    columns = {"Pair": "{}", "System": "{}"} | dict.fromkeys(figures, "{:.2f}")
    yield Table("Confidence", columns | {"With warnings": "{:.0f}%"}, rows)


def scored(run: Run, model: Model, split: str) -> tuple[list[Translation], list[float]]:
    """The translations of a split, and sacreBLEU's chrF of each, from 0 to 1."""
    loaded, files = model.load(), run.bitext(model, split)
    translations = [best for (best,) in loaded.decode(files.source, jobs=1)]
    spell = loaded.detokenize if raw_language(model.pair) else str
    scores = [
        sacrebleu.sentence_chrf(spell(translation), [reference]).score / 100
        for translation, reference in zip(translations, read_lines(files.target), strict=True)
    ]
    return translations, scores


def spearman(one: Sequence[float], other: Sequence[float]) -> float:
    return float(np.corrcoef(ranks(one), ranks(other))[0, 1])


def ranks(values: Sequence[float]) -> np.ndarray:
    """Equal values share their mean rank."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[which]
