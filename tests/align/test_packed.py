import numpy as np
import pytest

from tree2str.align.packed import LEAST_KEPT, Packed


@pytest.mark.parametrize("size", [0, 1, 8, 1001])
def test_tight_packing_loses_only_the_least_posteriors(size):
    posteriors = np.random.default_rng(size).random(size) ** 40
    posteriors[:1] = 1 + 1e-4  # Rounding may pass one.
    packed = Packed.of(posteriors, tightly=True)
    expected = np.where(posteriors < LEAST_KEPT, 0, np.minimum(posteriors, 1))
    assert packed.unpacked() == pytest.approx(expected, abs=1e-5)
    assert len(packed.values) == np.count_nonzero(expected)


def test_loose_packing_keeps_them_all():
    packed = Packed.of(np.array([1e-9, 0.5]), tightly=False)
    assert packed.like(np.array([0.25, 1e-20])).unpacked() == pytest.approx(
        [0.25, 1e-20], abs=0, rel=1e-6
    )
