"""Turns tracks into fishing labels and events, for files and for the stream alike.

Time is cut into periods at fixed UTC instants. Each period of each vessel is reviewed once, on the fixes from
about four days before its end to an hour after. So the outcome is the same however the fixes were batched.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from leadline.units import DAY_S, HOUR_S
from leadline_ais.core import fishing
from leadline_ais.core.answers import UNKNOWN, Classification, UnknownReason
from leadline_ais.core.cleaning import clean
from leadline_ais.core.cursor import Cursor, LastFix
from leadline_ais.core.event_building import EventBuilder
from leadline_ais.core.events import Event, EventKind, EventRules
from leadline_ais.core.harbours import Harbours
from leadline_ais.core.simulated_fleet import simulate_fleet
from leadline_ais.core.timeline import NEVER_S, Timeline
from leadline_ais.core.tracks import Tracks

HISTORY_S = 4 * DAY_S
"""The length of track that a review sees."""
LOOKAHEAD_S = HOUR_S
END_OF_DATA = NEVER_S
"""As `complete_s`, it says that no more fixes will come."""

# Labels wait for a day of track to judge the gear on, and up to two days for a gear that is not unknown.
_FIRST_JUDGEMENT_S = DAY_S
_PATIENCE_S = 2 * DAY_S
_NEVER_FISHES = (UnknownReason.NOT_A_FISHING_VESSEL, UnknownReason.NET_BUOY)


class GearModel(Protocol):
    def classify(self, tracks: Tracks, evidence: bool = True) -> list[Classification]: ...


@dataclass(frozen=True)
class Settled:
    """Fixes that got their labels. Track i of `fixes` is part of input track `owners[i]`."""

    owners: NDArray[np.int64]
    fixes: Tracks
    gears: list[str]
    habits: fishing.Habits
    at_sea: NDArray[np.bool_]
    """For each fix, as is `fishing_s`."""
    fishing_s: NDArray[np.int64]
    """The time since the fix before, if this one is fishing."""


@dataclass(frozen=True)
class Review:
    events: list[Event]
    """Final. Gaps among them stand only if `feed_was_alive`."""
    cursors: list[Cursor]
    settled: list[Settled]


class _Verdict(NamedTuple):
    settled_s: int
    gear: str
    may_fish: bool = False
    is_sure: bool = False


@dataclass(frozen=True)
class Reviewer:
    rules: EventRules
    harbours: Harbours
    weights: fishing.FishingWeights

    def review(
        self, tracks: Tracks, cursors: Sequence[Cursor], complete_s: NDArray[np.int64], model: GearModel
    ) -> Review:
        """Review every period that is due. No fix before a vessel's `complete_s` is still to come.

        `tracks` are thinned, and reach `HISTORY_S` back from the `complete_s` of the call before.
        """
        review = Review([], list(cursors), [])
        timeline = Timeline(tracks)
        owners = np.arange(len(tracks))
        while len(owners):
            end_s = self._next_period_end_s(timeline, owners, [review.cursors[owner] for owner in owners])
            due = end_s + LOOKAHEAD_S <= np.minimum(complete_s[owners], NEVER_S)
            owners = owners[due]
            if len(owners):
                self._review_periods(timeline, owners, end_s[due], model, review)
        return review

    def review_whole(self, tracks: Tracks, model: GearModel) -> Review:
        """Review thinned tracks from their first fix to their last."""
        return self.review(tracks, [Cursor()] * len(tracks), np.full(len(tracks), END_OF_DATA), model)

    def warm_up(self, model: GearModel) -> None:
        """Compile the kernels and index the coast."""
        self.review_whole(simulate_fleet(1, days=1).tracks, model)

    def _next_period_end_s(
        self, timeline: Timeline, owners: NDArray[np.int64], cursors: Sequence[Cursor]
    ) -> NDArray[np.int64]:
        """The very next period for a vessel with something unfinished, or else the next that holds a fix."""
        period_s = self.rules.review_period_h * HOUR_S
        reviewed_s = np.array([cursor.reviewed_s for cursor in cursors])
        unfinished = [cursor.settled_s < cursor.reviewed_s or bool(cursor.open_events) for cursor in cursors]
        within_s = np.where(unfinished, reviewed_s, timeline.first_time_from(owners, reviewed_s))
        return (within_s // period_s + 1) * period_s

    def _review_periods(
        self,
        timeline: Timeline,
        owners: NDArray[np.int64],
        end_s: NDArray[np.int64],
        model: GearModel,
        review: Review,
    ) -> None:
        """Review one period of each of these vessels, and add the outcome to `review`."""
        rules, cursors = self.rules, [review.cursors[owner] for owner in owners]
        period_s = rules.review_period_h * HOUR_S
        windows = timeline.cut(owners, end_s + LOOKAHEAD_S - HISTORY_S, end_s + LOOKAHEAD_S)
        cleaned = clean(windows, rules.segment_gap_h * HOUR_S, rules.segment_speed_kn)
        tracks = cleaned.largest_hulls()
        speed_kn = fishing.speeds_kn(tracks)
        at_sea = ~self.harbours.hold(tracks, speed_kn)

        window, each = Timeline(tracks), np.arange(len(tracks))
        starts = window.rows_at(each, np.array([cursor.settled_s for cursor in cursors]))
        slowest_kn, fastest_kn = fishing.WIDEST_BAND_KN
        could_fish = np.flatnonzero(at_sea & (slowest_kn <= speed_kn) & (speed_kn < fastest_kn))
        needs_gear = np.searchsorted(could_fish, window.rows_at(each, end_s)) > np.searchsorted(
            could_fish, starts
        )
        is_heard = window.first_time_from(each, end_s - period_s) < end_s
        is_brief = window.first_time_from(each, np.zeros_like(end_s)) > end_s - _FIRST_JUDGEMENT_S
        judged = np.flatnonzero(needs_gear & ~(is_heard & is_brief))
        answers = model.classify(tracks.select(judged), evidence=False) if len(judged) else []
        answer_of = dict(zip(judged.tolist(), answers, strict=True))
        verdicts = [
            self._verdict(cursor, answer_of.get(track), end, needs, heard)
            for track, (cursor, end, needs, heard) in enumerate(
                zip(cursors, end_s.tolist(), needs_gear.tolist(), is_heard.tolist(), strict=True)
            )
        ]

        settled_s, gears = [verdict.settled_s for verdict in verdicts], [verdict.gear for verdict in verdicts]
        ends = window.rows_at(each, np.array(settled_s))
        worked = [verdict.gear if verdict.may_fish else None for verdict in verdicts]
        habits = fishing.learn_habits(tracks.offsets, speed_kn, at_sea, worked)
        fixes, rows = tracks.cut(each, starts, ends), _rows_between(starts, ends)
        probability = self._fishing_probability(window, speed_kn, habits, starts, ends) * at_sea[rows]

        builder = EventBuilder(fixes, at_sea[rows], gears, cursors, rules)
        builder.add_gaps(self.harbours)
        builder.add_fishing(np.flatnonzero(probability >= 0.5), EventKind.FISHING)
        is_sure = np.array([verdict.is_sure for verdict in verdicts]) & ~cleaned.id_conflict
        for name, breaches in self._breaches(fixes, probability, gears, is_sure):
            builder.add_fishing(breaches, EventKind.CLOSURE, name)
        events, open_events = builder.finish(settled_s)

        review.events.extend(events)
        fishing_s = builder.carried_s * (probability >= 0.5)
        review.settled.append(Settled(owners, fixes, gears, habits, at_sea[rows], fishing_s))
        for track, (owner, end) in enumerate(zip(owners.tolist(), end_s.tolist(), strict=True)):
            last_fix, row = cursors[track].last_fix, ends[track] - 1
            if row >= starts[track]:
                last_fix = LastFix(
                    *(column[row].item() for column in (tracks.time_s, tracks.lat, tracks.lon, at_sea))
                )
            due_s = end + period_s + LOOKAHEAD_S
            review.cursors[owner] = Cursor(
                due_s, end, settled_s[track], gears[track], last_fix, open_events[track]
            )

    def _verdict(
        self, cursor: Cursor, answer: Classification | None, end_s: int, needs_gear: bool, is_heard: bool
    ) -> _Verdict:
        """How far to settle, and with what gear. There is no use in waiting on a vessel that fell silent."""
        if answer is None:
            return _Verdict(cursor.settled_s if needs_gear else end_s, cursor.gear)
        if answer.gear != UNKNOWN:
            return _Verdict(end_s, answer.gear, True, answer.confidence >= self.rules.closure_min_confidence)
        settled_s = max(cursor.settled_s, end_s - _PATIENCE_S) if is_heard else end_s
        return _Verdict(settled_s, UNKNOWN, answer.unknown_reason not in _NEVER_FISHES)

    def _fishing_probability(
        self,
        window: Timeline,
        speed_kn: NDArray[np.float64],
        habits: fishing.Habits,
        starts: NDArray[np.int64],
        ends: NDArray[np.int64],
    ) -> NDArray[np.float64]:
        """For the rows from `starts` to `ends`, each seen with its neighbours."""
        tracks = window.tracks
        wide_starts = np.maximum(starts - 2, tracks.offsets[:-1])
        wide_ends = np.minimum(ends + 2, tracks.offsets[1:])
        wide = tracks.cut(np.arange(len(tracks)), wide_starts, wide_ends)
        probability = fishing.fishing_probability(
            wide,
            speed_kn[_rows_between(wide_starts, wide_ends)],
            habits.repeat(wide_ends - wide_starts),
            self.weights,
        )
        shift = wide.offsets[:-1] - wide_starts
        return probability[_rows_between(starts + shift, ends + shift)]

    def _breaches(
        self,
        fixes: Tracks,
        probability: NDArray[np.float64],
        gears: Sequence[str],
        is_sure: NDArray[np.bool_],
    ) -> Iterator[tuple[str, NDArray[np.int64]]]:
        """Each closure's name and the rows that break it, where neither gear nor label is in doubt."""
        owner = np.repeat(np.arange(len(fixes)), np.diff(fixes.offsets))
        rows = np.flatnonzero(is_sure[owner] & (probability >= self.rules.closure_min_confidence))
        gear = np.array(gears)[owner[rows]]
        found = self.harbours.zones.breaches(fixes.time_s[rows], fixes.lat[rows], fixes.lon[rows], gear)
        for name, breaches in found.items():
            yield name, rows[breaches]


def _rows_between(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    counts = ends - starts
    return np.arange(counts.sum()) + np.repeat(ends - np.cumsum(counts), counts)
