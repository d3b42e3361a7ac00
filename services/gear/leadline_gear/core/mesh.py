"""Groups a net's millions of meshes into a coarse diamond mesh with the same twine, weight and drag.

Knots stand on a grid of half columns and rows, on the squares of one colour. Rows count up from the full
depth, each as high as the hanging ratio makes it, because the sinking leadline pulls the lowest netting out
first. Where the floatline or a wing cuts the grid, the last knot is tied straight to the nearest edge node.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leadline.errors import InvalidInput
from leadline.units import GRAVITY_M_S2, KGF_N
from leadline_gear.core.design import SEAWATER_KG_M3, Gear
from leadline_gear.core.lanes import WIDTH
from leadline_gear.core.netting import NetPlan
from leadline_gear.core.structure import Array, Links

MAX_NODES = 50_000

CROSS_DRAG, ALONG_DRAG = 1.2, 0.02
_KNOT_ADDED_MASS = 1.5  # Eq. 17. A rope has 1 + sin α (Eq. 18)
_LEAD_KG_M3, _STEEL_KG_M3, _FLOAT_KG_M3 = 11_340.0, 7850.0, 150.0
_FLOAT_DIAMETER_M, _FLOAT_CROSS_DRAG, _FLOAT_ALONG_DRAG = 0.2, 0.5, 0.1
_THINNEST_ROW = 0.4  # of a whole one; a shorter bar would only be stiff


@dataclass(frozen=True)
class Mesh:
    """The net as it hangs flat. Lines list their nodes from the skiff's end."""

    along_m: Array
    hung_depth_m: Array
    mass_kg: Array
    weight_n: Array
    buoyancy_n: Array
    slot: Array
    links: Links
    floatline: Array
    leadline: Array
    strands: list[Array]  # each zigzags from the leadline to a float
    floatline_links: Array
    leadline_links: Array
    wire_weight_n: float


class _Parts(NamedTuple):
    """Links, and what each adds to its two ends."""

    links: Links
    mass_kg: Array
    volume_m3: Array
    added_mass_kg: Array


def build_mesh(gear: Gear, columns: int) -> Mesh:
    plan = NetPlan(gear)
    grid = _Grid(plan, gear.floatline.length_m, columns)
    bars = _bars(plan, grid)
    edges = [_floatline(gear, grid), _leadline(gear, grid)]
    gavels = [
        _rope(grid, nodes, gear.floatline.diameter_mm, gear.floatline.stiffness_n) for nodes in grid.ends
    ]
    parts = [*edges, bars, *gavels]
    links = Links(*(np.hstack(field) for field in zip(*(vars(s.links).values() for s in parts), strict=True)))

    def lumped(amounts: list[Array]) -> Array:
        return np.bincount(links.ends.ravel(), np.tile(np.hstack(amounts), 2)) / 2

    mass_kg, volume_m3 = lumped([s.mass_kg for s in parts]), lumped([s.volume_m3 for s in parts])
    buoyancy_n = volume_m3 * SEAWATER_KG_M3 * GRAVITY_M_S2
    weight_n = mass_kg * GRAVITY_M_S2 - buoyancy_n
    _require_floats_and_sinks(gear, weight_n.sum() / KGF_N + gear.floatline.buoyancy_kgf)
    return Mesh(
        along_m=grid.along_m,
        hung_depth_m=grid.depth_m,
        mass_kg=mass_kg + lumped([s.added_mass_kg for s in parts]),
        weight_n=weight_n,
        buoyancy_n=buoyancy_n,
        slot=grid.slots(),
        links=links,
        floatline=grid.floatline,
        leadline=grid.leadline,
        strands=grid.strands,
        floatline_links=np.arange(columns),
        leadline_links=np.arange(columns) + columns,
        wire_weight_n=gear.purse_wire.weight_kgf_per_m * KGF_N * edges[1].links.rest_m.sum(),
    )


class _Grid:
    """Which knots there are, and the bars between them."""

    def __init__(self, plan: NetPlan, length_m: float, columns: int) -> None:
        self.columns, self.strip_m = columns, length_m / columns / 2
        depth_m, is_kept = self._lay_rows(plan, np.linspace(0, length_m, 2 * columns + 1))
        rows, halves = depth_m.shape

        # Each strip between two half columns holds one strand, which zigzags from the leadline to a float.
        strip, row = np.indices((2 * columns, rows))
        half = strip + (strip + np.where(row == rows - 1, 0, row)) % 2
        is_knot = is_kept[row, half]
        knots, nodes = np.unique((row * halves + half)[is_knot], return_inverse=True)
        strip = strip[is_knot]
        is_bar = np.diff(strip) == 0

        self.row, self.half = np.divmod(knots, halves)
        self.along_m, self.depth_m = self.half * self.strip_m, depth_m.ravel()[knots]
        self.strands = np.split(nodes, np.flatnonzero(~is_bar) + 1)
        self.bar_ends, self.bar_strip = np.stack([nodes[:-1], nodes[1:]])[:, is_bar], strip[1:][is_bar]
        self.floatline, self.leadline = (np.flatnonzero(self.row == edge) for edge in (rows - 1, 0))
        self.ends = [np.flatnonzero(self.half == end) for end in (0, halves - 1)]

    def _lay_rows(self, plan: NetPlan, along_m: Array) -> tuple[Array, Array]:
        """The hung depth of each row at each half column, and whether it is in the net. The edges are."""
        leadline_m, is_edge = plan.depth_m(along_m), np.ones(len(along_m), bool)
        from_m, to_m = (np.clip(along_m + side * self.strip_m, 0, along_m[-1]) for side in (-0.5, 0.5))
        rows, depth_m = [(leadline_m, is_edge)], np.full(len(along_m), leadline_m.max())
        while len(rows) * (self.columns + 1) <= MAX_NODES:
            bottom = np.clip(depth_m / leadline_m, 1e-3, 1)
            ratio = plan.twine(
                from_m, to_m, np.maximum(bottom - self.strip_m / leadline_m, 0), bottom
            ).hanging_ratio
            height_m = self.strip_m * np.sqrt(1 - ratio**2) / ratio
            depth_m, margin_m = depth_m - height_m, _THINNEST_ROW * height_m
            if (depth_m <= margin_m).all():
                depths_m, is_kept = zip(*rows, (0 * leadline_m, is_edge), strict=True)
                return np.array(depths_m), np.array(is_kept)
            rows.append((depth_m, (margin_m < depth_m) & (depth_m < leadline_m - margin_m)))
        raise InvalidInput(
            f"columns is {self.columns}, which gives this net over {MAX_NODES:,} nodes; use fewer"
        )

    def slots(self) -> Array:
        """Cut the net into one section a lane, so that a block holds the same knot of every section.

        The net's last column is the first of a section that does not exist. Its block follows that of the
        first columns, so a bar that reaches into the next section finds its far end one slot further on.
        """
        per_section = self.columns // WIDTH
        section, place = np.divmod(self.half // 2, per_section)
        order = np.where(section == WIDTH, 1, 2 * place)
        _, block = np.unique(self.row * 2 * per_section + order, return_inverse=True)
        return np.asarray(block * WIDTH + section % WIDTH)

    def distance_m(self, ends: Array) -> Array:
        return np.asarray(
            np.hypot(np.diff(self.along_m[ends], axis=0), np.diff(self.depth_m[ends], axis=0))[0]
        )


def _bars(plan: NetPlan, grid: _Grid) -> _Parts:
    """Each bar stands for all the twine in its strip between its two rows."""
    ends, strip = grid.bar_ends, grid.bar_strip
    from_m = strip * grid.strip_m
    rest_m = grid.distance_m(ends)
    bottom, top = _strip_shares(grid)
    twine = plan.twine(from_m, from_m + grid.strip_m, top, bottom)
    patch_m2 = grid.strip_m * (bottom - top) * plan.depth_m(from_m + grid.strip_m / 2)
    drag_kg_m = SEAWATER_KG_M3 / 2 * twine.area_m2 * patch_m2
    volume_m3 = twine.volume_m3 * patch_m2
    # A tie to an edge can be steeper than the twine it stands for, and would slip down too easily.
    slant = np.abs(np.diff(grid.along_m[ends], axis=0)[0]) / rest_m
    missing_drag = (
        CROSS_DRAG * np.maximum(twine.hanging_ratio**3 - slant**3, 0) / np.maximum(1 - slant**2, 0.1) ** 1.5
    )
    links = Links(
        ends=np.where(grid.half[ends[0]] <= grid.half[ends[1]], ends, ends[::-1]),
        rest_m=rest_m,
        stiffness_n_m=twine.rigidity_n_m * patch_m2 / rest_m**2,
        cross_drag_kg_m=CROSS_DRAG * drag_kg_m,
        along_drag_kg_m=(ALONG_DRAG + missing_drag) * drag_kg_m,
        cross_mass_kg=np.zeros(len(strip)),
        turn=2 + 2 * grid.row[ends[0]] + strip % 2,
    )
    return _Parts(links, twine.mass_kg * patch_m2, volume_m3, _KNOT_ADDED_MASS * SEAWATER_KG_M3 * volume_m3)


def _strip_shares(grid: _Grid) -> tuple[Array, Array]:
    """Where each bar's patch of netting ends and starts, as shares of the depth that tile its strip."""
    ends, strip = grid.bar_ends, grid.bar_strip
    rise_m = np.maximum(grid.depth_m[ends[0]] - grid.depth_m[ends[1]], 0.1 * grid.strip_m)
    rises_m = np.zeros((grid.row.max(), 2 * grid.columns))
    rises_m[grid.row[ends[0]], strip] = rise_m
    strip_m = rises_m.sum(axis=0)[strip]
    top = 1 - rises_m.cumsum(axis=0)[grid.row[ends[0]], strip] / strip_m
    return top + rise_m / strip_m, top


def _rope(grid: _Grid, nodes: Array, diameter_mm: float, stiffness_n: float, ratio: float = 1.0) -> _Parts:
    """A bare rope, as heavy as water."""
    ends = np.stack([nodes[:-1], nodes[1:]])
    rest_m = grid.distance_m(ends) * ratio
    diameter_m = diameter_mm / 1000
    drag_kg_m = SEAWATER_KG_M3 / 2 * diameter_m * rest_m
    volume_m3 = np.pi / 4 * diameter_m**2 * rest_m
    water_kg = SEAWATER_KG_M3 * volume_m3
    turn = grid.half[nodes[:-1]] // 2 % (grid.columns // WIDTH) % 2
    links = Links(
        ends, rest_m, stiffness_n / rest_m, CROSS_DRAG * drag_kg_m, ALONG_DRAG * drag_kg_m, water_kg, turn
    )
    return _Parts(links, water_kg, volume_m3, water_kg)


def _floatline(gear: Gear, grid: _Grid) -> _Parts:
    rope = _rope(grid, grid.floatline, gear.floatline.diameter_mm, gear.floatline.stiffness_n)
    floats_m3 = gear.floatline.buoyancy_kgf / (SEAWATER_KG_M3 - _FLOAT_KG_M3) / grid.columns
    drag_kg_m = SEAWATER_KG_M3 / 2 * 1.5 * floats_m3 / _FLOAT_DIAMETER_M
    rope.links.cross_drag_kg_m[:] += _FLOAT_CROSS_DRAG * drag_kg_m
    rope.links.along_drag_kg_m[:] += _FLOAT_ALONG_DRAG * drag_kg_m
    return _carrying(rope, floats_m3, _FLOAT_KG_M3)


def _leadline(gear: Gear, grid: _Grid) -> _Parts:
    """With the purse wire that hangs from it."""
    line, wire = gear.leadline, gear.purse_wire
    rope = _rope(grid, grid.leadline, line.diameter_mm, line.stiffness_n, line.length_ratio)
    rest_m = rope.links.rest_m
    rope.links.cross_drag_kg_m[:] *= 1 + wire.diameter_mm / line.diameter_mm
    rope.links.along_drag_kg_m[:] *= 1 + wire.diameter_mm / line.diameter_mm
    lead_m3 = line.weight_kgf * rest_m / rest_m.sum() / (_LEAD_KG_M3 - SEAWATER_KG_M3)
    steel_m3 = wire.weight_kgf_per_m * rest_m / (_STEEL_KG_M3 - SEAWATER_KG_M3)
    return _carrying(_carrying(rope, lead_m3, _LEAD_KG_M3), steel_m3, _STEEL_KG_M3)


def _carrying(rope: _Parts, volume_m3: Array | float, density_kg_m3: float) -> _Parts:
    return rope._replace(
        mass_kg=rope.mass_kg + volume_m3 * density_kg_m3,
        volume_m3=rope.volume_m3 + volume_m3,
        added_mass_kg=rope.added_mass_kg + _KNOT_ADDED_MASS * SEAWATER_KG_M3 * volume_m3,
    )


def _require_floats_and_sinks(gear: Gear, sinking_kgf: float) -> None:
    """`sinking_kgf` is the weight in water of everything but the floats."""
    buoyancy_kgf, lead_kgf = gear.floatline.buoyancy_kgf, gear.leadline.weight_kgf
    if buoyancy_kgf <= sinking_kgf:
        raise InvalidInput(
            f"floatline.buoyancy_kgf is {buoyancy_kgf:g}, so the net cannot float; it must be over "
            f"{sinking_kgf:.0f}, the weight in water of the lead, wire and netting"
        )
    if sinking_kgf <= 0:
        raise InvalidInput(
            f"leadline.weight_kgf is {lead_kgf:g}, so the net cannot sink; it must be over "
            f"{lead_kgf - sinking_kgf:.0f} to pull the buoyant netting down"
        )
