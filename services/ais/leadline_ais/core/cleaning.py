"""Track cleaning: order the fixes, drop duplicates and strays, and tell apart vessels that share an id."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leadline.geodesy import DEGREE_M, wrap_deg
from leadline.jit import kernel
from leadline.units import HOUR_S, KNOT_M_S
from leadline_ais.core.thinning import pack, time_order
from leadline_ais.core.tracks import Tracks

MAX_GAP_S = 8.0 * HOUR_S
MAX_SPEED_KN = 25.0

_POSITION_SLACK_M = 500.0
# A receiver's late clock makes a short jump in a sound track, which must not read as a second vessel.
_CLOCK_SLACK_M = 50_000.0
_ESTABLISHED_FIXES = 3
_RIVAL_FIXES = 12
_RIVAL_SPAN_S = HOUR_S
_MAX_HULLS = 4
_OPEN_SEGMENTS = 8
_LOOK_BACK_SEGMENTS = 256


@dataclass(frozen=True)
class Cleaned:
    """Track i holds the sound fixes of input track i, by hull and then by time, no second twice in a hull."""

    tracks: Tracks
    rows: NDArray[np.int64]
    """Where each fix stood in the input."""
    hull: NDArray[np.int8]
    """For each fix: 0 for the vessel with the most fixes, 1 and up for others that use its id."""
    segment: NDArray[np.int64]
    """For each fix, a number that rises at each new track, hull, long gap or jump."""
    id_conflict: NDArray[np.bool_]
    """For each track: whether it has more than one hull."""

    def largest_hulls(self) -> Tracks:
        return self.tracks.take(np.flatnonzero(self.hull == 0)) if self.id_conflict.any() else self.tracks


def clean(tracks: Tracks, max_gap_s: float = MAX_GAP_S, max_speed_kn: float = MAX_SPEED_KN) -> Cleaned:
    """The result depends on neither the order of rows nor their repeats. Any reporting rate will do."""
    fixes = pack(tracks)
    order = time_order(fixes, tracks.offsets)
    order = order[fixes["time_s"][order] > 0]
    ordered = tracks.take(order)
    columns = (ordered.time_s, ordered.lat, ordered.lon, np.nan_to_num(ordered.sog_kn))
    points = np.stack(columns, axis=1, dtype=np.float64)
    kept, hull, segment = _clean(points, ordered.offsets, float(max_gap_s), float(max_speed_kn))
    sound = ordered.take(kept)
    rivals_before = np.concatenate(([0], np.cumsum(hull > 0)))
    return Cleaned(sound, order[kept], hull, segment, np.diff(rivals_before[sound.offsets]) > 0)


_TIME, _LAT, _LON, _SOG = range(4)
_FIRST, _LAST, _BEFORE_LAST, _COUNT = range(4)


@kernel()
def _clean(
    points: NDArray[np.float64], offsets: NDArray[np.int64], max_gap_s: float, max_speed_kn: float
) -> tuple[NDArray[np.int64], NDArray[np.int8], NDArray[np.int64]]:
    kept = np.empty(len(points), dtype=np.int64)
    kept_hull = np.empty(len(points), dtype=np.int8)
    kept_segment = np.empty(len(points), dtype=np.int64)
    count, number = 0, -1
    for track in range(len(offsets) - 1):
        own = points[offsets[track] : offsets[track + 1]]
        segment_of, segments = _chain_fixes(own, max_gap_s, max_speed_kn)
        hull_of, hulls = _chain_segments(own, segment_of, segments, max_speed_kn)
        for hull in range(hulls):
            current = -1
            for row in range(len(own)):
                if segment_of[row] >= 0 and hull_of[segment_of[row]] == hull:
                    number += segment_of[row] != current
                    current = segment_of[row]
                    kept[count], kept_hull[count], kept_segment[count] = offsets[track] + row, hull, number
                    count += 1
    return kept[:count], kept_hull[:count], kept_segment[:count]


@kernel()
def _distance_m(points: NDArray[np.float64], a: int, b: int) -> float:
    """On a flat chart: three times as fast as the haversine, and as good for judging a jump."""
    north = points[b, _LAT] - points[a, _LAT]
    east = wrap_deg(points[b, _LON] - points[a, _LON]) * np.cos(np.radians(points[a, _LAT] + north / 2))
    return float(DEGREE_M * np.sqrt(north * north + east * east))


@kernel()
def _overreach_m(points: NDArray[np.float64], a: int, b: int, max_speed_kn: float) -> float:
    """How far fix b lies beyond the reach of a vessel at fix a. A fast ferry is believed."""
    speed_kn = max(max_speed_kn, 1.25 * min(points[a, _SOG], points[b, _SOG]))
    reach_m = speed_kn * KNOT_M_S * (points[b, _TIME] - points[a, _TIME]) + _POSITION_SLACK_M
    return float(_distance_m(points, a, b) - reach_m)


@kernel()
def _chain_fixes(
    points: NDArray[np.float64], max_gap_s: float, max_speed_kn: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each fix's segment (-1 if dropped) and the table of segments. A fix joins one that can reach it."""
    segment_of = np.empty(len(points), dtype=np.int64)
    segments = np.empty((len(points), 4), dtype=np.int64)
    recent = np.empty(_OPEN_SEGMENTS, dtype=np.int64)  # the latest to grow comes first
    total = 0
    for row in range(len(points)):
        opened, place = min(total, _OPEN_SEGMENTS), -1
        for candidate in range(opened):
            last = segments[recent[candidate], _LAST]
            if points[row, _TIME] - points[last, _TIME] > max_gap_s:
                break
            established = segments[recent[candidate], _COUNT] >= _ESTABLISHED_FIXES
            if (established or place < 0) and _overreach_m(points, last, row, max_speed_kn) <= 0:
                place = candidate
                if established:
                    break
        if place < 0 and opened and _ends_in_spike(points, segments[recent[0]], row, max_gap_s, max_speed_kn):
            place, spiked = 0, segments[recent[0]]
            segment_of[spiked[_LAST]] = -1
            spiked[_LAST], spiked[_COUNT] = spiked[_BEFORE_LAST], spiked[_COUNT] - 1
        if place < 0:
            place = min(opened, _OPEN_SEGMENTS - 1)
            # A burst of strays must not push the real track out.
            while opened == _OPEN_SEGMENTS and place > 0 and _is_live(points, segments[recent[place]], row):
                place -= 1
            recent[place] = total
            segments[total, _FIRST], segments[total, _LAST], segments[total, _COUNT] = row, -1, 0
            total += 1
        chosen = recent[place]
        segment = segments[chosen]
        if segment[_COUNT] and points[segment[_LAST], _TIME] == points[row, _TIME]:
            segment_of[row] = -1
            continue
        segment[_BEFORE_LAST], segment[_LAST], segment[_COUNT] = segment[_LAST], row, segment[_COUNT] + 1
        segment_of[row] = chosen
        for later in range(place, 0, -1):
            recent[later] = recent[later - 1]
        recent[0] = chosen
    return segment_of, segments[:total]


@kernel()
def _is_live(points: NDArray[np.float64], segment: NDArray[np.int64], row: int) -> bool:
    silent_s = points[row, _TIME] - points[segment[_LAST], _TIME]
    return bool(segment[_COUNT] >= _ESTABLISHED_FIXES and silent_s <= MAX_GAP_S)


@kernel()
def _ends_in_spike(
    points: NDArray[np.float64], segment: NDArray[np.int64], row: int, max_gap_s: float, max_speed_kn: float
) -> bool:
    """Whether the segment's last fix was a stray that came after a pause long enough to excuse it."""
    before = segment[_BEFORE_LAST]
    return bool(
        before >= 0
        and points[row, _TIME] - points[before, _TIME] <= max_gap_s
        and _overreach_m(points, before, row, max_speed_kn) <= 0
        and _distance_m(points, before, row) < _distance_m(points, before, segment[_LAST])
    )


@kernel()
def _chain_segments(
    points: NDArray[np.float64],
    segment_of: NDArray[np.int64],
    segments: NDArray[np.int64],
    max_speed_kn: float,
) -> tuple[NDArray[np.int64], int]:
    """Each segment's hull (-1 for strays), and the number of hulls.

    A hull is the run of segments with the most fixes that one vessel could have sailed, among those left.
    """
    hull_of = np.empty(len(segments), dtype=np.int64)
    hull_of[:] = -1
    previous, fixes_so_far, ended = np.empty_like(hull_of), np.empty_like(hull_of), np.empty_like(hull_of)
    for hull in range(_MAX_HULLS):
        best, ended_count = -1, 0
        for row in range(len(points)):
            current = segment_of[row]
            if current < 0 or hull_of[current] >= 0:
                continue
            if row == segments[current, _FIRST]:
                previous[current], inherited = -1, 0
                for earlier in ended[max(0, ended_count - _LOOK_BACK_SEGMENTS) : ended_count][::-1]:
                    if fixes_so_far[earlier] > inherited and _can_follow(
                        points, segments[earlier], segments[current], max_speed_kn
                    ):
                        previous[current], inherited = earlier, fixes_so_far[earlier]
                fixes_so_far[current] = inherited + segments[current, _COUNT]
            if row == segments[current, _LAST]:
                ended[ended_count] = current
                ended_count += 1
                if best < 0 or fixes_so_far[current] > fixes_so_far[best]:
                    best = current
        real, member = hull == 0, best
        while member >= 0:
            span_s = points[segments[member, _LAST], _TIME] - points[segments[member, _FIRST], _TIME]
            real = real or (segments[member, _COUNT] >= _RIVAL_FIXES and span_s >= _RIVAL_SPAN_S)
            hull_of[member], member = hull, previous[member]
        if not real:
            return hull_of, hull
    return hull_of, _MAX_HULLS


@kernel()
def _can_follow(
    points: NDArray[np.float64], earlier: NDArray[np.int64], later: NDArray[np.int64], max_speed_kn: float
) -> bool:
    slack_m = _CLOCK_SLACK_M if min(earlier[_COUNT], later[_COUNT]) >= _ESTABLISHED_FIXES else 0.0
    last, first = earlier[_LAST], later[_FIRST]
    return bool(
        points[last, _TIME] < points[first, _TIME]
        and _overreach_m(points, last, first, max_speed_kn) <= slack_m
    )
