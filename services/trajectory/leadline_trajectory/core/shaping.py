"""Finds the port-only path with the best robust capture margin, by sequential quadratic programming."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize

from leadline_trajectory.core.constraints import (
    BOLTS,
    CLEARANCE_BUFFER_M,
    EAST,
    HEADING,
    HELMS,
    INTRUSION,
    LENGTH,
    MARGIN,
    NORTH,
    SECTORS,
    SHORTFALL,
    SPREAD,
    UNIT_S,
    Problem,
    constraints,
    jacobian,
    promise,
    sample_loop,
)
from leadline_trajectory.core.margin import bolt_time_s, safe_times_s
from leadline_trajectory.core.plane import Floats
from leadline_trajectory.core.scene import LONGEST_TOWLINE_M, Gear, Scene
from leadline_trajectory.core.ship import (
    LEGS,
    STEPS_PER_LEG,
    Path,
    Pose,
    Vessel,
    close_loop,
    helm_range,
    trace,
)
from leadline_trajectory.core.track import Track

_TOWLINE_BUFFER_M = 6.0
_LAID_SAMPLES = 56
_MOST_ITERATIONS = 40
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
        along_m = min(max(along_m, 0.0), self.length_m - LEGS)
        helm_sums = np.concatenate([[0.0], self.helms.cumsum()])
        edges = np.linspace(LEGS * along_m / self.length_m, LEGS, LEGS + 1)
        helms = np.diff(np.interp(edges, np.arange(LEGS + 1), helm_sums)) / np.diff(edges)
        return Shape(start, helms, self.length_m - along_m)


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
    problem = _pose_problem(scene, shape, let_go_s, None, is_free=True)
    loop, _, laid_s, along_m = sample_loop(problem, shape.path(vessel))

    far_end = loop[len(loop) * 4 // 9]
    courses = np.exp(1j * (np.angle(school.velocity) + np.linspace(-0.3, 0.9, 7)))[:, None, None]
    shifts = abs(far_end) * (np.linspace(0.05, 0.6, 8)[:, None] + 1j * np.linspace(-0.2, 0.2, 5))
    turns, shifts = np.broadcast_arrays(courses * abs(far_end) / far_end, shifts * courses)
    let_goes = school.position + school.velocity * laid_s[-1] + shifts - far_end * turns
    safe_s = safe_times_s(problem.gear, along_m, laid_s)
    let_go, turn = max(
        zip(let_goes.flat, turns.flat, strict=True),
        key=lambda place: promise(problem, place[0] + loop * place[1], laid_s, safe_s),
    )
    return Shape(Pose(complex(let_go), float(np.angle(turn))), helms, length_m)


def optimise(
    scene: Scene, guess: Shape, start_s: float, *, pinned: bool = False, laid: Track | None = None
) -> Shape | None:
    """The best shape near `guess` that starts at `start_s`, or None if the loop cannot be closed.

    `pinned` keeps the guess's start, and `laid` is what has been shot before it.
    """
    problem = _pose_problem(scene, guess, start_s, laid, is_free=not pinned)
    lower, upper = _bounds(problem, guess, pinned)
    start = _feasible_start(problem, guess, lower, upper)
    costs = np.zeros(len(start))
    costs[[MARGIN, SPREAD, SHORTFALL, INTRUSION]] = np.array([-1, -300, 6, 15]) / UNIT_S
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
                "fun": lambda values, gap=gap: constraints(problem, whole(values), gap),
                "jac": lambda values, gap=gap: jacobian(problem, whole(values), free, gap),
            }
            for kind, gap in (("eq", True), ("ineq", False))
        ],
        options={"maxiter": _MOST_ITERATIONS, "ftol": 1e-3},
    )
    best = whole(result.x) * problem.units
    pose = Pose(complex(best[EAST], best[NORTH]), best[HEADING], guess.start.curvature_per_m)
    end = pose.position if laid is None else complex(laid.position[0])
    least, most = helm_range(scene.vessel, scene.gear.floatline_m)
    path = close_loop(scene.vessel, pose, best[HELMS:BOLTS], best[LENGTH], end, (0.7 * least, 1.04 * most))
    return None if path is None else Shape(pose, _helms_of(path), best[LENGTH])


def _tightest_loop_m(vessel: Vessel) -> float:
    return 1.25 * math.tau * vessel.turning_radius_m + vessel.speed_m_s * vessel.yaw_lag_s


def _longest_loop_m(vessel: Vessel, gear: Gear) -> float:
    """Where the vessel cannot get round within the towline's limit, the best track breaks it."""
    return max(gear.floatline_m + LONGEST_TOWLINE_M - _TOWLINE_BUFFER_M, _tightest_loop_m(vessel))


def _helms_of(path: Path) -> Floats:
    return np.array(path["helm"][:-1:STEPS_PER_LEG])


def _pose_problem(scene: Scene, guess: Shape, start_s: float, laid: Track | None, is_free: bool) -> Problem:
    school, fan = scene.school, scene.school.fan()
    units = np.empty(BOLTS + len(fan))
    units[:HELMS] = 100, 100, 0.2, 100, 30, 0.3, 10, 10
    units[HELMS:BOLTS] = 0.25 * scene.vessel.turning_radius_m * LEGS / guess.length_m
    units[BOLTS:] = 50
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
    return Problem(
        scene.vessel,
        scene.gear,
        school.position,
        fan,
        school.radius_m,
        school.bolt_range_m + CLEARANCE_BUFFER_M,
        school.escape_m_s,
        float(start_s),
        start_m,
        guess.start.curvature_per_m,
        # A let-go point that lies in the future has to be reached without alarming the school.
        scene.vessel.run_in_s if is_free and start_s > 0 else 0.0,
        shot.position,
        tangents,
        shot.time_s,
        shot.along_m,
        units,
    )


def _bounds(problem: Problem, guess: Shape, pinned: bool) -> tuple[Floats, Floats]:
    lower, upper = np.full(len(problem.units), -np.inf), np.full(len(problem.units), np.inf)
    if pinned:
        start = guess.start
        lower[:LENGTH] = upper[:LENGTH] = start.position.real, start.position.imag, start.heading_rad
    floatline_m = problem.gear.floatline_m
    longest_m = _longest_loop_m(problem.vessel, problem.gear)
    lower[LENGTH], upper[LENGTH] = (
        floatline_m + _TOWLINE_BUFFER_M - problem.start_m,
        longest_m - problem.start_m,
    )
    lower[SPREAD:HELMS], upper[SPREAD] = 0, 1
    lower[HELMS:BOLTS], upper[HELMS:BOLTS] = helm_range(problem.vessel, floatline_m)
    lower[BOLTS:] = 0
    return lower, upper


def _feasible_start(problem: Problem, guess: Shape, lower: Floats, upper: Floats) -> Floats:
    """The guess, with the widest spread that it holds, and the bolting times and the margin that follow."""
    start = np.zeros(len(lower))
    start[:MARGIN] = (
        guess.start.position.real,
        guess.start.position.imag,
        guess.start.heading_rad,
        guess.length_m,
    )
    start[HELMS:BOLTS] = guess.helms
    start = np.clip(start, lower, upper)
    path = trace(problem.vessel, guess.start, start[HELMS:BOLTS], start[LENGTH], 4)
    loop, _, laid_s, _ = sample_loop(problem, path)
    for spread in (1.0, 0.6, 0.3, 0.0):
        start[SPREAD] = spread
        # A little inside the buffer, since an earlier optimum grazes its edge.
        start[BOLTS:] = [
            bolt_time_s(loop, laid_s, problem.school, velocity, problem.range_m - 4, laid_s[-1])
            for velocity in problem.fan[0] + spread * (problem.fan - problem.fan[0])
        ]
        values = constraints(problem, start / problem.units, False)
        rows = values[1:].reshape(len(problem.fan), -1)
        if rows[:, 2 * SECTORS].min() >= 0:
            break
    start[MARGIN], start[SHORTFALL] = rows[:, :SECTORS].min() * UNIT_S, max(0.0, -values[0] * UNIT_S)
    return start
