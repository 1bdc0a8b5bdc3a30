"""The layer that spaCy's networks spend most of their time in, without what only training needs."""

from importlib import import_module
from typing import Any

import numpy as np

from tree2str.runtime.arrays import Array

#: thinc names a chain by its layers. Dropout does nothing once a network is trained.
_CHAIN = "maxout>>layernorm>>dropout"
#: What thinc adds to a variance.
_EPSILON = 1e-8


def fuse_maxouts(nlp: Any) -> int:
    """For a pipeline on the CPU that will not be trained. Returns how many layers it replaced."""
    thinc, count = import_module("thinc.api"), 0
    for _, pipe in nlp.pipeline:
        if isinstance(network := getattr(pipe, "model", None), thinc.Model):
            for chain in [node for node in network.walk() if node.name == _CHAIN]:
                count += network.replace_node(chain, thinc.Model("fused", _Fused(chain)))
    return count


class _Fused:
    """y = the greatest piece of (x W + b); the result is (y - mean y) / deviation y * G + shift"""

    def __init__(self, chain: Any) -> None:
        layers = {node.name: node for node in chain.walk()}
        maxout, norm = layers["maxout"], layers["layernorm"]
        self._width, self._pieces, inputs = maxout.get_param("W").shape
        # By piece and then by output, so that the greatest is taken between whole rows.
        self._weights = np.ascontiguousarray(maxout.get_param("W").T).reshape(inputs, -1)
        self._bias = maxout.get_param("b").T.ravel()
        self._gain, self._shift = norm.get_param("G"), norm.get_param("b")

    def __call__(self, _: Any, rows: Array, is_train: bool) -> tuple[Array, None]:
        """As thinc calls a layer. There is no way back for a gradient."""
        pieces = rows @ self._weights
        pieces += self._bias
        best = np.maximum.reduce(pieces.reshape(len(rows), self._pieces, self._width), axis=1)
        best -= np.add.reduce(best, axis=1, keepdims=True) / self._width
        best /= np.sqrt(np.add.reduce(best * best, axis=1, keepdims=True) / self._width + _EPSILON)
        best *= self._gain
        best += self._shift
        return best, None
