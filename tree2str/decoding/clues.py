"""The figures of a translation that its confidence is judged from."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tree2str.decoding.confidence import Clues
from tree2str.decoding.expected_letters import ExpectedLetters
from tree2str.decoding.track_record import TrackRecord
from tree2str.lexicon.guesser import COPY
from tree2str.runtime.arrays import Array, find_sorted, pair_keys, pick, split_keys
from tree2str.search.usage import Usage
from tree2str.store.stored import StoredModel
from tree2str.systems.common import channel_tables


class Decoded(NamedTuple):
    """One translation, as the search has it."""

    source: Sequence[str]
    words: Sequence[str]
    word_ids: Array
    usage: Usage
    features: Mapping[str, float]  # the search's own
    unlearned: frozenset[int] = frozenset()  # the positions of terms and names, which leave no mark
    made_marks: Mapping[int, int] = {}  # as `SentenceWords` has them
    tags: Sequence[str] = ()  # of the source's words
    fine_tags: Sequence[str] = ()  # their language-specific ones


class ClueFinder:
    def __init__(self, stored: StoredModel) -> None:
        tables, target = channel_tables(stored), stored.vocabularies.target
        self._table, self._expected = tables.translate, ExpectedLetters(tables.translate, target)
        self._record = stored.table("track_record", TrackRecord | None)  # A tuned model has one.
        self._source_counts = self._table.source_counts()
        self._target_counts = tables.target_counts(len(target))
        sources, _ = split_keys(self._table.keys)
        self._peaks = np.zeros(len(self._source_counts), self._table.probabilities.dtype)
        np.maximum.at(self._peaks, sources, self._table.probabilities)  # each word's largest t

    def clues(self, decoded: Decoded, ids: Array, unlinked: Array) -> Clues:
        """Mostly means over its words. `ids` are the source's, and `unlinked` are positions."""
        usage, table, features = decoded.usage, self._table, decoded.features
        sources, targets = max(len(usage.positions), 1), max(len(decoded.words), 1)
        covered = ids[usage.positions]
        rows = find_sorted(table.keys, pair_keys(ids[usage.link_positions], usage.link_words))
        known = np.where(usage.link_words < len(self._target_counts), usage.link_words, -1)
        seen = pick(table.counts, rows)
        # Links count by the letters of their target word, as they do in chrF.
        lengths = dict(zip(decoded.word_ids.tolist(), map(len, decoded.words), strict=True))
        shares = np.array([lengths[word] for word in usage.link_words.tolist()], float)
        shares /= max(shares.sum(), 1)
        guessed = usage.origins["kind"] == b"guess"
        clues = {
            "log_length": np.log(sources),
            "log_length_ratio": np.log(targets / sources),
            "log_letter_ratio": np.log(_letters(decoded.words) / _letters(decoded.source)),
            "word_length": sum(map(len, decoded.words)) / targets,
            "fluency": features["lm"] / (targets + 1),
            "class_fluency": features["class_lm"] / (targets + 1),
            "link_probability": shares @ pick(table.probabilities, rows),
            "link_inverse": shares @ (seen / (pick(self._target_counts, known) + 1)),
            "link_log_count": shares @ np.log1p(seen),
            "source_peak": pick(self._peaks, covered).sum() / sources,
            "source_log_count": np.log1p(pick(self._source_counts, covered)).sum() / sources,
            "guessed": guessed.sum() / sources,
            "copied": (usage.origins["row"][guessed] == COPY).sum() / sources,
            "unchanged": len(set(decoded.source) & set(decoded.words)) / targets,
            "capitals": sum(word[:1].isupper() for word in decoded.source[1:]) / sources,
            "inserted": len(usage.inserted) / targets,
            "dropped": (1 - pick(table.delete_probabilities, ids[unlinked])).sum() / sources,
        }
        clues |= {f"{name}_per_word": value / sources for name, value in features.items()}
        covered_words = [decoded.source[position] for position in usage.positions.tolist()]
        clues |= self._expected.clues(covered_words, covered, decoded.words)
        if self._record:
            clues |= self._record.clues(decoded.words)
        return {name: float(value) for name, value in clues.items()}


def _letters(words: Sequence[str]) -> int:
    return max(sum(map(len, words)), 1)
