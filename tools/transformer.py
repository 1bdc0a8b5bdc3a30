"""A small, well-regularised Transformer that translates alone, as the rival of our systems.

    python -m tools.transformer TRAIN_SOURCE TRAIN_TARGET DEV_SOURCE DEV_TARGET TEST_SOURCE FOLDER

It writes `dev.txt` and `test.txt` to FOLDER, and uses nothing of tree2str. It has four layers a
side, joint subwords with tied embeddings, dropout, label smoothing, R-Drop (Liang et al. 2021),
averaged checkpoints and beam search. Dev chooses the checkpoints and the length penalty.
"""

import argparse
import io
import logging
import math
import random
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import sacrebleu
import sentencepiece
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from tools.files import read_lines, write_lines

log = logging.getLogger(__name__)

PIECES = 6000  # beside the characters
WIDTH, INNER, HEADS, LAYERS = 256, 1024, 4, 4
DROPOUT, INNER_DROPOUT, SMOOTHING = 0.3, 0.1, 0.1
#: The weight of the divergence between two passes with different dropout.
AGREEMENT = 2.5
STEPS, BATCH_PIECES, RATE, DECAY, WARM_UP = 8000, 8192, 0.002, 0.05, 0.1
#: A run has so many checkpoints, and the best mean of some in a row is kept.
CHECKPOINTS, AVERAGED = 40, 5
BEAM, SEARCHED_TOGETHER = 5, 256
LENGTH_PENALTIES = (0.6, 1.0, 1.4, 1.8, 2.2)
START, END, PADDING = 1, 2, 3
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")

Pieces = list[list[int]]
Batch = tuple[Tensor, Tensor]
#: The finished hypotheses of one sentence, each with its log probability.
Finished = list[tuple[float, list[int]]]


class Transformer(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size, WIDTH)
        nn.init.normal_(self.embedding.weight, std=WIDTH**-0.5)
        self.body = nn.Transformer(
            WIDTH, HEADS, LAYERS, LAYERS, INNER, DROPOUT, batch_first=True, norm_first=True
        )
        for layer in (*self.body.encoder.layers, *self.body.decoder.layers):
            layer.dropout.p = INNER_DROPOUT
        for module in self.body.modules():
            if isinstance(module, nn.MultiheadAttention):
                module.dropout = INNER_DROPOUT

    def encode(self, source: Tensor) -> Tensor:
        return self.body.encoder(self._embed(source), src_key_padding_mask=source == PADDING)

    def decode(self, source: Tensor, memory: Tensor, written: Tensor) -> Tensor:
        causal = self.body.generate_square_subsequent_mask(written.shape[1], DEVICE)
        hidden = source == PADDING
        return self.body.decoder(
            self._embed(written), memory, causal, memory_key_padding_mask=hidden, tgt_is_causal=True
        )

    def predict(self, states: Tensor) -> Tensor:
        return (states @ self.embedding.weight.T).log_softmax(dim=-1, dtype=torch.float32)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """[pair, position, piece] the log probabilities of what follows each target piece."""
        return self.predict(self.decode(source, self.encode(source), target[:, :-1]))

    def _embed(self, pieces: Tensor) -> Tensor:
        rates = torch.logspace(0, -4, WIDTH // 2, device=DEVICE)
        angles = torch.arange(pieces.shape[1], device=DEVICE)[:, None] * rates
        embedded = self.embedding(pieces) * WIDTH**0.5 + torch.cat([angles.sin(), angles.cos()], 1)
        return nn.functional.dropout(embedded, DROPOUT, self.training)


def arithmetic() -> torch.autocast:
    return torch.autocast("cuda", torch.bfloat16, enabled=DEVICE.type == "cuda")


def matrix(rows: Pieces) -> Tensor:
    marked = [torch.tensor([START, *row, END]) for row in rows]
    return pad_sequence(marked, batch_first=True, padding_value=PADDING).to(DEVICE)


def batches(sources: Pieces, targets: Pieces) -> list[Batch]:
    """Pairs of like length, with about BATCH_PIECES on their two sides together."""
    pairs = sorted(zip(sources, targets, strict=True), key=lambda pair: max(map(len, pair)))
    groups, filled = [], math.inf
    for pair in pairs:
        if filled > BATCH_PIECES:
            groups.append([])
            filled = 0
        groups[-1].append(pair)
        filled += sum(map(len, pair)) + 2
    return [(matrix([s for s, _ in own]), matrix([t for _, t in own])) for own in groups]


def cost(predicted: Tensor, target: Tensor) -> Tensor:
    wanted = target[:, 1:].flatten()
    return nn.functional.nll_loss(
        predicted.flatten(0, 1), wanted, ignore_index=PADDING, reduction="sum"
    )


def loss(model: Transformer, batch: Batch) -> Tensor:
    """Smoothed cross-entropy of two passes, and their symmetric KL divergence."""
    source, target = (side.repeat(2, 1) for side in batch)
    predicted, real = model(source, target), target[:, 1:] != PADDING
    uniform = -(predicted.mean(dim=2) * real).sum()
    one, other = predicted.chunk(2)
    divergence = (((one.exp() - other.exp()) * (one - other)).sum(dim=2) * real[: len(one)]).sum()
    smoothed = (1 - SMOOTHING) * cost(predicted, target) + SMOOTHING * uniform
    return (smoothed + AGREEMENT * divergence / 2) / BATCH_PIECES


def train(size: int, pairs: list[Batch], dev: list[Batch], steps: int) -> Transformer:
    model, mean = Transformer(size).to(DEVICE), Transformer(size).to(DEVICE).eval()
    optimizer = torch.optim.AdamW(
        model.parameters(), betas=(0.9, 0.98), weight_decay=DECAY, fused=True
    )
    recent, best, least, waiting = deque[Tensor](maxlen=AVERAGED), None, math.inf, []
    for step in range(1, steps + 1):
        waiting = waiting or random.sample(pairs, len(pairs))
        optimizer.param_groups[0]["lr"] = RATE * min(step / steps / WARM_UP, 1.1 - step / steps)
        with arithmetic():
            total = loss(model, waiting.pop())
        optimizer.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if step % max(steps // CHECKPOINTS, 1) == 0:
            recent.append(nn.utils.parameters_to_vector(model.parameters()).detach())
            weights = torch.stack(list(recent)).mean(dim=0)
            nn.utils.vector_to_parameters(weights, mean.parameters())
            with torch.no_grad(), arithmetic():
                dev_cost = float(sum(cost(mean(*batch), batch[1]) for batch in dev))
            log.info("Step %d: dev costs %.0f", step, dev_cost)
            if dev_cost < least:
                best, least = weights, dev_cost
    nn.utils.vector_to_parameters(best, mean.parameters())
    return mean


def search(model: Transformer, sources: Pieces) -> list[Finished]:
    """Beam search. A sentence is done when BEAM hypotheses have ended, the best among them."""
    source = matrix(sources).repeat_interleave(BEAM, dim=0)
    memory, written = model.encode(source), source[:, :1]
    scores = torch.full((len(sources), BEAM), -math.inf, device=DEVICE)
    scores[:, 0] = 0
    firsts = BEAM * torch.arange(len(sources), device=DEVICE)[:, None]
    finished: list[Finished] = [[] for _ in sources]
    led, done = set(), set()
    longest = 2 * source.shape[1] + 10
    while len(done) < len(sources):
        predicted = model.predict(model.decode(source, memory, written)[:, -1])
        if written.shape[1] == longest:
            predicted[:, :END] = predicted[:, END + 1 :] = -1e4
        grown, places = (scores.view(-1, 1) + predicted).view(len(sources), -1).topk(2 * BEAM)
        parents, pieces = firsts + places // predicted.shape[1], places % predicted.shape[1]
        ended = pieces == END
        rows, totals, origins = written[:, 1:].tolist(), grown.tolist(), parents.tolist()
        for sentence, rank in ended[:, :BEAM].nonzero().tolist():
            if sentence not in done:
                finished[sentence].append((totals[sentence][rank], rows[origins[sentence][rank]]))
                if rank == 0:
                    led.add(sentence)
        done = {sentence for sentence in led if len(finished[sentence]) >= BEAM}
        scores, kept = grown.masked_fill(ended, -math.inf).topk(BEAM)
        parents, pieces = parents.gather(1, kept).flatten(), pieces.gather(1, kept).view(-1, 1)
        written = torch.cat([written[parents], pieces], dim=1)
    return finished


def hypotheses(model: Transformer, sources: Pieces) -> list[Finished]:
    order, found = sorted(range(len(sources)), key=lambda n: len(sources[n])), {}
    for start in range(0, len(order), SEARCHED_TOGETHER):
        numbers = order[start : start + SEARCHED_TOGETHER]
        with torch.no_grad(), arithmetic():
            found.update(zip(numbers, search(model, [sources[n] for n in numbers]), strict=True))
    return [found[number] for number in range(len(sources))]


def chosen(lists: Sequence[Finished], penalty: float) -> Pieces:
    return [max(own, key=lambda h: h[0] / (len(h[1]) + 1) ** penalty)[1] for own in lists]


def learn_subwords(lines: list[str]) -> sentencepiece.SentencePieceProcessor:
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=written,
        model_type="bpe",
        vocab_size=PIECES + len(set("".join(lines))),
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        pad_id=PADDING,
        minloglevel=2,
    )
    return sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs=5)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It prepares a kernel for each shape of batch.

    texts = list(map(read_lines, arguments.files))
    subwords = learn_subwords(texts[0] + texts[1])
    source, target, dev_source, dev_target, test_source = map(subwords.encode, texts)
    pairs, held = batches(source, target), batches(dev_source, dev_target)
    model = train(len(subwords), pairs, held, arguments.steps)
    dev, test = hypotheses(model, dev_source), hypotheses(model, test_source)

    def dev_bleu(penalty: float) -> float:
        outputs = subwords.decode(chosen(dev, penalty))
        return sacrebleu.corpus_bleu(outputs, [texts[3]], force=True).score

    penalty = max(LENGTH_PENALTIES, key=dev_bleu)
    log.info("Length penalty %.1f: dev BLEU %.1f", penalty, dev_bleu(penalty))
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name, lists in (("dev", dev), ("test", test)):
        write_lines(arguments.folder / f"{name}.txt", subwords.decode(chosen(lists, penalty)))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    main()
