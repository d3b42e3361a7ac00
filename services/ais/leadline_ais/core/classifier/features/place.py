"""Where a window lies, and what a model knows of that place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from leadline.geodesy import wrap_deg
from leadline.jit import kernel
from leadline_ais.core.classifier.features import words
from leadline_ais.core.classifier.features.cells import CellTable, keys_of
from leadline_ais.core.classifier.features.likeness import (
    NO_GROUP,
    VIEWS,
    Sketches,
    likeness_features,
    likeness_names,
)
from leadline_ais.core.classifier.features.measures import BEHAVIOUR_NAMES, Measures
from leadline_ais.core.classifier.features.steps import LAT, LON, RESTING, SPEED_KN, STATE, UNSEEN
from leadline_ais.core.classifier.stored import ANY_LENGTH, Arrays, Stored, nest

_WATERS_PRECISION = 4
_MIN_VISITORS = 2
_MIN_KNOWN_SHARE = 0.5

_POSITION_NAMES = (
    *(f"{kind}_{axis}" for kind in ("resting", "slow", "towing", "fast") for axis in ("lat", "lon")),
    *(
        f"{axis}_{kind}"
        for axis in ("lat", "lon", "lon_less_lat", "lon_plus_lat")
        for kind in ("min", "max", "mean", "deviation", "first", "last")
    ),
    "berth_lat",
    "berth_lon",
)


@dataclass(frozen=True)
class Waters:
    """The geohash-4 cells, about 30 km across, that two or more training windows visited."""

    cells: CellTable

    @classmethod
    def visited_by(cls, measures: Measures, windows: NDArray[np.int64]) -> Self:
        keys, offsets = keys_of(measures.cells, _WATERS_PRECISION), measures.steps.offsets
        visited = [np.unique(keys[offsets[window] : offsets[window + 1]]) for window in windows]
        distinct, visitors = np.unique(np.concatenate(visited), return_counts=True)
        return cls(CellTable(distinct[visitors >= _MIN_VISITORS]))

    def hold(self, measures: Measures) -> NDArray[np.bool_]:
        """Which windows spend most of their time in these waters."""
        inside = self.cells.find(keys_of(measures.cells, _WATERS_PRECISION)) >= 0
        offsets = measures.steps.offsets
        steps_inside = np.diff(np.concatenate(([0], np.cumsum(inside)))[offsets])
        return steps_inside > _MIN_KNOWN_SHARE * np.diff(offsets)

    def arrays(self) -> Arrays:
        return {"keys": self.cells.keys}

    @classmethod
    def load(cls, stored: Stored) -> Self:
        return cls(CellTable.load(stored))


@dataclass(frozen=True)
class PlaceKnowledge:
    vocabulary: words.Vocabulary
    sketches: list[Sketches]
    """For each of `VIEWS`."""
    labels: NDArray[np.int64]
    """The class of each known track."""
    class_count: int

    def features(
        self, measures: Measures, groups: tuple[NDArray[np.int64], NDArray[np.int64]] | None = None
    ) -> NDArray[np.float32]:
        """Columns `place_names`. `groups`, of the known tracks and of these windows, are for training."""
        groups = groups or (self.labels, np.full(len(measures), NO_GROUP))
        positions = np.empty((len(measures), len(_POSITION_NAMES)), dtype=np.float32)
        _positions(measures.steps.table, measures.steps.offsets, positions)
        likenesses = (
            likeness_features(visits, known, self.labels, self.class_count, *groups)
            for visits, known in zip(measures.visits, self.sketches, strict=True)
        )
        vectors = self.vocabulary.features(measures.cells, measures.steps.offsets)
        return np.concatenate([measures.behaviour, positions, vectors, *likenesses], axis=1)

    @staticmethod
    def visitors(features: NDArray[np.float32]) -> NDArray[np.float32]:
        """How many known tracks worked a typical 30 km cell of each window; infinite for one at rest.

        It is the last feature: the familiarity of the coarsest view.
        """
        return np.where(np.isnan(features[:, -1]), np.float32(np.inf), np.expm1(features[:, -1]))

    def arrays(self) -> Arrays:
        views = {view: known.arrays() for view, known in zip(VIEWS, self.sketches, strict=True)}
        return nest(cbow=self.vocabulary.arrays(), **views) | {"labels": self.labels}

    @classmethod
    def load(cls, stored: Stored, class_count: int) -> Self:
        labels = stored.take("labels", np.int64, ANY_LENGTH, below=class_count)
        sketches = [Sketches.load(stored.within(view), len(labels)) for view in VIEWS]
        return cls(words.Vocabulary.load(stored.within("cbow")), sketches, labels, class_count)


def place_names(classes: tuple[str, ...]) -> list[str]:
    return [*BEHAVIOUR_NAMES, *_POSITION_NAMES, *words.NAMES, *likeness_names(classes)]


@kernel()
def _positions(table: NDArray[np.float64], offsets: NDArray[np.int64], features: NDArray[np.float32]) -> None:
    for window in range(len(features)):
        own, row = table[offsets[window] : offsets[window + 1]], features[window]
        row[:] = np.nan
        centres, axes = np.zeros((4, 3)), np.zeros((4, 6))
        seen = rest = longest_rest = 0
        for step in range(len(own)):
            if own[step, STATE] == UNSEEN:
                continue
            lat, lon = own[step, LAT], own[0, LON] + wrap_deg(own[step, LON] - own[0, LON])
            rest = rest + 1 if own[step, STATE] == RESTING else 0
            if rest > longest_rest:
                longest_rest, row[-2], row[-1] = rest, own[step - rest // 2, LAT], own[step - rest // 2, LON]
            kind = 0 if rest else 1 + int(own[step, SPEED_KN] >= 2.3) + int(own[step, SPEED_KN] >= 5.5)
            centres[kind, 0] += lat
            centres[kind, 1] += lon
            centres[kind, 2] += 1
            # The diagonals give trees a distance from a coast that runs along neither axis.
            for axis, value in enumerate((lat, lon, lon - lat, lon + lat)):
                if not seen:
                    axes[axis, 0] = axes[axis, 1] = axes[axis, 4] = value
                axes[axis, 0], axes[axis, 1] = min(axes[axis, 0], value), max(axes[axis, 1], value)
                axes[axis, 2] += value
                axes[axis, 3] += value * value
                axes[axis, 5] = value
            seen += 1
        for kind in range(4):
            row[2 * kind], row[2 * kind + 1] = (
                centres[kind, 0] / centres[kind, 2],
                centres[kind, 1] / centres[kind, 2],
            )
            axes[kind, 2] /= seen
            axes[kind, 3] = np.sqrt(abs(axes[kind, 3] / seen - axes[kind, 2] ** 2))
            for column in range(6):
                row[8 + 6 * kind + column] = axes[kind, column]
