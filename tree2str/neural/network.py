"""An LSTM encoder and decoder with attention."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tree2str.runtime.arrays import Array

WIDTH = 256
DROPOUT = 0.25
#: The piece that opens and closes a sentence, and the one that fills a batch.
EDGE, PADDING = 1, -1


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


def batches(lengths: Mapping[int, tuple[int, int]], pieces: int) -> list[list[int]]:
    """From each pair's two lengths, batches of about so many pieces, with equally long sources."""
    found: list[list[int]] = []
    for pair in sorted(lengths, key=lengths.__getitem__):
        same = bool(found) and lengths[found[-1][0]][0] == lengths[pair][0]
        if not same or len(found[-1]) * (sum(lengths[pair]) + 2) > pieces:
            found.append([])
        found[-1].append(pair)
    return found


class Network(nn.Module):
    """The first decoder layer asks where to look, and the second remembers what was seen there."""

    def __init__(self, source_size: int, target_size: int) -> None:
        super().__init__()
        self.sources = nn.Embedding(source_size, WIDTH)
        self.targets = nn.Embedding(target_size, WIDTH)
        self.encoder = nn.LSTM(WIDTH, WIDTH // 2, bidirectional=True)
        self.first, self.second = nn.LSTM(WIDTH, WIDTH), nn.LSTM(WIDTH, WIDTH)
        self.queries = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(2))
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(4))
        self.mixer = nn.Linear(2 * WIDTH, WIDTH)
        self.bias = nn.Parameter(torch.zeros(target_size))
        for embedding in (self.sources, self.targets):
            nn.init.normal_(embedding.weight, std=0.5 * WIDTH**-0.5)

    def forward(
        self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
    ) -> tuple[Tensor, Tensor]:
        """Each target piece's log probability, and the number of its pair.

        There is one source for all the targets, or one for each, all of one length.
        """
        wanted = self.matrix([[EDGE, *row, EDGE] for row in targets])
        real = wanted[1:] != PADDING
        logits = self.predict(sources, wanted[:-1], real)
        costs = nn.functional.cross_entropy(logits.float(), wanted[1:][real], reduction="none")
        return -costs, real.nonzero()[:, 1]

    def predict(self, sources: Sequence[Sequence[int]], written: Tensor, asked: Tensor) -> Tensor:
        """The logits of the piece after each asked one. Both are [position, sentence]."""
        given = self.matrix([[*row, EDGE] for row in sources])
        words = self._drop(self.sources(given) * WIDTH**0.5)
        memory = self.norms[0](words + 2 * self._drop(self.encoder(words)[0])).transpose(0, 1)
        before = self._drop(self.targets(written.clamp(min=0)) * WIDTH**0.5)
        state = self.norms[1](self.first(before + memory.mean(dim=1))[0])
        state = state + self._attend(0, state, memory)
        state = self.norms[2](state + 2 * self.second(self._drop(state))[0])
        seen = torch.cat([state, self._attend(1, state, memory)], dim=2)[asked]
        output = self._drop(self.norms[3](self.mixer(self._drop(seen))))
        return nn.functional.linear(output, self.targets.weight, self.bias)

    def score(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> Array:
        """Each pair's log probability."""
        lengths = {
            n: (len(s), len(t)) for n, (s, t) in enumerate(zip(sources, targets, strict=True))
        }
        scores = np.zeros(len(targets))
        with torch.no_grad():
            for batch in batches(lengths, 4000):
                given = [sources[n] for n in batch]
                shared = given[:1] if given.count(given[0]) == len(given) else given
                pieces, owners = self(shared, [targets[n] for n in batch])
                scores[batch] = np.bincount(owners.cpu().numpy(), pieces.cpu().numpy())
        return scores

    def _attend(self, layer: int, state: Tensor, memory: Tensor) -> Tensor:
        queries = self.queries[layer](state).transpose(0, 1) * WIDTH**-0.5
        return ((queries @ memory.mT).softmax(dim=2) @ memory).transpose(0, 1)

    def _drop(self, values: Tensor) -> Tensor:
        """Dropout with one mask for all of a sentence, which is far quicker to draw on a CPU."""
        if not self.training:
            return values
        kept = torch.rand(values.shape[-2:], device=values.device) > DROPOUT
        return values * (kept.to(values.dtype) / (1 - DROPOUT))

    def matrix(self, rows: list[list[int]]) -> Tensor:
        """[position, sentence]"""
        longest = max(map(len, rows))
        padded = [row + [PADDING] * (longest - len(row)) for row in rows]
        return torch.tensor(padded, device=self.bias.device).T
