"""How a net sinks after entry, for a planner that has not yet chosen its track."""

import math
from concurrent.futures import Executor

import numpy as np

from leadline_gear.core.design import Gear
from leadline_gear.core.integration import StopSignal
from leadline_gear.core.shooting import circle
from leadline_gear.core.simulation import SeineSet, Simulation
from leadline_gear.core.structure import Array, Water

SINCE_ENTRY_S = np.arange(0.0, 601.0, 2.0)


def sinking_profile_m(gear: Gear, speed_m_s: float, water: Water, stop: StopSignal, pool: Executor) -> Array:
    """Each point's depth at `SINCE_ENTRY_S`: in a current, the shallowest of four let-go courses."""
    strongest = water.current_m_s[np.argmax(np.hypot(*water.current_m_s.T))]
    courses_rad = math.atan2(*strongest) + np.arange(4 if strongest.any() else 1) * np.pi / 2
    profiles_m = pool.map(lambda course_rad: _shot_on(course_rad, gear, speed_m_s, water, stop), courses_rad)
    return np.asarray(np.min(list(profiles_m), axis=0))


def _shot_on(course_rad: float, gear: Gear, speed_m_s: float, water: Water, stop: StopSignal) -> Array:
    stop.check()  # the call may have ended while this waited its turn
    track = circle(gear.floatline.length_m, speed_m_s, course_rad)
    duration_s = math.ceil(track.time_s[-1] + SINCE_ENTRY_S[-1])
    simulation = Simulation(SeineSet(gear, track, water, None, duration_s), stop)
    depth_m = simulation.finish().depth_m
    time_s = np.arange(len(depth_m))
    curves = zip(simulation.entered_s, depth_m.T, strict=True)
    profile_m = np.array([np.interp(entered_s + SINCE_ENTRY_S, time_s, curve) for entered_s, curve in curves])
    profile_m[:, 0] = 0
    return profile_m
