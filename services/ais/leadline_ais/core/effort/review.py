"""Turns tracks into fishing labels and events, for files and for the stream alike.

Time is cut into periods at fixed UTC instants. Each period of each vessel is reviewed once, on the fixes from
about four days before its end to an hour after. So the outcome is the same however the fixes were batched.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from leadline.units import DAY_S, HOUR_S
from leadline_ais.core.classifier.answers import UNKNOWN, Classification, UnknownReason
from leadline_ais.core.cleaning import clean
from leadline_ais.core.effort import fishing
from leadline_ais.core.effort.cursor import Cursor, Judgement
from leadline_ais.core.effort.event_building import EventBuilder
from leadline_ais.core.effort.events import Event, EventRules
from leadline_ais.core.effort.harbours import Harbours
from leadline_ais.core.effort.timeline import NEVER_S, Timeline
from leadline_ais.core.simulated_fleet import simulate_fleet
from leadline_ais.core.tracks import Tracks, rows_between

HISTORY_S = 4 * DAY_S
"""The length of track that a review sees."""
LOOKAHEAD_S = HOUR_S
END_OF_DATA = NEVER_S
"""As `complete_s`, it says that no more fixes will come."""

# Labels wait for a day of track to judge the gear on, and up to two days for a gear that is not unknown.
_LEAST_TRACK_S = DAY_S
_PATIENCE_S = 2 * DAY_S
_JUDGEMENT_LASTS_S = DAY_S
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
            owners, end_s = owners[due], end_s[due]
            if len(owners):
                seen = timeline.cut(owners, end_s + LOOKAHEAD_S - HISTORY_S, end_s + LOOKAHEAD_S)
                self._review_periods(_Windows(seen, end_s, self.rules, self.harbours), owners, model, review)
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
        within_s: NDArray[np.int64] = np.where(
            unfinished, reviewed_s, timeline.first_time_from(owners, reviewed_s)
        )
        return (within_s // period_s + 1) * period_s

    def _review_periods(
        self, windows: "_Windows", owners: NDArray[np.int64], model: GearModel, review: Review
    ) -> None:
        """Review one period of each of these vessels, and add the outcome to `review`."""
        cursors = [review.cursors[owner] for owner in owners]
        starts = windows.rows_at([cursor.settled_s for cursor in cursors])
        judgements, settled_s = self._judge(windows, starts, cursors, model)
        gears = [each.gear for each in judgements]
        ends = windows.rows_at(settled_s)

        worked = [each.gear if each.may_fish else None for each in judgements]
        habits = fishing.learn_habits(windows.tracks.offsets, windows.speed_kn, windows.at_sea, worked)
        fixes, at_sea = windows.cut(starts, ends), windows.at_sea[rows_between(starts, ends)]
        probability = windows.fishing_probability(starts, ends, habits, self.weights) * at_sea
        is_fishing = probability >= fishing.LIKELY
        is_sure = np.array([each.is_sure for each in judgements]) & ~windows.id_conflict
        beyond_doubt = is_sure[fixes.owners] & (probability >= self.rules.closure_fishing_probability)

        builder = EventBuilder(fixes, at_sea, gears, cursors, self.rules)
        builder.add_gaps(self.harbours)
        builder.add_fishing(np.flatnonzero(is_fishing))
        builder.add_closures(np.flatnonzero(beyond_doubt), self.harbours.zones)
        events, open_events = builder.finish(settled_s)

        review.events.extend(events)
        review.settled.append(Settled(owners, fixes, gears, habits, at_sea, builder.carried_s * is_fishing))
        due_s = windows.end_s + self.rules.review_period_h * HOUR_S + LOOKAHEAD_S
        columns = (
            due_s.tolist(),
            windows.end_s.tolist(),
            settled_s,
            judgements,
            builder.last_fixes(),
            open_events,
        )
        for owner, *fields in zip(owners.tolist(), *columns, strict=True):
            review.cursors[owner] = Cursor(*fields)

    def _judge(
        self, windows: "_Windows", starts: NDArray[np.int64], cursors: Sequence[Cursor], model: GearModel
    ) -> tuple[list[Judgement], list[int]]:
        """Each vessel's gear, and how far to settle it. The model is asked only where it matters."""
        end_s, period_s = windows.end_s, self.rules.review_period_h * HOUR_S
        judgements = [cursor.judgement for cursor in cursors]
        needs_gear = windows.could_fish(starts, windows.rows_at(end_s))
        # There is no use in waiting for more of a vessel that has fallen silent.
        can_wait = windows.rows_at(end_s - period_s) < windows.rows_at(end_s)
        is_brief = windows.rows_at(end_s - _LEAST_TRACK_S) == windows.tracks.offsets[:-1]
        is_stale = end_s + period_s - [each.time_s for each in judgements] > _JUDGEMENT_LASTS_S
        is_asked = needs_gear & (~can_wait | (is_stale & ~is_brief))

        asked = np.flatnonzero(is_asked)
        answers = model.classify(windows.tracks.select(asked), evidence=False) if len(asked) else []
        for track, answer in zip(asked.tolist(), answers, strict=True):
            is_sure = answer.gear != UNKNOWN and answer.confidence >= self.rules.closure_gear_probability
            may_fish = answer.unknown_reason not in _NEVER_FISHES
            judgements[track] = Judgement(int(end_s[track]), answer.gear, may_fish, bool(is_sure))

        is_known = (is_asked | ~is_stale) & [each.gear != UNKNOWN for each in judgements]
        settled_s = np.array([cursor.settled_s for cursor in cursors])
        waiting_from_s = np.where(is_asked, np.maximum(settled_s, end_s - _PATIENCE_S), settled_s)
        return judgements, np.where(needs_gear & can_wait & ~is_known, waiting_from_s, end_s).tolist()


class _Windows:
    """What a review of the period that ends at `end_s` sees of each vessel, cleaned."""

    def __init__(
        self, thinned: Tracks, end_s: NDArray[np.int64], rules: EventRules, harbours: Harbours
    ) -> None:
        cleaned = clean(thinned, rules.segment_gap_h * HOUR_S, rules.segment_speed_kn)
        self.end_s, self.id_conflict, self.tracks = end_s, cleaned.id_conflict, cleaned.largest_hulls()
        self.speed_kn = fishing.speeds_kn(self.tracks)
        self.at_sea = ~harbours.hold(self.tracks, self.speed_kn)
        self._timeline, self._each = Timeline(self.tracks), np.arange(len(thinned))

    def rows_at(self, time_s: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
        return self._timeline.rows_at(self._each, np.asarray(time_s))

    def cut(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Tracks:
        return self.tracks.cut(self._each, starts, ends)

    def could_fish(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether any of a vessel's rows is at sea, at a speed at which some gear is worked."""
        slowest_kn, fastest_kn = fishing.WIDEST_BAND_KN
        rows = np.flatnonzero(self.at_sea & (slowest_kn <= self.speed_kn) & (self.speed_kn < fastest_kn))
        return np.searchsorted(rows, starts) < np.searchsorted(rows, ends)

    def fishing_probability(
        self,
        starts: NDArray[np.int64],
        ends: NDArray[np.int64],
        habits: fishing.Habits,
        weights: fishing.FishingWeights,
    ) -> NDArray[np.float64]:
        """For the rows from `starts` to `ends`, each seen with its neighbours."""
        wide_starts = np.maximum(starts - 2, self.tracks.offsets[:-1])
        wide_ends = np.minimum(ends + 2, self.tracks.offsets[1:])
        wide, speed_kn = self.cut(wide_starts, wide_ends), self.speed_kn[rows_between(wide_starts, wide_ends)]
        probability = fishing.fishing_probability(wide, speed_kn, habits[wide.owners], weights)
        shift = wide.offsets[:-1] - wide_starts
        return probability[rows_between(starts + shift, ends + shift)]
