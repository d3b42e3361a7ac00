"""Harbours: where a vessel lies still by the coast, and the zones that a user names."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leadline.geodesy import DEGREE_M, distance_m
from leadline.jit import kernel
from leadline.units import MINUTE_S
from leadline_ais.core.effort.coast import Coast
from leadline_ais.core.effort.zones import Zones
from leadline_ais.core.tracks import Tracks

_STILL_KN = 0.6
_STILL_RADIUS_M = 150.0
_STILL_S = 30 * MINUTE_S
# Boats come and go at the speed of a tow, so a harbour reaches this far from the berth.
_APPROACH_M = 1000.0


@dataclass(frozen=True)
class Harbours:
    coast: Coast
    coast_reach_m: float
    zones: Zones

    def could_hold(self, lat: NDArray[np.float64], lon: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether a vessel that stopped at each place would be in harbour."""
        inside = self.zones.in_harbour(lat, lon)
        if self.coast_reach_m and len(lat):
            inside |= self.coast.is_near(lat, lon, self.coast_reach_m)
        return inside

    def hold(self, tracks: Tracks, speed_kn: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Whether each fix is in a harbour zone, or near the vessel's last or next berth."""
        stops = _find_stops(tracks.offsets, tracks.time_s, tracks.lat, tracks.lon, speed_kn)
        berths = stops[self.could_hold(tracks.lat[stops], tracks.lon[stops])]
        near_berth = _near_berths(tracks.offsets, tracks.lat, tracks.lon, berths)
        return near_berth | self.zones.in_harbour(tracks.lat, tracks.lon)


@kernel()
def _find_stops(
    offsets: NDArray[np.int64],
    time_s: NDArray[np.int64],
    lat: NDArray[np.float64],
    lon: NDArray[np.float64],
    speed_kn: NDArray[np.float64],
) -> NDArray[np.int64]:
    """The first row of each spell of lying still."""
    is_stop = np.zeros(len(time_s), dtype=np.bool_)
    for track in range(len(offsets) - 1):
        first = -1
        for row in range(offsets[track], offsets[track + 1]):
            if speed_kn[row] > _STILL_KN:
                first = -1
            elif first < 0 or distance_m(lat[first], lon[first], lat[row], lon[row]) > _STILL_RADIUS_M:
                first = row
            elif time_s[row] - time_s[first] >= _STILL_S:
                is_stop[first] = True
    return np.flatnonzero(is_stop)


@kernel()
def _near_berths(
    offsets: NDArray[np.int64], lat: NDArray[np.float64], lon: NDArray[np.float64], berths: NDArray[np.int64]
) -> NDArray[np.bool_]:
    near = np.zeros(len(lat), dtype=np.bool_)
    following = 0
    for track in range(len(offsets) - 1):
        for row in range(offsets[track], offsets[track + 1]):
            while following < len(berths) and berths[following] <= row:
                following += 1
            for berth in berths[max(following - 1, 0) : following + 1]:
                in_reach = abs(lat[berth] - lat[row]) * DEGREE_M <= _APPROACH_M
                if in_reach and not near[row] and offsets[track] <= berth < offsets[track + 1]:
                    near[row] = distance_m(lat[berth], lon[berth], lat[row], lon[row]) <= _APPROACH_M
    return near
