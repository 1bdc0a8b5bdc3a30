"""What each part of the fragment system is worth on dev: python -m tools.ablation DATA PAIR

One part is taken out at a time, and the other weights are tuned again for two rounds.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from tree2str.decoding.batches import candidates
from tree2str.systems.searchers import Request

import tree2str
from tree2str.corpus.bitext import Bitext, read_bitext
from tree2str.decoding.decoder import Translator
from tree2str.formats.sentence import Sentence
from tree2str.lexicon.guesser import Guesser
from tree2str.lexicon.transliteration import Transliterator
from tree2str.runtime.arrays import Array
from tree2str.runtime.workers import Workers
from tree2str.systems.fragment import spans
from tree2str.tuning.candidates import Candidates
from tree2str.tuning.tuner import TuningSettings, tune

BEAM = 10
FEATURES = {
    "nothing": (),
    "the class LM": ("class_lm",),
    "the order model": ("order",),
    "contexts": ("in_parent", "in_left", "in_right", "in_below"),
    "rare-rule smoothing": ("seen_once", "seen_twice", "lexical", "lexical_inverse"),
}


def tuned_bleu(model: tree2str.Model, dev: Bitext, without: tuple[str, ...] = ()) -> float:
    translator = Translator(model._parts)
    kept = np.array([name not in without for name in translator.features])

    def decode(weights: Array, count: int) -> Iterator[Candidates]:
        sentences, request = (Sentence(t, "") for t in dev.trees), Request(weights, BEAM, count)
        for texts, features in candidates(translator, sentences, request, Workers()):
            yield Candidates(texts, features * kept)

    # Without a language model's charge for each word, the reward that offsets it must go too.
    weights = dict(model.weights)
    for name, entropy in model.summary["training"]["entropies"].items():
        weights["words"] -= weights[name] * entropy * (name in without)
    start = np.array([weights[name] for name in translator.features]) * kept
    references = [[target] for target in dev.targets]
    return max(tune(decode, references, start, TuningSettings(rounds=2, nbest=50)).scores)


def main(data: Path, pair: str) -> None:
    train, dev_files = (
        [data / pair / f"{p}.{s}.xz" for s in ("ptb", pair[3:])] for p in ("train", "dev")
    )
    model, dev = tree2str.train(*train), read_bitext(*dev_files, limit_length=False)
    every_span = spans._spans_of

    def phrases_only(*arguments: Any) -> dict:
        return {at: span for at, span in every_span(*arguments).items() if span[1] == spans.WHOLE}

    patches = {
        "packed binarisations": mock.patch.object(spans, "_spans_of", phrases_only),
        "transliteration": mock.patch.object(Transliterator, "_ranked", lambda *_: []),
        "hyphenated words": mock.patch.object(Guesser, "_parts", lambda *_: []),
        "relatives": mock.patch.object(Guesser, "_like_relatives", lambda *_: []),
    }
    for name, features in FEATURES.items():
        print(f"without {name}: {tuned_bleu(model, dev, features):.2f}", flush=True)
    for name, patch in patches.items():
        with patch:
            print(f"without {name}: {tuned_bleu(model, dev):.2f}", flush=True)
    for mbr in (False, True):
        outputs = [best.text for (best,) in model.decode(dev.trees, mbr=mbr)]
        (bleu,) = tree2str.score(outputs, [dev.targets], metrics=["bleu"])
        print(f"untuned, mbr={mbr}: {bleu.score:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
