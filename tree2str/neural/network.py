"""An LSTM encoder and decoder with attention."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from tree2str.neural.prefixes import Prefixes
from tree2str.runtime.arrays import Array

#: The piece that opens and closes a sentence, and the one that fills a batch.
EDGE, PADDING = 1, -1
#: About so many pieces are scored at once, which bounds the memory that it takes.
SCORED_PIECES = 4000


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def quick_arithmetic() -> torch.autocast:
    """bfloat16 nearly halves the time on a CPU that has it, and is far slower on others.

    A GPU stays in float32. Under autocast, cuDNN runs an LSTM in float16 whatever type is asked
    for, and small gradients would then be rounded to zero.
    """
    native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.autocast("cpu", torch.bfloat16, enabled=native and device().type == "cpu")


def flat(tensors: Sequence[Tensor]) -> Array:
    return torch.cat([tensor.detach().reshape(-1) for tensor in tensors]).cpu().numpy()


def fill(tensors: Sequence[Tensor], values: Array) -> None:
    """The reverse of `flat`."""
    parts = torch.tensor(values).split([tensor.numel() for tensor in tensors])
    with torch.no_grad():
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view_as(tensor))


def _groups(order: list[int], longest: int) -> list[list[int]]:
    """Runs of sentences to score at once, if the longest has so many pieces."""
    size = max(SCORED_PIECES // longest, 1)
    return [order[start : start + size] for start in range(0, len(order), size)]


def _along_sentences(layer: nn.LSTM, inputs: Tensor) -> Tensor:
    return layer(inputs)[0]


def _down_trie(parents: Sequence[Tensor], layer: nn.LSTM, inputs: Tensor) -> Tensor:
    """An LSTM in which each node goes on from its parent's state. `parents` has each level's."""
    from_input, from_state, input_bias, state_bias = layer.parameters()
    driven = nn.functional.linear(inputs[:, 0], from_input, input_bias + state_bias)
    state = cell = driven.new_zeros(1, layer.hidden_size)
    states = []
    for level, above in zip(driven.split(list(map(len, parents))), parents, strict=True):
        gates = torch.addmm(level, state[above], from_state.T)
        write, keep, _, show = gates.sigmoid().chunk(4, dim=1)
        cell = keep * cell[above] + write * gates.chunk(4, dim=1)[2].tanh()
        state = show * cell.tanh()
        states.append(state)
    return torch.cat(states)[:, None]


class Network(nn.Module):
    """The first decoder layer asks where to look, and the second remembers what was seen there."""

    def __init__(self, source_size: int, target_size: int, width: int, dropout: float = 0) -> None:
        super().__init__()
        self.width, self.dropout = width, dropout
        self.sources = nn.Embedding(source_size, width)
        self.targets = nn.Embedding(target_size, width)
        self.encoder = nn.LSTM(width, width // 2, bidirectional=True)
        self.first, self.second = nn.LSTM(width, width), nn.LSTM(width, width)
        self.queries = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))
        self.mixer = nn.Linear(2 * width, width)
        self.bias = nn.Parameter(torch.zeros(target_size))
        for embedding in (self.sources, self.targets):
            nn.init.normal_(embedding.weight, std=0.5 * width**-0.5)

    def inner_matrices(self) -> list[nn.Parameter]:
        """All but the embeddings."""
        layers = self.encoder, self.first, self.second, self.queries, self.mixer
        return [weight for layer in layers for weight in layer.parameters() if weight.ndim == 2]

    def forward(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
    ) -> tuple[Tensor, Tensor]:
        """Each target piece's log probability, and the number of its pair."""
        wanted = self.matrix([[EDGE, *row, EDGE] for row in targets])
        real = wanted[1:] != PADDING
        logits = self.predict(sources, wanted[:-1], real)
        costs = nn.functional.cross_entropy(logits.float(), wanted[1:][real], reduction="none")
        return -costs, real.nonzero()[:, 1]

    def predict(
        self,
        sources: Sequence[Sequence[int]],
        written: Tensor,
        asked: Tensor,
        recur: Callable[[nn.LSTM, Tensor], Tensor] = _along_sentences,
    ) -> Tensor:
        """The logits of the piece after each asked one. Both are [position, sentence]."""
        memory, real = self._encode(sources)
        gist = (memory * real.mT).sum(dim=1) / real.sum(dim=2)
        before = self._drop(self.targets(written.clamp(min=0)) * self.width**0.5)
        state = self.norms[1](recur(self.first, before + gist))
        state = state + self._attend(0, state, memory, real)
        state = self.norms[2](state + 2 * recur(self.second, self._drop(state)))
        seen = torch.cat([state, self._attend(1, state, memory, real)], dim=2)[asked]
        output = self._drop(self.norms[3](self.mixer(self._drop(seen))))
        return nn.functional.linear(output, self.targets.weight, self.bias)

    def score(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> Array:
        """Each pair's log probability."""
        sizes = [len(s) + len(t) + 2 for s, t in zip(sources, targets, strict=True)]
        scores = np.zeros(len(targets))
        with torch.inference_mode():
            for batch in _groups(np.argsort(sizes, kind="stable").tolist(), max(sizes)):
                pieces, owners = self([sources[n] for n in batch], [targets[n] for n in batch])
                scores[batch] = np.bincount(owners.cpu().numpy(), pieces.cpu().numpy())
        return scores

    def score_list(self, source: Sequence[int], targets: Sequence[Sequence[int]]) -> Array:
        """As `score`, for translations of one source. What they begin with is computed once."""
        order = sorted(range(len(targets)), key=lambda number: tuple(targets[number]))
        scores = np.zeros(len(targets))
        for batch in _groups(order, max(map(len, targets)) + 1):
            scores[batch] = self._score_trie(source, [targets[number] for number in batch])
        return scores

    @torch.inference_mode()
    def _score_trie(self, source: Sequence[int], targets: Sequence[Sequence[int]]) -> Array:
        trie = Prefixes.of([[EDGE, *row] for row in targets])
        tensor = partial(torch.tensor, device=self.bias.device)
        written = tensor(trie.pieces)[:, None]
        recur = partial(_down_trie, tensor(trie.parents).split(trie.level_sizes))
        logits = self.predict([source], written, written != PADDING, recur)
        wanted = [piece for row in targets for piece in (*row, EDGE)]
        scores = logits.float().log_softmax(dim=1)[tensor(trie.nodes), tensor(wanted)]
        owners = np.repeat(np.arange(len(targets)), [len(row) + 1 for row in targets])
        return np.bincount(owners, scores.cpu().numpy())

    def _encode(self, sources: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The states, [sentence, position, unit], and [sentence, 1, position] which are real."""
        given = self.matrix([[*row, EDGE] for row in sources])
        words = self._drop(self.sources(given.clamp(min=0)) * self.width**0.5)
        lengths = [len(row) + 1 for row in sources]
        if len(set(lengths)) == 1:  # PyTorch's quickest LSTM on a CPU takes only these.
            read = self.encoder(words)[0]
        else:
            packed = pack_padded_sequence(words, lengths, enforce_sorted=False)
            read = pad_packed_sequence(self.encoder(packed)[0])[0]
        memory = self.norms[0](words + 2 * self._drop(read))
        return memory.transpose(0, 1), (given != PADDING).T[:, None]

    def _attend(self, layer: int, state: Tensor, memory: Tensor, real: Tensor) -> Tensor:
        queries = self.queries[layer](state).transpose(0, 1) * self.width**-0.5
        affinities = (queries @ memory.mT).where(real, -torch.inf)
        return (affinities.softmax(dim=2) @ memory).transpose(0, 1)

    def _drop(self, values: Tensor) -> Tensor:
        """Dropout with one mask for all of a sentence, which is far quicker to draw on a CPU."""
        if not self.training:
            return values
        kept = torch.rand(values.shape[-2:], device=values.device) > self.dropout
        return values * (kept.to(values.dtype) / (1 - self.dropout))

    def matrix(self, rows: list[list[int]]) -> Tensor:
        """[position, sentence]"""
        longest = max(map(len, rows))
        padded = [row + [PADDING] * (longest - len(row)) for row in rows]
        return torch.tensor(padded, device=self.bias.device).T
