"""How a moored boat's reports flicker, which is all there is to tell one from another.

It says more about the transmitter than the gear, so it is measured only where the answer is `unknown` anyway,
and shapes nothing but that answer's probabilities.
"""

import numpy as np
from numpy.typing import NDArray

from leadline.jit import kernel
from leadline_ais.core.thinning import SLOT_S
from leadline_ais.core.tracks import Tracks

_SPEED_EDGES_KN = (0.03, 0.08, 0.16, 0.27, 0.4)

NAMES = (
    "moored_course_zero",
    "moored_course_zero_with_speed",
    "moored_course_without_speed",
    "moored_course_round",
    "moored_course_unchanged",
    "moored_speed_unchanged",
    "moored_position_unchanged",
    "moored_reports_late",
    "moored_reports_punctual",
    "moored_reports_early",
    *(f"moored_speed_under_{edge:g}_kn" for edge in _SPEED_EDGES_KN),
)


def mooring_features(windows: Tracks, moored: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Shares of the fixes; NaN for a window that is not moored."""
    features = np.full((len(windows), len(NAMES)), np.nan, dtype=np.float32)
    course_deg = np.nan_to_num(windows.cog_deg)
    _count(windows.offsets, windows.time_s, windows.lat, windows.sog_kn, course_deg, moored, features)
    return features


@kernel()
def _count(
    offsets: NDArray[np.int64],
    time_s: NDArray[np.int64],
    lat: NDArray[np.float64],
    sog_kn: NDArray[np.float32],
    cog_deg: NDArray[np.float32],
    moored: NDArray[np.bool_],
    features: NDArray[np.float32],
) -> None:
    for window in range(len(features)):
        start, end = offsets[window] + 1, offsets[window + 1]
        if not moored[window] or end <= start:
            continue
        row, share = features[window], 1 / (end - start)
        row[:] = 0.0
        for fix in range(start, end):
            speed, course, wait_s = sog_kn[fix], cog_deg[fix], time_s[fix] - time_s[fix - 1]
            for column, holds in enumerate(
                (
                    course == 0,
                    course == 0 and speed > 0,
                    course > 0 and speed == 0,
                    course > 0 and course % 10 == 0,
                    course == cog_deg[fix - 1],
                    speed == sog_kn[fix - 1],
                    lat[fix] == lat[fix - 1],
                    wait_s > 1.5 * SLOT_S,
                    abs(wait_s - SLOT_S) <= 2,
                    wait_s < 0.9 * SLOT_S,
                )
            ):
                row[column] += share * holds
            for column, edge_kn in enumerate(_SPEED_EDGES_KN):
                row[len(row) - len(_SPEED_EDGES_KN) + column] += share * (speed < edge_kn)
