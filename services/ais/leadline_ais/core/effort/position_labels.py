"""Labels every position, at its own reporting rate, with what a review found on the thinned track."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leadline.units import HOUR_S
from leadline_ais.core.classifier.answers import UNKNOWN
from leadline_ais.core.cleaning import clean
from leadline_ais.core.effort import fishing
from leadline_ais.core.effort.events import EventRules
from leadline_ais.core.effort.review import Review
from leadline_ais.core.effort.timeline import Timeline
from leadline_ais.core.tracks import Tracks


@dataclass(frozen=True)
class ReviewedPositions:
    """Each array has a value for each fix of `tracks`."""

    tracks: Tracks
    """Cleaned: without strays, duplicates, or the lesser vessel on a shared id."""
    rows: NDArray[np.int64]
    """Where each fix stood in the input."""
    speed_kn: NDArray[np.float64]
    gears: list[str]
    gear_index: NDArray[np.int64]
    """Into `gears`."""
    habits: fishing.Habits
    at_sea: NDArray[np.bool_]

    def fishing_probability(self, weights: fishing.FishingWeights) -> NDArray[np.float64]:
        return fishing.fishing_probability(self.tracks, self.speed_kn, self.habits, weights) * self.at_sea


def review_positions(tracks: Tracks, review: Review, rules: EventRules) -> ReviewedPositions:
    """Give each fix the findings for the last settled one up to it. `review` is of the same vessels."""
    cleaned = clean(tracks, rules.segment_gap_h * HOUR_S, rules.segment_speed_kn)
    sound = cleaned.largest_hulls()

    # Entry 0 stands for a fix that no settled one of its vessel comes before.
    owner, time_s, at_sea = [np.array([-1])], [np.array([0])], [np.array([True])]
    gears, gear_index, habits = [UNKNOWN], [np.array([0])], [np.zeros(1, dtype=fishing.HABIT)]
    for settled in review.settled:
        counts = np.diff(settled.fixes.offsets)
        owner.append(settled.owners.repeat(counts))
        time_s.append(settled.fixes.time_s)
        at_sea.append(settled.at_sea)
        gear_index.append(settled.fixes.owners + len(gears))
        gears += settled.gears
        habits.append(settled.habits.repeat(counts))
    owners = np.concatenate(owner)
    keys = Timeline.keys_of(owners, np.concatenate(time_s))
    order = np.argsort(keys)
    source = order[np.searchsorted(keys[order], Timeline(sound).keys, side="right") - 1]
    source[owners[source] != sound.owners] = 0
    return ReviewedPositions(
        sound,
        cleaned.rows[cleaned.hull == 0],
        fishing.speeds_kn(sound),
        gears,
        np.concatenate(gear_index)[source],
        np.concatenate(habits, dtype=fishing.HABIT)[source],
        np.concatenate(at_sea)[source],
    )
