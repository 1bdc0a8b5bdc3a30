"""Posteriors as they wait on the disk between the stages of alignment."""

from typing import NamedTuple

import numpy as np

from tree2str.runtime.arrays import Array

#: Most cells have a smaller posterior. Of a large corpus those are not kept.
LEAST_KEPT = 5e-4
_UNIT = 1 / 65535


class Packed(NamedTuple):
    """A posterior for each cell of a shard."""

    size: int
    kept: Array | None  # a bit for each cell that has a value, unless all have
    values: Array  # with `kept`, in _UNITs

    @classmethod
    def of(cls, posteriors: Array, *, tightly: bool) -> "Packed":
        """Packed `tightly` they are rounded, and take about an eighth of the disk."""
        if not tightly:
            return cls(len(posteriors), None, posteriors.astype(np.float32))
        kept = posteriors >= LEAST_KEPT
        units = np.minimum(posteriors[np.flatnonzero(kept)], 1.0) / _UNIT + 0.5
        return cls(len(posteriors), np.packbits(kept), units.astype(np.uint16))

    def like(self, posteriors: Array) -> "Packed":
        """Others, packed as tightly as these."""
        return Packed.of(posteriors, tightly=self.kept is not None)

    def unpacked(self) -> Array:
        """[cell] in single precision."""
        if self.kept is None:
            return self.values
        posteriors = np.zeros(self.size, np.float32)
        cells = np.flatnonzero(np.unpackbits(self.kept).view(bool))
        posteriors[cells] = self.values * np.float32(_UNIT)
        return posteriors
