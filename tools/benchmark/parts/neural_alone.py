"""The left-to-right network as a translator of its own, by beam search.

No command runs a network alone, so this part, and no other, reaches into the package.
"""

from collections.abc import Iterator
from typing import Any

import tree2str
from tools.benchmark.parts.neural import neural_models
from tools.benchmark.results import Table
from tools.benchmark.run import Model, Run
from tools.files import read_lines

SLOW = "hours, unless `neural` has trained its models"
BEAM = 4


def tables(run: Run) -> Iterator[Table]:
    rows = []
    for model in neural_models(run):
        row: list[object] = [model.pair]
        for split in ("dev", "test"):
            source, target = run.corpora.bitext(model.pair, split, "phrase")
            outputs = translate(model, [line.split(" ") for line in read_lines(source)])
            row.append(tree2str.score(outputs, [target], metrics=["bleu"])[0].score)
        rows.append(row)
    columns = {"Pair": "{}", "Dev": "{:.1f}", "Test": "{:.1f}"}
    yield Table("BLEU of the `neural` network alone", columns, rows)


def translate(model: Model, sources: list[list[str]]) -> list[str]:
    import sentencepiece
    import torch

    from tree2str.neural.scorers import NetworkSettings, Scorers, Splitter, Subwords
    from tree2str.runtime.packing import unpack
    from tree2str.store.folder import read_folder

    arrays = read_folder(model.folder)[1]
    subwords = unpack("subwords", Subwords, arrays)
    width = unpack("networks", NetworkSettings, arrays).width
    network = Scorers(subwords, width, {"neural": arrays["neural"]}).networks["neural"]
    spell = sentencepiece.SentencePieceProcessor(model_proto=subwords.target.tobytes()).decode
    pieces = Splitter(subwords).split("neural", sources, [])[0]
    with torch.no_grad():
        return [spell(search(network, source)) for source in pieces]


def search(network: Any, source: list[int]) -> list[int]:
    """The finished hypothesis with the best mean log probability."""
    import torch

    from tree2str.neural.network import EDGE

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
