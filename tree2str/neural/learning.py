"""Training one network, an epoch at a time, until dev stops gaining."""

import copy
import logging
import math
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from tree2str.neural.network import Network, batches, device, fill, flat, quick_arithmetic
from tree2str.neural.scorers import Pieces
from tree2str.runtime.arrays import Array
from tree2str.runtime.stash import Stash

log = logging.getLogger(__name__)

MAX_EPOCHS = 14
#: Training ends after this many epochs without a better dev perplexity.
PATIENCE = 2
BATCH_PIECES = 1500
RATE = 0.003
WARM_UP = 0.03
DECAY = 0.1
#: What is measured and kept is a running mean of the weights, over about this share of an epoch.
MEMORY = 0.5


class _State(NamedTuple):
    """Everything that the next epoch starts from."""

    tensors: Array
    best: Array  # the mean weights at their best epoch
    perplexities: Array


class Learned(NamedTuple):
    weights: Array
    perplexities: Array  # [epoch] of a dev piece


class _Trainer:
    def __init__(
        self, sizes: tuple[int, int], pairs: tuple[Pieces, Pieces], dev: tuple[Pieces, Pieces]
    ) -> None:
        self._pairs, self._dev = pairs, dev
        self._network = Network(*sizes).to(device())
        self._mean = copy.deepcopy(self._network).eval()
        self._weights, self._means = list(self._network.parameters()), list(self._mean.parameters())
        self._optimizer = torch.optim.AdamW(
            self._weights, betas=(0.9, 0.98), weight_decay=DECAY, fused=True
        )
        for weight in self._weights:  # A step that moves nothing makes the optimiser's own tensors.
            weight.grad = torch.zeros_like(weight)
        self._step(0.0)
        moments = [tensor for own in self._optimizer.state.values() for tensor in own.values()]
        self._tensors = [*self._weights, *self._means, *moments]

    def start(self) -> _State:
        return _State(flat(self._tensors), flat(self._means), np.zeros(0))

    def epoch(self, state: _State, seed: int) -> _State:
        fill(self._tensors, state.tensors)
        done = len(state.perplexities)
        random, (sources, targets) = np.random.default_rng([seed, done]), self._pairs
        torch.manual_seed(random.integers(1 << 31))
        shuffled = random.permutation(len(sources)).tolist()
        cut = batches({n: (len(sources[n]), len(targets[n])) for n in shuffled}, BATCH_PIECES)
        for number, index in enumerate(random.permutation(len(cut)).tolist()):
            with quick_arithmetic():
                scores, _ = self._network(*([side[n] for n in cut[index]] for side in self._pairs))
            self._optimizer.zero_grad()
            (-scores.sum() / BATCH_PIECES).backward()
            torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
            progress = (done + (number + 1) / len(cut)) / MAX_EPOCHS
            self._step(RATE * min(progress / WARM_UP, 1.05 - progress))
            with torch.no_grad():
                for mean, weight in zip(self._means, self._weights, strict=True):
                    mean.lerp_(weight, 1 / (1 + MEMORY * len(cut)))
        pieces = sum(len(row) + 1 for row in self._dev[1])
        perplexity = math.exp(-self._mean.score(*self._dev).sum() / pieces)
        best = flat(self._means) if (perplexity < state.perplexities).all() else state.best
        return _State(flat(self._tensors), best, np.append(state.perplexities, perplexity))

    def _step(self, rate: float) -> None:
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()


def learn_network(
    name: str,
    sizes: tuple[int, int],
    pairs: tuple[Pieces, Pieces],
    dev: tuple[Pieces, Pieces],
    seed: int,
    stash: Stash,
    *,
    stage: str,
) -> Learned:
    """`sizes` are those of the two vocabularies. Each epoch's state is stashed under `stage`."""
    with torch.random.fork_rng():
        torch.manual_seed(np.random.default_rng(seed).integers(1 << 31))
        trainer = _Trainer(sizes, pairs, dev)
        # A copy, since Windows cannot replace a file that is mapped.
        state = copy.deepcopy(stash.get(f"{stage}.state", _State, trainer.start))
        while not _is_finished(state.perplexities):
            state = stash.replace(f"{stage}.state", _State, partial(trainer.epoch, state, seed))
            epochs, perplexity = len(state.perplexities), state.perplexities[-1]
            log.info("Training %s: epoch %d, dev perplexity %.2f", name, epochs, perplexity)
    return Learned(np.array(state.best), np.array(state.perplexities))


def _is_finished(perplexities: Array) -> bool:
    epochs = len(perplexities)
    return epochs == MAX_EPOCHS or (epochs > 0 and int(perplexities.argmin()) < epochs - PATIENCE)
