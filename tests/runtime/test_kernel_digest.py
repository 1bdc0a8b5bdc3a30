from collections import namedtuple

import numba
import pytest

from tree2str.runtime.kernel_digest import kernel_digest

SOURCE = """
from collections import namedtuple
import numpy as np
from tree2str.runtime.jit import step

Pair = namedtuple("Pair", "low high")
SCALE, TABLE = 2, np.array([1, 2, 3])

@step
def inner(x):
    return Pair(x * SCALE, TABLE[x]).low

@step
def outer(x, shift=5):
    return inner(x) + shift

def entry(x):
    return outer(x)  # a comment

def beside(x):
    return 7
"""


def digest_of(source, signature=()):
    scope = {"__name__": "kernels"}
    exec(source, scope)
    return kernel_digest(scope["entry"], signature)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x * S", "x + S"),
        ("= 2,", "= 3,"),
        ("2, 3]", "2, 4]"),
        ("low high", "high low"),
        ("=5", "=6"),
    ],
)
def test_a_change_that_the_kernel_can_reach_changes_its_digest(old, new):
    assert digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE)


@pytest.mark.parametrize(("old", "new"), [("# a comment", "\n\n"), ("return 7", "return 8")])
def test_another_change_does_not(old, new):
    assert old in SOURCE and digest_of(SOURCE.replace(old, new)) == digest_of(SOURCE)


def test_the_order_of_an_arguments_fields_counts():
    spans = [namedtuple("Span", fields)(1, 2) for fields in ("start end", "end start")]
    assert len({digest_of(SOURCE, (numba.typeof((0.5, span)),)) for span in spans}) == 2
