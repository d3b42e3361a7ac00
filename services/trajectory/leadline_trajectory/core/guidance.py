"""Guides one set from live fixes: to the let-go point, round the loop, and anew when the school turns."""

import math
from dataclasses import dataclass, replace

import numpy as np

from leadline.units import KNOT_M_S
from leadline_trajectory.core import steering
from leadline_trajectory.core.advice import Advice, Phase
from leadline_trajectory.core.margin import Assessment, assess
from leadline_trajectory.core.network import QNetwork
from leadline_trajectory.core.plane import cross, direction, dot
from leadline_trajectory.core.planner import COST_OF_DELAY, FARTHEST_VESSEL_M, OUT_OF_REACH, lay_out
from leadline_trajectory.core.scene import Scene
from leadline_trajectory.core.shaping import Shape, first_guess, optimise
from leadline_trajectory.core.ship import Path
from leadline_trajectory.core.track import Track
from leadline_trajectory.core.tracking import FixState, SchoolTracker, VesselTracker
from leadline_trajectory.core.verdict import Verdict, judge

_REPLAN_PERIOD_S = 5.0
_SCHOOL_SHIFT_M = 25.0
_LEAST_GAIN_S = 2.0
_OFF_APPROACH_M, _OFF_LOOP_M = 50.0, 10.0
_COMMITTED_S = 90.0
_LET_GO_WINDOW_S = 10.0
_LEAST_REPLANNED_NET_M = 30.0
_ABANDONED_TOWLINE_M = 500.0
_SPEED_TOLERANCE = 0.05


@dataclass
class _Route:
    """The plan in force, and how far along it the vessel is."""

    shape: Shape
    path: Path
    track: Track
    """Any approach, and then the path."""
    along_m: float
    """Along `track`; negative on the approach."""
    school_at_closure: complex = 0j
    """As it was expected when this route was chosen."""
    nearest: int = 0
    offset_m: float = 0.0


class Guide:
    """Fixes are on the caller's clock, and a scene's time 0 is the school's newest fix."""

    def __init__(self, scene: Scene, network: QNetwork, *, let_go_as_advised: bool, keep_plan: bool) -> None:
        self.let_go = False
        self._vessel = VesselTracker(scene.vessel)
        self._scene, self._network = scene, network
        self._let_go_as_advised, self._keep_plan = let_go_as_advised, keep_plan
        self._epoch_s = 0.0
        self._route: _Route | None = None
        self._planned_s = -math.inf
        self._searches = 0
        self._laid: Track | None = None
        self._let_go_m = 0.0
        self._closure_m: float | None = None

    def advise(self, now_s: float, vessel: VesselTracker, school: SchoolTracker) -> Advice:
        self._vessel = vessel
        advice = Advice(vessel.state(now_s), school.state(now_s))
        advice.note_fixes(now_s - vessel.time_s, now_s - school.time_s)
        sees_school = advice.school_fix is FixState.FRESH
        if sees_school and school.velocity is not None:
            self._scene = self._scene.with_school(school.position, school.velocity)
            self._epoch_s = school.time_s
        route, searches = self._route, self._searches

        if advice.vessel_fix is FixState.FRESH and self._closure_m is None:
            if self.let_go:
                self._guide_loop(advice, sees_school)
            elif sees_school:
                self._guide_approach(advice)
        advice.replanned = self._searches > searches
        if self._route is not None and self._route is not route:
            advice.route = self._ahead(self._route).later(self._epoch_s)

        shot_m = self._shot_m - self._scene.net.floatline_m
        advice.net_left_m, advice.towline_m = max(-shot_m, 0.0), max(shot_m, 0.0)
        if self._closure_m is not None:
            advice.phase, advice.closure_m = Phase.CLOSED, self._closure_m
        elif advice.phase is not Phase.LET_GO and self.let_go:
            advice.phase = Phase.SHOOTING if shot_m < 0 else Phase.TOWING
        elif advice.phase is not Phase.LET_GO and self._route is not None:
            advice.phase = Phase.APPROACH
        return advice

    def _guide_approach(self, advice: Advice) -> None:
        speed_m_s = self._scene.vessel.speed_m_s
        if route := self._route:
            self._follow_approach(route)
            astray = abs(route.offset_m) > _OFF_APPROACH_M or route.along_m > _LET_GO_WINDOW_S * speed_m_s
            if astray or self._is_outdated(route):
                self._plan_approach(None if astray else route)
        elif self._may_replan:
            self._plan_approach(None)
        if (route := self._route) is None:
            advice.verdict = Verdict.DO_NOT_SHOOT
            advice.notices.append(OUT_OF_REACH)
            return

        advice.cross_track_m, advice.time_to_let_go_s = route.offset_m, max(-route.along_m, 0.0) / speed_m_s
        advice.heading_rad = self._joining_heading_rad(route)
        if route.along_m < -speed_m_s / 2:
            self._report_margins(advice, route)
            return
        from_here = self._route_from_here(route.shape, 0.0)
        self._report_margins(advice, from_here)
        if advice.verdict is not Verdict.DO_NOT_SHOOT:
            advice.phase = Phase.LET_GO
            if self._let_go_as_advised:
                self.let_go = True
                self._lay()
                self._adopt(from_here)
                self._order(advice, from_here)

    def _follow_approach(self, route: _Route) -> None:
        reach_m = _OFF_APPROACH_M + self._scene.vessel.speed_m_s * VesselTracker.FRESH_S
        near = route.track.at(
            np.arange(max(route.along_m - 5, route.track.along_m[0]), route.along_m + reach_m)
        )
        point = int(np.abs(near.position - self._vessel.pose.position).argmin())
        away = self._vessel.pose.position - near.position[point]
        route.along_m = float(near.along_m[point])
        route.offset_m = math.copysign(abs(away), cross(direction(near.heading_rad[point]), away))

    def _plan_approach(self, incumbent: _Route | None) -> None:
        """Reshape the set from the same let-go point, and look for another unless it is near and good."""
        self._planned_s, self._route = self._vessel.time_s, None
        if abs(self._vessel.pose.position - self._scene.school.position) > FARTHEST_VESSEL_M:
            return
        self._searches += 1
        if incumbent is not None:
            to_go_s = max(-incumbent.along_m, 0.0) / self._speed_m_s
            if incumbent.along_m < 0 and (
                shape := optimise(self._scene, incumbent.shape, self._now_s + to_go_s, pinned=True)
            ):
                incumbent = self._better(self._new_route(shape, self._approach_left(incumbent)), incumbent)
            if to_go_s < _COMMITTED_S and self._assess(incumbent).nominal.margin_s >= 0:
                self._adopt(incumbent)
                return
        layout = lay_out(self._scene, self._vessel.pose._replace(curvature_per_m=0.0), self._now_s)
        if layout.approach is not None:
            self._adopt(self._better(self._new_route(layout.shape, layout.approach), incumbent))

    def _approach_left(self, route: _Route) -> Track:
        ahead = self._ahead(route)
        return ahead.at(ahead.along_m[ahead.along_m <= 0])

    def _guide_loop(self, advice: Advice, sees_school: bool) -> None:
        just_let_go = self._laid is None
        laid = self._lay()
        can_replan = self._scene.net.floatline_m - self._shot_m > _LEAST_REPLANNED_NET_M
        if self._route is None and sees_school and can_replan:
            self._adopt(self._route_from_here(first_guess(self._scene, self._now_s), self._shot_m))
        elif self._route is not None and just_let_go:
            self._adopt(self._route_from_here(self._route.shape, 0.0))
        if self._shot_m > self._scene.net.floatline_m + _ABANDONED_TOWLINE_M:
            self._closure_m = laid.closure_m
            advice.notices.append(f"The set has failed: {_ABANDONED_TOWLINE_M:g} m of towline are out.")
        if (route := self._route) is None or self._closure_m is not None:
            return

        self._order(advice, route)
        astray = abs(route.offset_m) > _OFF_LOOP_M and self._may_replan
        if can_replan and not self._keep_plan and (astray or (sees_school and self._is_outdated(route))):
            self._planned_s = self._vessel.time_s
            if shape := self._optimised(route.shape.rest(route.along_m, self._vessel.pose)):
                route = self._better(self._new_route(shape), None if astray else route)
                self._adopt(route)
                self._order(advice, route)

        if abs(route.offset_m) > steering.LOST_M:
            advice.port_helm = self._vessel.helm = None
            advice.notices.append(
                f"The vessel is {abs(route.offset_m):.0f} m off the plan; steer by the heading."
            )
        elif sees_school:
            self._report_margins(advice, route)
        self._closure_m = self._closure(route, laid)
        if self._closure_m is not None:
            advice.port_helm = advice.heading_rad = None

    def _lay(self) -> Track:
        """Add the vessel's newest fix to what has been shot."""
        vessel = self._vessel
        if self._laid is None:
            self._let_go_m = vessel.sailed_m
        here = Track(
            *map(np.atleast_1d, (vessel.time_s, vessel.pose.position, vessel.sailed_m - self._let_go_m))
        )
        if self._laid is None:
            self._laid = here
        elif here.along_m[0] > self._shot_m + 1:
            self._laid = self._laid.extended(here)
        return self._laid

    def _closure(self, route: _Route, laid: Track) -> float | None:
        """The closest approach to the skiff, once the vessel is at the route's end or passes the skiff."""
        pose, step_m = self._vessel.pose, self._scene.vessel.speed_m_s
        course, to_skiff = direction(pose.heading_rad), complex(laid.position[0]) - pose.position
        ahead_m = dot(course, to_skiff)
        is_passing = self._shot_m > 20 * step_m and abs(to_skiff) < 3 * step_m and ahead_m < step_m / 2
        if not is_passing and route.along_m < route.shape.length_m - step_m / 2:
            return None
        return abs(to_skiff - course * min(max(ahead_m, -2 * step_m), step_m))

    def _order(self, advice: Advice, route: _Route) -> None:
        off = steering.deviation(self._scene.vessel, route.path, self._vessel.pose, route.nearest)
        route.nearest, route.along_m, route.offset_m = off.nearest, off.along_m, off.offset_m
        advice.port_helm = self._vessel.helm = steering.choose_helm(
            self._network, self._scene.vessel, route.path, off
        )
        advice.cross_track_m, advice.heading_rad = off.offset_m, self._joining_heading_rad(route)

    def _joining_heading_rad(self, route: _Route) -> float:
        vessel = self._scene.vessel
        ahead = route.track.at(np.array([route.along_m + 2 * vessel.yaw_lag_s * vessel.speed_m_s]))
        return float(np.angle(ahead.position[0] - self._vessel.pose.position))

    def _report_margins(self, advice: Advice, route: _Route) -> None:
        assessment = self._assess(route)
        advice.margin_s, advice.robust_margin_s = assessment.nominal.margin_s, assessment.robust_margin_s
        advice.verdict, reason = judge(self._scene, assessment)
        if advice.verdict is Verdict.DO_NOT_SHOOT:
            advice.notices.append(reason)
        if self._speed_m_s != self._scene.vessel.speed_m_s:
            made_kn, planned_kn = self._speed_m_s / KNOT_M_S, self._scene.vessel.speed_m_s / KNOT_M_S
            advice.notices.append(
                f"The vessel makes {made_kn:.1f} kn, and the plan is for {planned_kn:.1f} kn."
            )

    def _assess(self, route: _Route) -> Assessment:
        ahead = self._ahead(route)
        if self._laid is not None:
            return assess(self._scene, self._laid.later(-self._epoch_s).then(ahead))
        loop = ahead.onward(0.0, self._now_s - route.along_m / self._speed_m_s, self._speed_m_s)
        return assess(self._scene, loop, self._approach_left(route))

    def _ahead(self, route: _Route) -> Track:
        """The rest of the route, from now and from the net that is out."""
        ahead = route.track.onward(route.along_m, self._now_s, self._speed_m_s)
        return (
            ahead
            if self._laid is None
            else replace(ahead, along_m=ahead.along_m - route.along_m + self._shot_m)
        )

    def _route_from_here(self, shape: Shape, along_m: float) -> _Route:
        guess = shape.rest(along_m, self._vessel.pose)
        return self._new_route(self._optimised(guess) or guess)

    def _optimised(self, guess: Shape) -> Shape | None:
        laid = self._laid.later(-self._epoch_s) if self._laid and self._shot_m > 0 else None
        self._searches += 1
        return optimise(self._scene, guess, self._now_s, pinned=True, laid=laid)

    def _new_route(self, shape: Shape, approach: Track | None = None) -> _Route:
        path = shape.path(self._scene.vessel)
        track = Track.along(path, self._scene.vessel.speed_m_s, 0.0)
        track = track if approach is None else approach.then(track)
        return _Route(shape, path, track, float(track.along_m[0]))

    def _better(self, challenger: _Route, incumbent: _Route | None) -> _Route:
        def merit_s(route: _Route) -> float:
            return self._assess(route).merit_s + COST_OF_DELAY * min(route.along_m, 0.0) / self._speed_m_s

        if incumbent is None or merit_s(challenger) > merit_s(incumbent) + _LEAST_GAIN_S:
            return challenger
        return incumbent

    def _adopt(self, route: _Route) -> None:
        route.school_at_closure = self._school_at_closure(route)
        self._route, self._planned_s = route, self._vessel.time_s

    def _is_outdated(self, route: _Route) -> bool:
        return (
            self._may_replan
            and abs(self._school_at_closure(route) - route.school_at_closure) > _SCHOOL_SHIFT_M
        )

    def _school_at_closure(self, route: _Route) -> complex:
        closure_s = self._now_s + (route.shape.length_m - route.along_m) / self._scene.vessel.speed_m_s
        return self._scene.school.position + self._scene.school.velocity * closure_s

    @property
    def _may_replan(self) -> bool:
        return self._vessel.time_s - self._planned_s >= _REPLAN_PERIOD_S

    @property
    def _now_s(self) -> float:
        """The time of the vessel's fix, in the scene."""
        return self._vessel.time_s - self._epoch_s

    @property
    def _shot_m(self) -> float:
        return 0.0 if self._laid is None else float(self._laid.along_m[-1])

    @property
    def _speed_m_s(self) -> float:
        """The shooting speed, unless the vessel is clearly making another."""
        planned_m_s, made_m_s = self._scene.vessel.speed_m_s, self._vessel.speed_m_s
        return max(made_m_s, 0.5) if abs(made_m_s / planned_m_s - 1) > _SPEED_TOLERANCE else planned_m_s
