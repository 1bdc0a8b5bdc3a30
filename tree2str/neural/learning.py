"""Training one network, an epoch at a time, until dev stops gaining."""

import copy
import logging
import math
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from tree2str.neural.muon import Muon
from tree2str.neural.network import Network, device, fill, flat, quick_arithmetic
from tree2str.neural.scorers import Pieces
from tree2str.runtime.arrays import Array
from tree2str.runtime.stash import Stash

log = logging.getLogger(__name__)

#: Training ends after this many epochs without a better dev perplexity.
PATIENCE = 3
#: A step learns from about so many pieces, or from fewer if an epoch would have too few steps.
STEP_PIECES, FEWEST_STEP_PIECES, FEWEST_STEPS = 3600, 400, 100
#: On a CPU a step is made of several batches, which fit its caches and mix the sentences' lengths.
CPU_BATCHES = 3
#: Muon trains the inner matrices, and AdamW the embeddings, biases and gains.
MUON_RATE, ADAM_RATE = 0.02, 0.005
WARM_UP = 0.03
DECAY = 0.05
#: What is measured and kept is a running mean of the weights, over about this share of an epoch.
MEMORY = 0.15


class Recipe(NamedTuple):
    width: int
    dropout: float
    epochs: int  # at most


#: With a corpus of a million pieces, a CPU trains each network in about ten minutes.
CPU_RECIPE = Recipe(width=192, dropout=0.1, epochs=5)
GPU_RECIPE = Recipe(width=256, dropout=0.25, epochs=14)


def recipe_here() -> Recipe:
    return GPU_RECIPE if device().type == "cuda" else CPU_RECIPE


class _State(NamedTuple):
    """Everything that the next epoch starts from."""

    tensors: Array
    best: Array  # the mean weights at their best epoch
    perplexities: Array


class Learned(NamedTuple):
    weights: Array
    perplexities: Array  # [epoch] of a dev piece


def _batches(lengths: Mapping[int, tuple[int, int]], pieces: int) -> list[list[int]]:
    """From each pair's two lengths, batches of about so many pieces, with equally long sources."""
    found: list[list[int]] = []
    for pair in sorted(lengths, key=lengths.__getitem__):
        same = bool(found) and lengths[found[-1][0]][0] == lengths[pair][0]
        if not same or len(found[-1]) * (sum(lengths[pair]) + 2) > pieces:
            found.append([])
        found[-1].append(pair)
    return found


class _Trainer:
    def __init__(
        self,
        recipe: Recipe,
        sizes: tuple[int, int],
        pairs: tuple[Pieces, Pieces],
        dev: tuple[Pieces, Pieces],
    ) -> None:
        self._epochs, self._pairs, self._dev = recipe.epochs, pairs, dev
        pieces = sum(len(row) + 1 for side in pairs for row in side)
        self._step_pieces = min(max(pieces // FEWEST_STEPS, FEWEST_STEP_PIECES), STEP_PIECES)
        self._network = Network(*sizes, recipe.width, recipe.dropout).to(device())
        self._mean = Network(*sizes, recipe.width).to(device()).eval()
        self._mean.load_state_dict(self._network.state_dict())
        self._weights, self._means = list(self._network.parameters()), list(self._mean.parameters())
        matrices = self._network.inner_matrices()
        others = [weight for weight in self._weights if weight not in set(matrices)]
        self._muon = Muon(matrices, DECAY)
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=DECAY, fused=True)
        for weight in self._weights:  # A step that moves nothing makes AdamW's own tensors.
            weight.grad = torch.zeros_like(weight)
        self._move(0.0)
        moments = [tensor for own in self._adam.state.values() for tensor in own.values()]
        self._tensors = [*self._weights, *self._means, *moments, *self._muon.momenta]

    def start(self) -> _State:
        return _State(flat(self._tensors), flat(self._means), np.zeros(0))

    def epoch(self, state: _State, seed: int) -> _State:
        fill(self._tensors, state.tensors)
        done = len(state.perplexities)
        random = np.random.default_rng([seed, done])
        torch.manual_seed(random.integers(1 << 31))
        steps = self._steps(random)
        for number, step in enumerate(steps, 1):
            self._find_gradient(step)
            progress = (done + number / len(steps)) / self._epochs
            self._move(min(progress / WARM_UP, 1.02 - progress))
            with torch.no_grad():
                for mean, weight in zip(self._means, self._weights, strict=True):
                    mean.lerp_(weight, 1 / (1 + MEMORY * len(steps)))
        pieces = sum(len(row) + 1 for row in self._dev[1])
        perplexity = math.exp(-self._mean.score(*self._dev).sum() / pieces)
        best = flat(self._means) if (perplexity < state.perplexities).all() else state.best
        return _State(flat(self._tensors), best, np.append(state.perplexities, perplexity))

    def _steps(self, random: np.random.Generator) -> list[list[list[int]]]:
        """An epoch: the batches of each step, as numbers of pairs."""
        sources, targets = self._pairs
        each = CPU_BATCHES if device().type == "cpu" else 1
        shuffled = random.permutation(len(sources)).tolist()
        lengths = {n: (len(sources[n]), len(targets[n])) for n in shuffled}
        cut = _batches(lengths, self._step_pieces // each)
        mixed = [cut[index] for index in random.permutation(len(cut)).tolist()]
        return [mixed[start : start + each] for start in range(0, len(mixed), each)]

    def _find_gradient(self, step: list[list[int]]) -> None:
        self._network.zero_grad()
        for batch in step:
            with quick_arithmetic():
                scores, _ = self._network(*([side[n] for n in batch] for side in self._pairs))
            (-scores.sum() / self._step_pieces).backward()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)

    def _move(self, share: float) -> None:
        """Both optimisers take a step, at this share of their rates."""
        self._adam.param_groups[0]["lr"] = share * ADAM_RATE
        self._adam.step()
        with quick_arithmetic():
            self._muon.step(share * MUON_RATE)


def learn_network(
    name: str,
    recipe: Recipe,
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
        trainer = _Trainer(recipe, sizes, pairs, dev)
        # A copy, since Windows cannot replace a file that is mapped.
        state = copy.deepcopy(stash.get(f"{stage}.state", _State, trainer.start))
        while not _is_finished(state.perplexities, recipe.epochs):
            state = stash.replace(f"{stage}.state", _State, partial(trainer.epoch, state, seed))
            epochs, perplexity = len(state.perplexities), state.perplexities[-1]
            log.info("Training %s: epoch %d, dev perplexity %.2f", name, epochs, perplexity)
    return Learned(np.array(state.best), np.array(state.perplexities))


def _is_finished(perplexities: Array, most: int) -> bool:
    epochs = len(perplexities)
    return epochs == most or (epochs > 0 and int(perplexities.argmin()) < epochs - PATIENCE)
