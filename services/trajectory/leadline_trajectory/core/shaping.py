"""Finds the port-only path with the best robust capture margin, by sequential quadratic programming.

The unknowns are the let-go pose, the length, and the helm on each leg, so the ship can sail every candidate.
The margin jumps when a school grazes the gear. To keep the problem continuous, each school of the fan gets
its bolting time as a further unknown, and must stay out of range until then; bolting later only helps.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from leadline.jit import kernel
from leadline_trajectory.core.margin import bolt_time_s, flight_s, flight_times_s, safe_times_s
from leadline_trajectory.core.plane import Floats, Points, cross, direction, dot, norm
from leadline_trajectory.core.scene import LONGEST_TOWLINE_M, Gear, Scene
from leadline_trajectory.core.ship import (
    LEGS,
    STEPS_PER_LEG,
    Path,
    Pose,
    Vessel,
    close_loop,
    helm_range,
    move,
    trace,
)
from leadline_trajectory.core.track import Track

# The unknowns. Three give way when a set is hopeless, so that there is always a best one: the spread of the
# fan that is held, the nominal margin's shortfall, and the gear's intrusion into the school's range.
_EAST, _NORTH, _HEADING, _LENGTH, _MARGIN, _SPREAD, _SHORTFALL, _INTRUSION, _HELMS = range(9)
_BOLTS = _HELMS + LEGS

_CLEARANCE_BUFFER_M = 5.0
_TOWLINE_BUFFER_M = 6.0
_WANTED_NOMINAL_S = 3.0
_NET_SAMPLES, _TOWLINE_SAMPLES, _LAID_SAMPLES = 56, 6, 56
_SECTORS = 4
_CONSTRAINTS_PER_SCHOOL = 2 * _SECTORS + 2
_MOST_ITERATIONS = 40
_UNIT_S = 30.0
# A long leg out, a broad turn ahead of the school, a long leg back, and a hook to the skiff.
_USUAL_TURNS_RAD = np.array([6, 6, 6, 6, 50, 90, 30, 80, 50, 8, 12, 8, 8, 50, 135, 55]) / 100


@dataclass(frozen=True)
class Shape:
    """The part of a set that is still to be sailed."""

    start: Pose
    helms: Floats
    length_m: float

    def path(self, vessel: Vessel) -> Path:
        return trace(vessel, self.start, self.helms, self.length_m, STEPS_PER_LEG)

    def rest(self, along_m: float, start: Pose) -> "Shape":
        """The orders from `along_m` on, spread over as many legs, for a ship that is now at `start`."""
        helm_sums = np.concatenate([[0.0], self.helms.cumsum()])
        edges = np.linspace(LEGS * along_m / self.length_m, LEGS, LEGS + 1)
        helms = np.diff(np.interp(edges, np.arange(LEGS + 1), helm_sums)) / np.diff(edges)
        return Shape(start, helms, self.length_m - along_m)


class _Problem(NamedTuple):
    vessel: Vessel
    gear: Gear
    school: complex
    fan: Points
    radius_m: float
    range_m: float
    escape_m_s: float
    start_s: float
    start_m: float
    start_curvature_per_m: float
    laid: Points
    laid_tangent: Points
    laid_s: Floats
    laid_m: Floats
    units: Floats
    """The optimiser sees each unknown in a unit of about equal effect."""


def first_guess(scene: Scene, let_go_s: float) -> Shape:
    """The shape that the best sets have in common, placed where it holds the school best."""
    vessel, school = scene.vessel, scene.school
    length_m = max(scene.gear.floatline_m * 1.09, _tightest_loop_m(vessel))
    length_m = min(length_m, _longest_loop_m(vessel, scene.gear))
    helm_per_rad = vessel.turning_radius_m * LEGS / length_m
    limits = helm_range(vessel, scene.gear.floatline_m)
    for roundness in (0.0, 0.5, 1.0):
        helms = ((1 - roundness) * _USUAL_TURNS_RAD + roundness * math.tau / LEGS) * helm_per_rad
        path = close_loop(vessel, Pose(0j, 0.0), helms, length_m, 0j, limits)
        if path is not None:
            helms = _helms_of(path)
            break
    shape = Shape(Pose(0j, 0.0), helms, length_m)
    problem = _pose_problem(scene, shape, let_go_s, None)
    loop, _, laid_s, along_m = _sample_loop(problem, shape.path(vessel))

    far_end = loop[len(loop) * 4 // 9]
    courses = np.exp(1j * (np.angle(school.velocity) + np.linspace(-0.3, 0.9, 7)))[:, None, None]
    shifts = abs(far_end) * (np.linspace(0.05, 0.6, 8)[:, None] + 1j * np.linspace(-0.2, 0.2, 5))
    turns, shifts = np.broadcast_arrays(courses * abs(far_end) / far_end, shifts * courses)
    let_goes = school.position + school.velocity * laid_s[-1] + shifts - far_end * turns
    safe_s = safe_times_s(problem.gear, along_m, laid_s)
    let_go, turn = max(
        zip(let_goes.flat, turns.flat, strict=True),
        key=lambda place: _promise(problem, place[0] + loop * place[1], laid_s, safe_s),
    )
    return Shape(Pose(complex(let_go), float(np.angle(turn))), helms, length_m)


def optimise(
    scene: Scene, guess: Shape, start_s: float, *, pinned: bool = False, laid: Track | None = None
) -> Shape | None:
    """The best shape near `guess` that starts at `start_s`, or None if the loop cannot be closed.

    `pinned` keeps the guess's start, and `laid` is what has been shot before it.
    """
    problem = _pose_problem(scene, guess, start_s, laid)
    lower, upper = _bounds(problem, guess, pinned)
    start = _feasible_start(problem, guess, lower, upper)
    costs = np.zeros(len(start))
    costs[[_MARGIN, _SPREAD, _SHORTFALL, _INTRUSION]] = np.array([-1, -300, 6, 15]) / _UNIT_S
    costs *= problem.units
    free = np.flatnonzero(lower < upper)
    unknowns = start / problem.units

    def whole(values: Floats) -> Floats:
        unknowns[free] = values
        return unknowns

    result = minimize(
        lambda values: costs[free] @ values,
        unknowns[free],
        jac=lambda _: costs[free],
        method="SLSQP",
        bounds=Bounds((lower / problem.units)[free], (upper / problem.units)[free]),
        constraints=[
            {
                "type": kind,
                "fun": lambda values, gap=gap: _constraints(problem, whole(values), gap),
                "jac": lambda values, gap=gap: _jacobian(problem, whole(values), free, gap),
            }
            for kind, gap in (("eq", True), ("ineq", False))
        ],
        options={"maxiter": _MOST_ITERATIONS, "ftol": 1e-3},
    )
    best = whole(result.x) * problem.units
    pose = Pose(complex(best[_EAST], best[_NORTH]), best[_HEADING], guess.start.curvature_per_m)
    end = pose.position if laid is None else complex(laid.position[0])
    least, most = helm_range(scene.vessel, scene.gear.floatline_m)
    path = close_loop(scene.vessel, pose, best[_HELMS:_BOLTS], best[_LENGTH], end, (0.7 * least, 1.04 * most))
    return None if path is None else Shape(pose, _helms_of(path), best[_LENGTH])


def _tightest_loop_m(vessel: Vessel) -> float:
    return 1.25 * math.tau * vessel.turning_radius_m + vessel.speed_m_s * vessel.yaw_lag_s


def _longest_loop_m(vessel: Vessel, gear: Gear) -> float:
    """Where the vessel cannot get round within the towline's limit, the best track breaks it."""
    return max(gear.floatline_m + LONGEST_TOWLINE_M - _TOWLINE_BUFFER_M, _tightest_loop_m(vessel))


def _helms_of(path: Path) -> Floats:
    return np.array(path["helm"][:-1:STEPS_PER_LEG])


def _pose_problem(scene: Scene, guess: Shape, start_s: float, laid: Track | None) -> _Problem:
    school, fan = scene.school, scene.school.fan()
    units = np.empty(_BOLTS + len(fan))
    units[:_HELMS] = 100, 100, 0.2, 100, 30, 0.3, 10, 10
    units[_HELMS:_BOLTS] = 0.25 * scene.vessel.turning_radius_m * LEGS / guess.length_m
    units[_BOLTS:] = 50
    if laid is None:
        start_m, shot, tangents = (
            0.0,
            Track(np.empty(0), np.empty(0, complex), np.empty(0)),
            np.empty(0, complex),
        )
    else:
        start_m = float(laid.along_m[-1])
        shot = laid.at(
            np.linspace(0, start_m, math.ceil(_LAID_SAMPLES * start_m / scene.gear.floatline_m) + 1)
        )
        tangents = np.exp(1j * shot.heading_rad)
    return _Problem(
        scene.vessel,
        scene.gear,
        school.position,
        fan,
        school.radius_m,
        school.bolt_range_m + _CLEARANCE_BUFFER_M,
        school.escape_m_s,
        float(start_s),
        start_m,
        guess.start.curvature_per_m,
        shot.position,
        tangents,
        shot.time_s,
        shot.along_m,
        units,
    )


def _bounds(problem: _Problem, guess: Shape, pinned: bool) -> tuple[Floats, Floats]:
    lower, upper = np.full(len(problem.units), -np.inf), np.full(len(problem.units), np.inf)
    if pinned:
        start = guess.start
        lower[:_LENGTH] = upper[:_LENGTH] = start.position.real, start.position.imag, start.heading_rad
    floatline_m = problem.gear.floatline_m
    longest_m = _longest_loop_m(problem.vessel, problem.gear)
    lower[_LENGTH], upper[_LENGTH] = (
        floatline_m + _TOWLINE_BUFFER_M - problem.start_m,
        longest_m - problem.start_m,
    )
    lower[_SPREAD:_HELMS], upper[_SPREAD] = 0, 1
    lower[_HELMS:_BOLTS], upper[_HELMS:_BOLTS] = helm_range(problem.vessel, floatline_m)
    lower[_BOLTS:] = 0
    return lower, upper


def _feasible_start(problem: _Problem, guess: Shape, lower: Floats, upper: Floats) -> Floats:
    """The guess, with the widest spread that it holds, and the bolting times and the margin that follow."""
    start = np.zeros(len(lower))
    start[:_MARGIN] = (
        guess.start.position.real,
        guess.start.position.imag,
        guess.start.heading_rad,
        guess.length_m,
    )
    start[_HELMS:_BOLTS] = guess.helms
    start = np.clip(start, lower, upper)
    path = trace(problem.vessel, guess.start, start[_HELMS:_BOLTS], start[_LENGTH], 4)
    loop, _, laid_s, _ = _sample_loop(problem, path)
    for spread in (1.0, 0.6, 0.3, 0.0):
        start[_SPREAD] = spread
        # A little inside the buffer, since an earlier optimum grazes its edge.
        start[_BOLTS:] = [
            bolt_time_s(loop, laid_s, problem.school, velocity, problem.range_m - 4, laid_s[-1])
            for velocity in problem.fan[0] + spread * (problem.fan - problem.fan[0])
        ]
        values = _constraints(problem, start / problem.units, False)
        rows = values[1:].reshape(len(problem.fan), -1)
        if rows[:, 2 * _SECTORS].min() >= 0:
            break
    start[_MARGIN], start[_SHORTFALL] = rows[:, :_SECTORS].min() * _UNIT_S, max(0.0, -values[0] * _UNIT_S)
    return start


@kernel()
def _promise(problem: _Problem, loop: Points, laid_s: Floats, safe_s: Floats) -> float:
    """A weighted sum of the fan's margins. Unlike their least, it ranks poor sets too."""
    total_s = 0.0
    for school, velocity in enumerate(problem.fan):
        bolt_s = bolt_time_s(loop, laid_s, problem.school, velocity, problem.range_m, laid_s[-1])
        centre = problem.school + velocity * bolt_s
        encircled, flights_s = flight_times_s(loop, centre, problem.radius_m, problem.escape_m_s)
        margin_s = np.inf
        for point in range(len(loop)):
            margin_s = min(margin_s, bolt_s + (flights_s[point] if encircled else -500.0) - safe_s[point])
        total_s += margin_s * (4 if school == 0 else 1)
    return total_s


@kernel()
def _constraints(problem: _Problem, scaled: Floats, gap_only: bool) -> Floats:
    """The gap at closure, which must be 0, or else the conditions on each school, which must be 0 or more."""
    unknowns = scaled * problem.units
    start = Pose(
        complex(unknowns[_EAST], unknowns[_NORTH]), unknowns[_HEADING], problem.start_curvature_per_m
    )
    path = trace(problem.vessel, start, unknowns[_HELMS:_BOLTS], unknowns[_LENGTH], np.int64(4))
    if gap_only:
        gap = path[-1]["position"] - (problem.laid[0] if len(problem.laid) else start.position)
        return np.array([gap.real / 100, gap.imag / 100])

    loop, tangents, laid_s, along_m = _sample_loop(problem, path)
    safe_s = safe_times_s(problem.gear, along_m, laid_s)
    values = np.full(1 + len(problem.fan) * _CONSTRAINTS_PER_SCHOOL, np.inf)
    for school in range(len(problem.fan)):
        velocity = problem.fan[0] + unknowns[_SPREAD] * (problem.fan[school] - problem.fan[0])
        bolt_s = unknowns[_BOLTS + school]
        centre = problem.school + velocity * bolt_s
        fleeing_m_s = max(problem.escape_m_s, norm(velocity))
        per_speed_squared = 1 / (dot(velocity, velocity) + 1e-9)
        row = 1 + school * _CONSTRAINTS_PER_SCHOOL
        for point in range(len(loop)):
            margin_s = bolt_s + flight_s(loop[point] - centre, problem.radius_m, fleeing_m_s) - safe_s[point]
            if school == 0:
                values[0] = min(values[0], (margin_s + unknowns[_SHORTFALL] - _WANTED_NOMINAL_S) / _UNIT_S)
            # The least of each sector is a constraint of its own, so that few of them have a kink.
            sector = point * _SECTORS // len(loop)
            is_towline = along_m[point] > problem.gear.floatline_m
            slot = row + (_SECTORS - 1 if is_towline else point * (_SECTORS - 1) // len(loop))
            values[slot] = min(values[slot], (margin_s - unknowns[_MARGIN]) / _UNIT_S)

            passing_s = dot(loop[point] - problem.school, velocity) * per_speed_squared
            nearest_s = min(max(passing_s, laid_s[point], 0.0), bolt_s)
            clearance_m = norm(loop[point] - problem.school - velocity * nearest_s)
            # A point that is laid after the bolt does not count; this term lets it go gradually.
            clearance_m += problem.vessel.speed_m_s * max(0.0, laid_s[point] - bolt_s)
            slot = row + _SECTORS + sector
            values[slot] = min(values[slot], (clearance_m + unknowns[_INTRUSION] - problem.range_m) / 100)

            inside_m = cross(tangents[point], centre - loop[point]) - problem.radius_m - _CLEARANCE_BUFFER_M
            values[row + 2 * _SECTORS] = min(
                values[row + 2 * _SECTORS], (inside_m + unknowns[_INTRUSION]) / 100
            )
        values[row + 2 * _SECTORS + 1] = (laid_s[-1] - bolt_s) / 50
    return values


@kernel()
def _sample_loop(problem: _Problem, path: Path) -> tuple[Points, Points, Floats, Floats]:
    """What is laid, then points that keep their share of the net or towline as the length varies."""
    first = len(problem.laid)
    count = first + _NET_SAMPLES + _TOWLINE_SAMPLES + 1
    loop, tangents = np.empty(count, np.complex128), np.empty(count, np.complex128)
    laid_s, along_m = np.empty(count), np.empty(count)
    for point in range(first):
        loop[point], tangents[point] = problem.laid[point], problem.laid_tangent[point]
        laid_s[point], along_m[point] = problem.laid_s[point], problem.laid_m[point]
    floatline_m = problem.gear.floatline_m
    net_m = floatline_m - problem.start_m
    for sample in range(count - first):
        past_end = sample - _NET_SAMPLES
        spacing_m = (path[-1]["along_m"] - net_m) / _TOWLINE_SAMPLES if past_end > 0 else net_m / _NET_SAMPLES
        ahead_m = net_m + past_end * spacing_m
        knot = path[min(max(int(ahead_m / path[1]["along_m"]), 0), len(path) - 2)]
        pose = Pose(knot["position"], knot["heading_rad"], knot["curvature_per_m"])
        pose = move(problem.vessel, pose, knot["helm"], max(ahead_m - knot["along_m"], 1e-6))
        point = first + sample
        loop[point], tangents[point] = pose.position, direction(pose.heading_rad)
        laid_s[point] = problem.start_s + ahead_m / problem.vessel.speed_m_s
        along_m[point] = floatline_m + past_end * spacing_m
    return loop, tangents, laid_s, along_m


@kernel()
def _jacobian(problem: _Problem, scaled: Floats, free: NDArray[np.intp], gap_only: bool) -> Floats:
    step = 1e-5
    values = _constraints(problem, scaled, gap_only)
    jacobian = np.empty((len(values), len(free)))
    for column, unknown in enumerate(free):
        moved = scaled.copy()
        moved[unknown] += step
        for row, value in enumerate(_constraints(problem, moved, gap_only)):
            jacobian[row, column] = (value - values[row]) / step
    return jacobian
