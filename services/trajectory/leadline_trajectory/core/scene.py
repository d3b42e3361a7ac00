"""What a set is planned from. Everything is in the water's frame, and time 0 is the school's fix."""

from typing import NamedTuple, Self

import numpy as np

from leadline_trajectory.core.net import Net
from leadline_trajectory.core.plane import Floats, Points
from leadline_trajectory.core.ship import Vessel

DETECTION_RANGE_M = 40.0
LONGEST_TOWLINE_M = 300.0


class School(NamedTuple):
    position: complex
    velocity: complex
    radius_m: float
    depth_m: float
    escape_m_s: float
    course_uncertainty_rad: float
    speed_uncertainty: float
    """As a share of the speed."""

    @property
    def bolt_range_m(self) -> float:
        """How near its centre may come to the vessel or the gear."""
        return self.radius_m + DETECTION_RANGE_M

    def fan(self) -> Points:
        """The nominal velocity, and then those of the 3×3 fan of courses and speeds that differ from it."""
        steps = (0, -1, 1)
        velocities = (
            self.velocity
            * (1 + faster * self.speed_uncertainty)
            * np.exp(1j * turn * self.course_uncertainty_rad)
            for faster in steps
            for turn in steps
        )
        return np.array(list(dict.fromkeys(velocities)), np.complex128)


class Gear(NamedTuple):
    """When each part of a loop becomes safe, for a school at one depth."""

    floatline_m: float
    along_m: Floats
    sinking_s: Floats
    hauling_m_s: float


class Scene(NamedTuple):
    school: School
    vessel: Vessel
    net: Net
    gear: Gear

    @classmethod
    def of(cls, school: School, vessel: Vessel, net: Net, hauling_m_s: float) -> Self:
        gear = Gear(net.floatline_m, net.along_m[net.central], net.sinking_s(school.depth_m), hauling_m_s)
        return cls(school, vessel, net, gear)

    def with_school(self, position: complex, velocity: complex) -> Self:
        return self._replace(school=self.school._replace(position=position, velocity=velocity))
