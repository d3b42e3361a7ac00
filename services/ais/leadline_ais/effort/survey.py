"""Adds up a fleet's effort and events, a batch of whole tracks at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from leadline.terminal import progress
from leadline.units import HOUR_S
from leadline_ais.core.effort.events import Event, EventKind, feed_was_alive
from leadline_ais.core.effort.review import GearModel, Review, Reviewer
from leadline_ais.core.thinning import thin
from leadline_ais.core.tracks import Tracks, concatenate
from leadline_ais.effort.frames import COLUMNS_BY_KEY, FISHING_HOURS, fishing_fixes, sum_effort

FINEST_MAP_CELL_DEG = 0.01

# Every period is a round of calls, which costs the same for few vessels as for many.
_FIXES_A_BATCH = 400_000


class Survey:
    def __init__(
        self,
        reviewer: Reviewer,
        model: GearModel,
        keys: Sequence[str] = tuple(COLUMNS_BY_KEY),
        cell_deg: float = 0.1,
    ) -> None:
        self.reviewer, self.model = reviewer, model
        self._keys, self._cell_deg = keys, cell_deg
        self._hours: list[pl.DataFrame] = []
        self._by_vessel: list[pl.DataFrame] = []
        self._by_map_cell: list[pl.DataFrame] = []
        self._events: list[Event] = []
        self._heard_hours = np.empty(0, dtype=np.int64)

    def add(self, thinned: Tracks) -> Review:
        review = self.reviewer.review_whole(thinned, self.model)
        fixes = fishing_fixes(review)
        self._hours.append(sum_effort(fixes, self._keys, self._cell_deg))
        self._by_vessel.append(sum_effort(fixes, ("vessel", "gear"), self._cell_deg))
        self._by_map_cell.append(sum_effort(fixes, ("cell",), FINEST_MAP_CELL_DEG))
        self._events += review.events
        self._heard_hours = np.union1d(self._heard_hours, thinned.time_s // HOUR_S)
        return review

    def hours(self) -> pl.DataFrame:
        """`fishing_hours` by the survey's keys."""
        parts = pl.concat(self._hours)
        keys = parts.columns[:-1]
        return parts.group_by(keys).sum().sort(keys).select(*keys, FISHING_HOURS)

    def by_vessel_and_gear(self) -> pl.DataFrame:
        return pl.concat(self._by_vessel).select("vessel_id", "gear", FISHING_HOURS)

    def map_cells(self) -> pl.DataFrame:
        """`fishing_s` in the finest cells. A cell may stand more than once."""
        return pl.concat(self._by_map_cell)

    def events(self) -> list[Event]:
        """By start time."""
        standing = (event for event in self._events if self._stands(event))
        return sorted(standing, key=lambda event: event.order)

    def silences_in_a_dead_feed(self) -> int:
        return sum(not self._stands(event) for event in self._events)

    def _stands(self, event: Event) -> bool:
        return event.kind != EventKind.GAP or feed_was_alive(event, self._heard_hours, self.reviewer.rules)


def with_progress(batches: Iterable[Tracks], vessel_count: int) -> Iterator[Tracks]:
    done = 0
    with progress("Finding effort") as report:
        for tracks in batches:
            yield tracks
            done += len(tracks)
            report(done / vessel_count, f"{done:,} of {vessel_count:,} vessels")


def thinned_batches(batches: Iterable[Tracks]) -> Iterator[Tracks]:
    """The same tracks, thinned and regrouped to the size that is reviewed fastest."""
    held: list[Tracks] = []
    for batch in batches:
        thinned = thin(batch)
        part = thinned.offsets[:-1] // _FIXES_A_BATCH
        for tracks in np.split(np.arange(len(thinned)), np.flatnonzero(np.diff(part)) + 1):
            held.append(thinned.select(tracks))
            if sum(len(each.time_s) for each in held) >= _FIXES_A_BATCH // 2:
                yield concatenate(held)
                held = []
    if held:
        yield concatenate(held)
