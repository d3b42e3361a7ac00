"""What the integrators write down after each simulated second."""

from typing import NamedTuple

from leadline_gear.core.lanes import inlined
from leadline_gear.core.structure import Array
from leadline_gear.core.tables import Model


class Trace(NamedTuple):
    mass_slots: Array
    link_slots: Array
    position_m: Array  # (seconds, 3, watched masses)
    tension_n: Array  # (seconds, watched links)
    winch_n: Array  # (seconds, 2): the purse wire and the towline


@inlined
def record(model: Model, trace: Trace, sample: int) -> None:
    for axis in range(3):
        for index in range(len(trace.mass_slots)):
            trace.position_m[sample, axis, index] = model.nodes.position_m[axis, trace.mass_slots[index]]
    for index in range(len(trace.link_slots)):
        trace.tension_n[sample, index] = model.springs.tension_n[trace.link_slots[index]]
    trace.winch_n[sample, 0] = model.purse_wire.winch[0]["tension_n"]
    trace.winch_n[sample, 1] = model.towline.winch[0]["tension_n"]
