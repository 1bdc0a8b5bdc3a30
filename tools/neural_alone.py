"""The left-to-right network as a translator of its own, by beam search.

python -m tools.neural_alone MODEL SOURCE_TEXT TARGET
"""

import sys

import sentencepiece
import torch

import tree2str
from tree2str.corpus.bitext import read_text
from tree2str.neural.network import EDGE, Network
from tree2str.neural.scorers import Scorers, Splitter, Subwords
from tree2str.runtime.packing import unpack
from tree2str.store.folder import read_folder

BEAM = 4


@torch.no_grad()
def search(network: Network, source: list[int]) -> list[int]:
    """The finished hypothesis with the best mean log probability."""
    live, finished = [(0.0, [EDGE])], []
    while len(finished) < BEAM and len(live[0][1]) < 2 * len(source) + 10:
        written = network.matrix([pieces for _, pieces in live])
        last = torch.zeros_like(written, dtype=torch.bool)
        last[-1] = True
        scores, pieces = network.predict([source], written, last).log_softmax(dim=1).topk(BEAM + 1)
        grown = sorted(
            (cost - score, [*before, piece])
            for (cost, before), *row in zip(live, scores.tolist(), pieces.tolist(), strict=True)
            for score, piece in zip(*row, strict=True)
        )
        finished += [(cost / len(own), own) for cost, own in grown[:BEAM] if own[-1] == EDGE]
        live = [entry for entry in grown if entry[1][-1] != EDGE][:BEAM]
    return min(finished or live)[1]


if __name__ == "__main__":
    arrays = read_folder(sys.argv[1])[1]
    subwords, sources = unpack("subwords", Subwords, arrays), read_text(sys.argv[2])
    forward = Scorers(subwords, {"neural": arrays["neural"]}).networks["neural"]
    spell = sentencepiece.SentencePieceProcessor(model_proto=subwords.target.tobytes()).decode
    outputs = [
        spell(search(forward, s)) for s in Splitter(subwords).split("neural", sources, [])[0]
    ]
    print(f"BLEU {tree2str.score(outputs, [sys.argv[3]], metrics=['bleu'])[0].score:.2f}")
