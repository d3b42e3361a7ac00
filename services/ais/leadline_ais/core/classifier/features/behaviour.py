"""Features of how a vessel moves. None of them changes when the track is moved or rotated."""

import numpy as np
from numpy.typing import NDArray

from leadline.jit import kernel
from leadline_ais.core.classifier.features.steps import (
    ACTIVE,
    EAST_KM,
    MADE_GOOD_KN,
    MAX_SPEED_KN,
    NORTH_KM,
    RESTING,
    SOLAR_HOUR,
    SPEED_KN,
    STATE,
    STEP_KM_PER_KN,
    STEPS_PER_HOUR,
    TURN,
    UNSEEN,
    Steps,
)

Table = NDArray[np.float64]
Row = NDArray[np.float32]

BANDS = ("drifting", "creeping", "towing", "brisk", "steaming")
BAND_EDGES_KN = (1.0, 2.3, 4.8, 7.0)

_SPEED_KNOTS_KN = (
    0.0,
    0.5,
    1.0,
    1.5,
    2.0,
    2.5,
    3.0,
    3.5,
    4.0,
    4.5,
    5.0,
    6.0,
    7.0,
    8.0,
    9.0,
    10.0,
    12.0,
    15.0,
)
_PERCENTILES = (10, 25, 50, 75, 90)
_SPAN_STEPS = (3, 6, 18, 36, 72, 144)
_LAG_STEPS = (2, 3, 6, 9, 12, 18, 24, 36, 72, 144)
_HOUR_BINS = 6
_BAND_COUNT = len(BANDS)
_BINS = 60
_PER_BAND = ("share", "by_night", "turn", "straight_on", "sharp_turn", "speed_change", "made_good")
_PER_RUN = (
    "runs_per_hour",
    "run_hours",
    "longest_run_hours",
    "run_straightness",
    "run_speed",
    "run_reversal",
)
_TRIP = (
    "hours_seen",
    "hours_active",
    "share_resting",
    "rests_per_day",
    "longest_rest_hours",
    "longest_trip_hours",
    "trip_hours",
    "rest_spread_km",
    "rest_speed_kn",
    "rest_speed_deviation_kn",
    "rest_speed_zero",
    "rest_wander_kn",
    "rests_by_night",
    "leaves_sin",
    "leaves_cos",
    "returns_sin",
    "returns_cos",
)
_EXTENT = ("length_km", "width_km", "elongation", "axis_alignment")

NAMES = (
    "interval_s",
    "reports_speed",
    *(f"share_near_{knot:g}_kn" for knot in _SPEED_KNOTS_KN),
    *(f"{kind}_p{p}" for kind in ("speed", "made_good", "working_speed", "cruise") for p in _PERCENTILES),
    *(f"{band}_{measure}" for band in BANDS for measure in _PER_BAND),
    *(f"{band}_to_{following}" for band in BANDS for following in BANDS),
    *(f"{band}_{measure}" for band in BANDS for measure in _PER_RUN),
    *(f"{kind}_at_{hour * 4:02}h" for hour in range(_HOUR_BINS) for kind in ("active", "speed", "slow")),
    *(
        f"{kind}_{span * 10}_min_p{p}"
        for span in _SPAN_STEPS
        for kind in ("straightness", "progress")
        for p in _PERCENTILES[::2]
    ),
    *(f"speed_echo_{lag * 10}_min" for lag in _LAG_STEPS),
    *(f"course_echo_{lag * 10}_min" for lag in _LAG_STEPS),
    *_TRIP,
    *(f"{part}_{measure}" for part in ("track", "ground") for measure in _EXTENT),
    *(f"revisits_{size}" for size in ("500_m", "2_km", "8_km")),
)
COLUMN = {name: column for column, name in enumerate(NAMES)}


def behaviour_features(steps: Steps) -> NDArray[np.float32]:
    """A row for each window and a column for each of `NAMES`; NaN where the window has nothing to measure."""
    features = np.empty((len(steps), len(NAMES)), dtype=np.float32)
    features[:, 0], features[:, 1] = steps.interval_s, steps.reports_speed
    _describe(steps.table, steps.offsets, features)
    return features


@kernel()
def _describe(table: Table, offsets: NDArray[np.int64], features: NDArray[np.float32]) -> None:
    for window in range(len(features)):
        own, row = table[offsets[window] : offsets[window + 1]], features[window]
        bands = _bands(own)
        column = _speeds(own, row, 2)
        column = _by_band(own, bands, row, column)
        column = _runs(own, bands, row, column)
        column = _by_hour(own, row, column)
        column = _straightness(own, row, column)
        column = _echoes(own, row, column)
        column = _trips(own, row, column)
        column = _extent(own, np.inf, row, column)
        column = _extent(own, BAND_EDGES_KN[2], row, column)
        _revisits(own, row, column)


@kernel()
def _bands(table: Table) -> NDArray[np.int64]:
    """Each active step's speed band; -1 for the others."""
    bands = np.empty(len(table), dtype=np.int64)
    for step in range(len(table)):
        band = 0
        for edge_kn in BAND_EDGES_KN:
            band += table[step, SPEED_KN] >= edge_kn
        bands[step] = band if table[step, STATE] == ACTIVE else -1
    return bands


@kernel(inline="always")
def _distance_km(table: Table, a: int, b: int) -> float:
    east, north = table[b, EAST_KM] - table[a, EAST_KM], table[b, NORTH_KM] - table[a, NORTH_KM]
    return float(np.sqrt(east * east + north * north))


@kernel(inline="always")
def _bin(share: float) -> int:
    return min(int(share * _BINS), _BINS - 1)


@kernel()
def _percentiles(counts: NDArray[np.float64], top: float, every: int, row: Row, column: int) -> int:
    """Read percentiles off a histogram of 0 to `top`, which is faster than sorting."""
    total = counts.sum()
    position, below = 0, 0.0
    for index in range(0, len(_PERCENTILES), every):
        wanted = total * _PERCENTILES[index] / 100
        while below + counts[position] < wanted:
            below += counts[position]
            position += 1
        row[column] = (position + (wanted - below) / counts[position]) * top / _BINS
        column += 1
    return column


@kernel()
def _speeds(table: Table, row: Row, column: int) -> int:
    near, counts = np.zeros(len(_SPEED_KNOTS_KN)), np.zeros((4, _BINS))
    for step in range(len(table)):
        if table[step, STATE] == ACTIVE:
            speed_kn, above = table[step, SPEED_KN], 1
            while _SPEED_KNOTS_KN[above] < speed_kn:
                above += 1
            low_kn, high_kn = _SPEED_KNOTS_KN[above - 1], _SPEED_KNOTS_KN[above]
            near[above] += (speed_kn - low_kn) / (high_kn - low_kn)
            near[above - 1] += (high_kn - speed_kn) / (high_kn - low_kn)
            counts[0, _bin(speed_kn / MAX_SPEED_KN)] += 1
            counts[1, _bin(table[step, MADE_GOOD_KN] / MAX_SPEED_KN)] += 1
            counts[2 if speed_kn < 6 else 3, _bin(speed_kn / MAX_SPEED_KN)] += speed_kn > 1.5
    active = near.sum()
    for knot in range(len(near)):
        row[column + knot] = near[knot] / active
    column += len(near)
    for kind in range(len(counts)):
        column = _percentiles(counts[kind], MAX_SPEED_KN, 1, row, column)
    return column


@kernel()
def _by_band(table: Table, bands: NDArray[np.int64], row: Row, column: int) -> int:
    sums, moves = np.zeros((_BAND_COUNT, 8)), np.zeros((_BAND_COUNT, _BAND_COUNT))
    for step in range(len(table) - 1):
        band, turn = bands[step], table[step, TURN]
        if band < 0:
            continue
        sums[band, 0] += 1
        sums[band, 1] += abs(table[step, SOLAR_HOUR] - 12) > 6
        if turn >= 0:
            sums[band, 2] += 1
            sums[band, 3] += turn
            sums[band, 4] += turn < 0.1
            sums[band, 5] += turn > 0.6
        sums[band, 6] += abs(table[step + 1, SPEED_KN] - table[step, SPEED_KN])
        sums[band, 7] += (table[step, MADE_GOOD_KN] + table[step + 1, MADE_GOOD_KN]) / 2
        if bands[step + 1] >= 0:
            moves[band, bands[step + 1]] += 1
    active = sums[:, 0].sum()
    for band in range(_BAND_COUNT):
        steps, turns = sums[band, 0], sums[band, 2]
        for value in (
            steps / active,
            sums[band, 1] / steps,
            sums[band, 3] / turns,
            sums[band, 4] / turns,
            sums[band, 5] / turns,
            sums[band, 6] / steps,
            sums[band, 7] / steps,
        ):
            row[column] = value
            column += 1
    for band in range(_BAND_COUNT):
        for following in range(_BAND_COUNT):
            row[column] = moves[band, following] / sums[band, 0]
            column += 1
    return column


@kernel()
def _runs(table: Table, bands: NDArray[np.int64], row: Row, column: int) -> int:
    """Unbroken runs in each band, such as tows, sets and hauls. Long runs weigh most."""
    for band in range(_BAND_COUNT):
        runs = steps = squares = longest = net_km = sailed_km = speeds = reversal = pairs = active = 0.0
        last_east = last_north = 0.0
        start = 0
        for step in range(len(table)):
            active += bands[step] >= 0
            if bands[step] != band:
                start = step + 1
                continue
            sailed_km += table[step, MADE_GOOD_KN] * STEP_KM_PER_KN
            if step + 1 < len(table) and bands[step + 1] == band:
                continue
            length, origin = step + 1 - start, max(start - 1, 0)
            runs, steps, squares, longest = (
                runs + 1,
                steps + length,
                squares + length**2,
                max(longest, length),
            )
            speeds += length * table[start : step + 1, SPEED_KN].sum()
            run_km = _distance_km(table, origin, step)
            net_km += run_km
            if length >= 2 and run_km > 0.3:
                east = (table[step, EAST_KM] - table[origin, EAST_KM]) / run_km
                north = (table[step, NORTH_KM] - table[origin, NORTH_KM]) / run_km
                reversal, pairs = reversal - east * last_east - north * last_north, pairs + 1
                last_east, last_north = east, north
        for value in (
            runs * STEPS_PER_HOUR / active,
            squares / steps / STEPS_PER_HOUR,
            longest / STEPS_PER_HOUR,
            net_km / sailed_km,
            speeds / squares,
            reversal / pairs,
        ):
            row[column] = value
            column += 1
    return column


@kernel()
def _by_hour(table: Table, row: Row, column: int) -> int:
    sums = np.zeros((_HOUR_BINS, 4))
    for step in range(len(table)):
        hour = int((table[step, SOLAR_HOUR] + 2) * _HOUR_BINS / 24) % _HOUR_BINS
        sums[hour, 0] += table[step, STATE] != UNSEEN
        if table[step, STATE] == ACTIVE:
            sums[hour, 1] += 1
            sums[hour, 2] += table[step, SPEED_KN]
            sums[hour, 3] += table[step, SPEED_KN] < BAND_EDGES_KN[1]
    for hour in range(_HOUR_BINS):
        row[column] = sums[hour, 1] / sums[hour, 0]
        row[column + 1], row[column + 2] = sums[hour, 2] / sums[hour, 1], sums[hour, 3] / sums[hour, 1]
        column += 3
    return column


@kernel()
def _straightness(table: Table, row: Row, column: int) -> int:
    """Over spans from 30 minutes to a day: distance gained over distance sailed, and over time."""
    sailed_km, active = np.zeros(len(table)), np.zeros(len(table))
    for step in range(1, len(table)):
        sailed_km[step] = sailed_km[step - 1] + table[step, MADE_GOOD_KN] * STEP_KM_PER_KN
        active[step] = active[step - 1] + (table[step, STATE] == ACTIVE)
    for span in _SPAN_STEPS:
        counts = np.zeros((2, _BINS))
        for end in range(span, len(table)):
            if active[end] - active[end - span] >= 0.7 * span:
                gained_km = _distance_km(table, end - span, end)
                counts[0, _bin(gained_km / (sailed_km[end] - sailed_km[end - span] + 0.1))] += 1
                counts[1, _bin(np.sqrt(gained_km / (span * STEP_KM_PER_KN * MAX_SPEED_KN)))] += 1
        column = _percentiles(counts[0], 1.0, 2, row, column)
        column = _percentiles(counts[1], 1.0, 2, row, column)
    return column


@kernel(fastmath={"reassoc", "contract"})
def _echoes(table: Table, row: Row, column: int) -> int:
    """Autocorrelations of speed and of the course while working, which show the rhythm of hauls."""
    series = np.zeros((5, len(table)))
    speed, active, east, north, working = series[0], series[1], series[2], series[3], series[4]
    total_kn = 0.0
    for step in range(1, len(table)):
        if table[step, STATE] == ACTIVE:
            speed[step], active[step] = table[step, SPEED_KN], 1.0
            total_kn += speed[step]
            if 0.5 < table[step, MADE_GOOD_KN] < 6:
                length_km = table[step, MADE_GOOD_KN] * STEP_KM_PER_KN
                east[step] = (table[step, EAST_KM] - table[step - 1, EAST_KM]) / length_km
                north[step] = (table[step, NORTH_KM] - table[step - 1, NORTH_KM]) / length_km
                working[step] = 1.0
    mean_kn = total_kn / max(active.sum(), 1.0)
    for step in range(len(table)):
        speed[step] -= mean_kn * active[step]
    variance = _echo(speed, 0) / active.sum()
    for lag in _LAG_STEPS:
        row[column] = _echo(speed, lag) / _echo(active, lag) / (variance + 0.01)
        row[column + len(_LAG_STEPS)] = (_echo(east, lag) + _echo(north, lag)) / _echo(working, lag)
        column += 1
    return column + len(_LAG_STEPS)


@kernel()
def _echo(series: NDArray[np.float64], lag: int) -> float:
    total = 0.0
    for step in range(lag, len(series)):
        total += series[step] * series[step - lag]
    return total


@kernel()
def _trips(table: Table, row: Row, column: int) -> int:
    active = resting = rests = longest_rest = longest_trip = trip_squares = spread_km = 0.0
    speed = speed_squares = zeros = wander = by_night = 0.0
    clock = np.zeros((2, 3))  # for leaving and for returning: count, sine and cosine of the hour
    run, first_rest, was_resting = 0, -1, False
    for step in range(len(table)):
        if table[step, STATE] == UNSEEN:
            continue
        is_resting = table[step, STATE] == RESTING
        if is_resting != was_resting and run:
            angle = table[step, SOLAR_HOUR] * np.pi / 12
            kind = int(is_resting)
            clock[kind, 0] += 1
            clock[kind, 1] += np.sin(angle)
            clock[kind, 2] += np.cos(angle)
        run, was_resting = run + 1 if is_resting == was_resting else 1, is_resting
        if is_resting:
            first_rest = step if first_rest < 0 else first_rest
            resting, rests, longest_rest = resting + 1, rests + (run == 1), max(longest_rest, run)
            spread_km = max(spread_km, _distance_km(table, first_rest, step))
            speed_kn = min(table[step, SPEED_KN], 1.0)
            speed, speed_squares, zeros = (
                speed + speed_kn,
                speed_squares + speed_kn**2,
                zeros + (speed_kn < 0.03),
            )
            wander += table[step, MADE_GOOD_KN]
            by_night += abs(table[step, SOLAR_HOUR] - 12) > 6
        else:
            active, longest_trip, trip_squares = (
                active + 1,
                max(longest_trip, run),
                trip_squares + 2 * run - 1,
            )
    seen = active + resting
    for value in (
        seen / STEPS_PER_HOUR,
        active / STEPS_PER_HOUR,
        resting / seen,
        rests * 24 * STEPS_PER_HOUR / seen,
        longest_rest / STEPS_PER_HOUR,
        longest_trip / STEPS_PER_HOUR,
        trip_squares / active / STEPS_PER_HOUR,
        spread_km,
        speed / resting,
        np.sqrt(abs(speed_squares / resting - (speed / resting) ** 2)),
        zeros / resting,
        wander / resting,
        by_night / resting,
        clock[0, 1] / clock[0, 0],
        clock[0, 2] / clock[0, 0],
        clock[1, 1] / clock[1, 0],
        clock[1, 2] / clock[1, 0],
    ):
        row[column] = value
        column += 1
    return column


@kernel()
def _extent(table: Table, below_kn: float, row: Row, column: int) -> int:
    """The spread of active steps under a speed along its two main axes, and how far courses share a line."""
    count = east = north = east_east = north_north = east_north = cosines = sines = moving = 0.0
    for step in range(1, len(table)):
        if table[step, STATE] == ACTIVE and table[step, SPEED_KN] < below_kn:
            x, y = table[step, EAST_KM], table[step, NORTH_KM]
            count, east, north = count + 1, east + x, north + y
            east_east, north_north, east_north = east_east + x * x, north_north + y * y, east_north + x * y
            if table[step, MADE_GOOD_KN] > 0.5:
                x, y = x - table[step - 1, EAST_KM], y - table[step - 1, NORTH_KM]
                cosines += (x * x - y * y) / (x * x + y * y)
                sines += 2 * x * y / (x * x + y * y)
                moving += 1
    east, north = east / count, north / count
    across, along = east_east / count - east * east, north_north / count - north * north
    split = np.hypot((across - along) / 2, east_north / count - east * north)
    length_km, width_km = (
        np.sqrt(abs((across + along) / 2 + split)),
        np.sqrt(abs((across + along) / 2 - split)),
    )
    row[column], row[column + 1], row[column + 2] = length_km, width_km, length_km / (width_km + 0.1)
    row[column + 3] = np.hypot(cosines, sines) / moving
    return column + 4


@kernel()
def _revisits(table: Table, row: Row, column: int) -> None:
    """The share of active half hours that come near a place passed three or more hours before."""
    points = np.empty((3, len(table) // 3 + 1))
    count = 0
    for step in range(0, len(table), 3):
        if table[step, STATE] == ACTIVE:
            points[0, count], points[1, count] = table[step, EAST_KM], table[step, NORTH_KM]
            points[2, count] = np.inf
            count += 1
    east, north, nearest = points[0], points[1], points[2]
    for earlier in range(count):
        x, y = east[earlier], north[earlier]
        later_east, later_north, later_nearest = (
            east[earlier + 6 :],
            north[earlier + 6 :],
            nearest[earlier + 6 :],
        )
        for later in range(count - earlier - 6):
            squared = (later_east[later] - x) ** 2 + (later_north[later] - y) ** 2
            later_nearest[later] = squared if squared < later_nearest[later] else later_nearest[later]
    for radius_km in (0.5, 2.0, 8.0):
        near = 0.0
        for point in range(count):
            near += radius_km**2 / (radius_km**2 + nearest[point])
        row[column] = near / count
        column += 1
