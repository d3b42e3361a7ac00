"""A trained classifier: from tracks to answers, each with its evidence or its reason for `unknown`."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from leadline.units import DAY_S
from leadline_ais.core.classifier.answers import Classification
from leadline_ais.core.classifier.features.measures import measure
from leadline_ais.core.classifier.findings import find
from leadline_ais.core.classifier.pooling import pool
from leadline_ais.core.classifier.scorers import BestScorer, Scorer
from leadline_ais.core.thinning import SLOT_S
from leadline_ais.core.tracks import Tracks, Vessel, offsets_of


@dataclass(frozen=True)
class Model:
    """An answer depends on its own track alone, to the last bit. Safe to share between threads."""

    classes: tuple[str, ...]
    scorer: Scorer
    version: str
    details: Mapping[str, Any]
    """The manifest's record of the training."""

    @property
    def method(self) -> str:
        return self.scorer.method

    def classify(self, tracks: Tracks, evidence: bool = True) -> list[Classification]:
        """One answer for each track, pooled over its windows."""
        by_track = groupby(find(self.scorer, tracks), attrgetter("owner"))
        return [pool(list(findings), self.classes, evidence) for _, findings in by_track]

    def classify_windows(self, tracks: Tracks, evidence: bool = True) -> list[Classification]:
        """One answer for each window, by track and then by time."""
        return [pool([finding], self.classes, evidence) for finding in find(self.scorer, tracks)]

    def warm_up(self) -> None:
        """Compile every kernel."""
        time_s = np.arange(DAY_S, 2 * DAY_S, SLOT_S)
        degrees, motion = np.linspace(1, 2, len(time_s)), np.full(len(time_s), 3, dtype=np.float32)
        track = Tracks([Vessel("")], offsets_of([len(time_s)]), time_s, degrees, degrees, motion, motion)
        self.classify(track)
        if isinstance(self.scorer, BestScorer):
            self.scorer.place.logits(measure(track))
