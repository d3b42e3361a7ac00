"""Finds rows by time in many time-sorted tracks at once."""

import numpy as np
from numpy.typing import NDArray

from leadline_ais.core.tracks import Tracks

NEVER_S = 1 << 33
"""Later than any fix."""


class Timeline:
    def __init__(self, tracks: Tracks) -> None:
        self.tracks = tracks
        self.keys = self.keys_of(tracks.owners, tracks.time_s)

    @staticmethod
    def keys_of(owners: NDArray[np.integer], time_s: NDArray[np.int64]) -> NDArray[np.int64]:
        """Numbers that sort by track and then by time."""
        return owners.astype(np.int64) * NEVER_S + time_s

    def rows_at(self, owners: NDArray[np.int64], time_s: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each track's first row at or after its time."""
        return np.searchsorted(self.keys, self.keys_of(owners, np.maximum(time_s, 0)))

    def first_time_from(self, owners: NDArray[np.int64], time_s: NDArray[np.int64]) -> NDArray[np.int64]:
        """The time of that row, or `NEVER_S`."""
        rows = self.rows_at(owners, time_s)
        exists = rows < self.tracks.offsets[owners + 1]
        found_s = np.full(len(rows), NEVER_S)
        found_s[exists] = self.tracks.time_s[rows[exists]]
        return found_s

    def cut(self, owners: NDArray[np.int64], from_s: NDArray[np.int64], to_s: NDArray[np.int64]) -> Tracks:
        return self.tracks.cut(owners, self.rows_at(owners, from_s), self.rows_at(owners, to_s))
