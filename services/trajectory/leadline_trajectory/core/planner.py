"""Plans a set by either method, and scores the track that the policy sails."""

from dataclasses import dataclass, replace

import numpy as np

from leadline_trajectory.core import paper, steering
from leadline_trajectory.core.approach import find_approach, hold_course
from leadline_trajectory.core.first_guess import first_guess
from leadline_trajectory.core.margin import Assessment, assess
from leadline_trajectory.core.network import QNetwork
from leadline_trajectory.core.plane import direction, dot, wrap_rad
from leadline_trajectory.core.scene import Scene
from leadline_trajectory.core.shape import Shape
from leadline_trajectory.core.shaping import optimise
from leadline_trajectory.core.ship import Pose
from leadline_trajectory.core.track import Track
from leadline_trajectory.core.verdict import Verdict, judge

PAPER_CASES = {1: 1 / 2, 2: 1 / 3}
"""The share of the floatline at which each case meets the school."""
FARTHEST_VESSEL_M = 20_000.0
OUT_OF_REACH = "The vessel cannot get ahead of the school to let go."

COST_OF_DELAY = 0.03  # seconds of margin that a second of approach must earn
_LONG_APPROACH_S = 60.0
_DRIFTING_M_S = 0.05


@dataclass(frozen=True)
class Plan:
    track: Track
    approach: Track | None
    assessment: Assessment
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class Layout:
    """A set before it is sailed."""

    shape: Shape
    approach: Track | None = None

    @property
    def let_go_s(self) -> float:
        return 0.0 if self.approach is None else float(self.approach.time_s[-1])

    def merit_s(self, scene: Scene) -> float:
        path = self.shape.path(scene.vessel)
        track = Track.along(path, scene.vessel.speed_m_s, self.let_go_s)
        return assess(scene, track, self.approach).merit_s - COST_OF_DELAY * self.let_go_s


def plan_optimal(scene: Scene, network: QNetwork, vessel: Pose | None) -> Plan:
    layout = lay_out(scene.wary(), vessel, 0.0)
    sailed, _ = steering.sail(
        network, scene.vessel, layout.shape.path(scene.vessel), steering.PERFECT_SENSORS
    )
    track = Track.each_second(sailed, scene.vessel.speed_m_s, layout.let_go_s)
    return _scored(scene, track, layout.approach, vessel)


def plan_paper(scene: Scene, network: QNetwork, vessel: Pose | None, eccentricity: float, case: int) -> Plan:
    """The paper's rule: the ellipse's far apex lies where the school will be when that net has sunk."""
    school, net, speed_m_s = scene.school, scene.net, scene.vessel.speed_m_s
    scale, share = net.floatline_m / paper.FLOATLINE_M, PAPER_CASES[case]
    sinking_s = np.interp(share * net.floatline_m, scene.gear.along_m, net.sinking_s(paper.SINKING_DEPTH_M))
    if sinking_s > net.since_entry_s[0][-1]:  # a net that never gets to the paper's depth
        sinking_s = np.interp(share * net.floatline_m, scene.gear.along_m, scene.gear.sinking_s)
    meeting_s = share * net.floatline_m / speed_m_s + float(sinking_s)
    semi_major_m = scale * paper.semi_major_m(eccentricity)
    ahead_m = paper.centre_ahead_m(semi_major_m, abs(school.velocity), meeting_s, school.bolt_range_m)
    course = direction(float(np.angle(school.velocity)))
    loop = school.position + course * (ahead_m + scale * paper.sail_ellipse(network, eccentricity))

    let_go = Pose(complex(loop[0]), float(np.angle(loop[1] - loop[0])))
    approach, reached = (vessel and find_approach(scene, vessel, 0.0, let_go)) or (None, let_go)
    let_go_s = 0.0 if approach is None else approach.time_s[-1]
    track = Track.at_speed(loop + reached.position - let_go.position, speed_m_s, let_go_s)
    plan = _scored(scene, track, approach, vessel)
    radius_m = scale * paper.STEP_M / np.diff(np.unwrap(np.angle(np.diff(loop)))).max()
    if radius_m >= scene.vessel.turning_radius_m:
        return plan
    needed_m = scene.vessel.turning_radius_m
    caveat = f"The paper's ship turns in {radius_m:.0f} m here, and this vessel needs {needed_m:g} m."
    return replace(plan, reason=f"{plan.reason} {caveat}")


def lay_out(scene: Scene, vessel: Pose | None, now_s: float) -> Layout:
    """The best set, with the way there if the vessel's pose is given and it can get there."""
    school = scene.school
    if vessel is None:
        return _refined(scene, Layout(first_guess(scene, 0.0)))

    way = school.position - vessel.position
    if abs(school.velocity) < _DRIFTING_M_S:
        # Any way round will do, so lay the set along the vessel's bearing.
        guess = first_guess(scene.with_school(school.position, 1e-9 * way), 0.0)
    else:
        guess = first_guess(scene, 0.0)
    found = find_approach(scene, vessel, now_s, guess.start)
    if found is None:
        return _refined(scene, Layout(guess))
    # The school's uncertainty grows during the approach, so the best let-go point depends on its time.
    about_s = float(found[0].time_s[-1])
    guess = replace(guess, start=found[1])
    shape = optimise(scene, guess, about_s) or guess
    moving_let_go = shape.start._replace(position=shape.start.position - school.velocity * about_s)
    approach, let_go = find_approach(scene, vessel, now_s, moving_let_go) or found
    layouts = [Layout(replace(shape, start=let_go), approach)]

    # A vessel that is well placed would have to go round again to reach that very pose.
    course = direction(vessel.heading_rad)
    closing = scene.vessel.speed_m_s * course - school.velocity
    to_go = moving_let_go.position + school.velocity * now_s - vessel.position
    run_s = max(dot(to_go, closing) / max(abs(closing) ** 2, 1e-9), 0.0)
    if abs(to_go - closing * run_s) < 150 and abs(wrap_rad(vessel.heading_rad - let_go.heading_rad)) < 0.8:
        run = hold_course(scene, vessel, now_s, min(run_s, about_s - now_s))
        layouts.append(Layout(replace(shape, start=Pose(complex(run.position[-1]), vessel.heading_rad)), run))
    return max((_refined(scene, layout) for layout in layouts), key=lambda layout: layout.merit_s(scene))


def _refined(scene: Scene, guess: Layout) -> Layout:
    shape = optimise(scene, guess.shape, guess.let_go_s, pinned=guess.approach is not None)
    if shape is None:
        return guess
    return max(replace(guess, shape=shape), guess, key=lambda layout: layout.merit_s(scene))


def _scored(scene: Scene, track: Track, approach: Track | None, vessel: Pose | None) -> Plan:
    assessment = assess(scene, track, approach)
    verdict, reason = judge(scene, assessment)
    if vessel is not None and approach is None and verdict is not Verdict.DO_NOT_SHOOT:
        verdict, reason = Verdict.DO_NOT_SHOOT, OUT_OF_REACH
    elif verdict is Verdict.MARGINAL and track.time_s[0] > _LONG_APPROACH_S:
        reason += " That doubt grows during the approach: plan again nearer to let-go."
    return Plan(track, approach, assessment, verdict, reason)
