"""Many vessels' fixes as flat columns: the one shape that files, RPCs and the stream hand to the core."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True)
class Vessel:
    """What a vessel says of itself."""

    id: str
    name: str = ""
    ship_type: int = 0
    """The AIS code, such as 30 for fishing; 0 where none was broadcast."""


@dataclass(frozen=True)
class Tracks:
    """Track i is `vessels[i]` and rows `offsets[i]:offsets[i + 1]`, which may be in any order."""

    vessels: Sequence[Vessel]
    offsets: NDArray[np.int64]
    time_s: NDArray[np.int64]
    """Whole seconds since 1970, UTC."""
    lat: NDArray[np.float64]
    lon: NDArray[np.float64]
    sog_kn: NDArray[np.float32]
    """NaN where not available, as is `cog_deg`."""
    cog_deg: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.vessels)
