"""N-best lists as arrays, and the weights that choose well from them.

`tree2str tune` fits every weight. The benchmarks need to hold some still, or to fit on part of a
dev set, so they search for weights here.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU

import tree2str

ORDER = 4
#: The changes tried for a weight, in units that move its feature as far as the scores are spread.
STEPS = (0.03, -0.03, 0.1, -0.1, 0.2, -0.2, 0.5, -0.5, 1, -1, 2, -2)
MOST_SWEEPS = 10


def bleu(statistics: np.ndarray) -> np.ndarray:
    """Over the last axis: matched n-grams by order, n-grams by order, the references' length."""
    matched, made = statistics[..., :ORDER], statistics[..., ORDER:-1]
    # As in sacreBLEU, each order with no match counts half as many as the last such order.
    matched = np.where(matched > 0, matched, 0.5 ** np.cumsum(matched == 0, axis=-1))
    precision = np.log(matched / np.maximum(made, 1)).mean(axis=-1)
    brevity = np.minimum(1 - statistics[..., -1] / np.maximum(made[..., 0], 1), 0)
    return 100 * np.exp(precision + brevity)


class Lists(NamedTuple):
    """A short list is filled up with copies of its first candidate, which change no choice."""

    features: np.ndarray  # [sentence, candidate, feature]
    statistics: np.ndarray  # [sentence, candidate, statistic of BLEU]

    @classmethod
    def of(
        cls,
        found: Iterable[Sequence[tree2str.Translation]],
        references: Sequence[str],
        names: Sequence[str],
    ) -> "Lists":
        metric = BLEU(tokenize="none", force=True, effective_order=True)
        tables = []
        for candidates, reference in zip(found, references, strict=True):
            rows = []
            for candidate in candidates:
                score = metric.sentence_score(candidate.text, [reference])
                values = [candidate.features.get(name, 0.0) for name in names]
                rows.append([*values, *score.counts, *score.totals, score.ref_len])
            tables.append(np.array(rows, dtype=float))
        longest = max(map(len, tables))
        filled = np.array([[*table, *[table[0]] * (longest - len(table))] for table in tables])
        return cls(filled[..., : len(names)], filled[..., len(names) :])

    def joined(self, other: "Lists") -> "Lists":
        """Each sentence with the candidates of both."""
        return Lists(*(np.concatenate(both, axis=1) for both in zip(self, other, strict=True)))

    def take(self, sentences: np.ndarray) -> "Lists":
        return Lists(self.features[sentences], self.statistics[sentences])

    def chosen(self, weights: np.ndarray) -> np.ndarray:
        """The summed statistics of the candidates that score best."""
        return self._winners(self.features @ weights)

    def fit(self, weights: np.ndarray, free: Sequence[int], reach: float = np.inf) -> np.ndarray:
        """Raise BLEU by changing one of the `free` weights at a time, until no change helps.

        No weight moves further than `reach`. Weights that will be used in a search need that limit,
        since the lists say little of what distant weights would find.
        """
        start, weights, scores = weights, weights.copy(), self.features @ weights
        best = bleu(self._winners(scores))
        score_spread = np.sqrt(scores.var(axis=1).mean()) or 1.0
        spreads = np.sqrt(self.features.var(axis=1).mean(axis=0))
        for _ in range(MOST_SWEEPS):
            before = best
            for column in free:
                if spreads[column] < 1e-9:
                    continue
                values = self.features[..., column]
                moved = weights[column] - start[column]
                steps = np.array(STEPS) * min(score_spread / spreads[column], reach)
                changes = np.clip(steps, -reach - moved, reach - moved)
                reached = [bleu(self._winners(scores + change * values)) for change in changes]
                if max(reached) > best:
                    best, change = max(reached), changes[int(np.argmax(reached))]
                    weights[column] += change
                    scores = scores + change * values
            if best == before:
                break
        return weights

    def oracle(self) -> float:
        """BLEU when each sentence in turn takes the candidate that is best for the corpus."""
        chosen = self.statistics[:, 0].copy()
        for _ in range(3):
            for sentence, own in enumerate(self.statistics):
                others = chosen.sum(axis=0) - chosen[sentence]
                chosen[sentence] = own[np.argmax(bleu(others + own))]
        return float(bleu(chosen.sum(axis=0)))

    def _winners(self, scores: np.ndarray) -> np.ndarray:
        return self.statistics[np.arange(len(scores)), scores.argmax(axis=1)].sum(axis=0)
