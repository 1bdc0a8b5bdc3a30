"""Three networks over subwords, and what they make of a sentence's candidates."""

import io
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tree2str.corpus.vocabulary import fold
from tree2str.runtime.arrays import Array
from tree2str.runtime.extras import require_extra

#: Target given source; the same from the last word to the first; source given target.
NAMES = ("neural", "neural_leftward", "neural_inverse")
PIECES = 1500
#: Lists ten times as long gain at most 0.2 BLEU on dev, and take several times as long to score.
LONGEST_LIST = 20
#: Subwords are learned from at most this many sentences.
SAMPLE = 200_000
#: SentencePiece learns nothing from a line of over 4,192 bytes, so lines are cut at this many
#: characters, each of four bytes at most.
_LONGEST_LINE = 1000

Words = Sequence[str]
Pieces = list[list[int]]


class Subwords(NamedTuple):
    """SentencePiece models, as bytes."""

    source: Array
    target: Array


class NetworkSettings(NamedTuple):
    """Stored with a model's networks."""

    width: int
    longest_list: int  # the most candidates of a sentence that they score unasked


def require_libraries() -> Any:
    require_extra("torch", "neural")
    return require_extra("sentencepiece", "neural")


def learn_subwords(sources: Sequence[Words], targets: Sequence[Words]) -> Subwords:
    def learn(lines: list[str]) -> Array:
        written = io.BytesIO()
        cut = (
            line[start : start + _LONGEST_LINE]
            for line in lines
            for start in range(0, len(line), _LONGEST_LINE)
        )
        require_libraries().SentencePieceTrainer.train(
            sentence_iterator=cut,
            model_writer=written,
            model_type="bpe",
            vocab_size=PIECES + len(set("".join(lines))),
            hard_vocab_limit=False,
            byte_fallback=True,
            normalization_rule_name="identity",
            num_threads=1,
            minloglevel=2,
        )
        return np.frombuffer(written.getvalue(), np.uint8)

    every = len(targets) // SAMPLE + 1
    return Subwords(
        learn([fold(" ".join(words)) for words in sources[::every]]),
        learn([" ".join(words) for words in targets[::every]]),
    )


class Splitter:
    """Turns pairs into what each network reads and writes."""

    def __init__(self, subwords: Subwords) -> None:
        processor = require_libraries().SentencePieceProcessor
        self._source, self._target = (processor(model_proto=side.tobytes()) for side in subwords)

    def sizes(self, name: str) -> tuple[int, int]:
        source, target = len(self._source), len(self._target)
        return (target, source) if name == "neural_inverse" else (source, target)

    def split(
        self, name: str, sources: Sequence[Words], targets: Sequence[Words]
    ) -> tuple[Pieces, Pieces]:
        source = [self._source.encode(fold(" ".join(words))) for words in sources]
        target = [self._target.encode(" ".join(words)) for words in targets]
        if name == "neural_leftward":
            return source, [pieces[::-1] for pieces in target]
        return (target, source) if name == "neural_inverse" else (source, target)


class Scorers:
    def __init__(self, subwords: Subwords, width: int, weights: Mapping[str, Array]) -> None:
        self._splitter = Splitter(subwords)
        from tree2str.neural.network import Network, device, fill, quick_arithmetic

        self._arithmetic = quick_arithmetic
        # One call at a time, since each takes all of torch's threads.
        self._lock = threading.Lock()
        self.networks = {name: Network(*self._splitter.sizes(name), width) for name in weights}
        for name, network in self.networks.items():
            fill(list(network.to(device()).eval().parameters()), weights[name])

    def score(self, name: str, source: Words, candidates: Sequence[Words]) -> Array:
        """One network's log probability of each candidate, or of the source given it."""
        given, made = self._splitter.split(name, [source], candidates)
        with self._lock, self._arithmetic():
            if name == "neural_inverse":
                return self.networks[name].score(given, made * len(given))
            return self.networks[name].score_list(given[0], made)
