"""A trained classifier: from tracks to answers, each with its evidence or its reason for `unknown`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leadline.units import DAY_S
from leadline_ais.core.answers import UNKNOWN, Classification, UnknownReason
from leadline_ais.core.evidence import describe_behaviour, describe_place, in_words
from leadline_ais.core.features.measures import measure, measure_in_chunks
from leadline_ais.core.features.outline import OUTLINE_FIELDS, is_moored
from leadline_ais.core.objections import Objection, identity_objection, track_objection
from leadline_ais.core.scorers import BestScorer, Scorer
from leadline_ais.core.thinning import SLOT_S
from leadline_ais.core.tracks import Tracks, Vessel
from leadline_ais.core.windows import cut_windows

MIN_CONFIDENCE = 0.7
MAX_OTHER_GEAR = 0.4

_UNKNOWN_WATERS = Objection(
    UnknownReason.UNLIKE_TRAINED_GEAR,
    "outside the waters that this model, which judges by place, was trained on",
)
_OTHER_GEAR = Objection(
    UnknownReason.UNLIKE_TRAINED_GEAR, "moves like gear that is not among the model's classes"
)
# If most of a vessel's time is spent this way, its few other windows do not make it a fishing boat.
_LASTING_REASONS = (UnknownReason.NOT_A_FISHING_VESSEL, UnknownReason.NET_BUOY)


@dataclass(frozen=True, slots=True)
class _Window:
    owner: int
    vessel: Vessel
    id_conflict: bool
    start_s: int
    end_s: int
    fixes: int
    facts: dict[str, Any]
    features: NDArray[np.float32]
    probabilities: NDArray[np.float64]
    by_behaviour: NDArray[np.float64] | None
    other_gear: float
    used_place: bool
    objection: Objection | None

    @property
    def weight(self) -> float:
        return float(self.facts["hours_active"] + 0.01 * self.facts["hours_seen"] + 1e-6)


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
        by_vessel = groupby(self._judge(tracks), attrgetter("owner"))
        return [self._answer(list(windows), evidence) for _, windows in by_vessel]

    def classify_windows(self, tracks: Tracks, evidence: bool = True) -> list[Classification]:
        """One answer for each window, by track and then by time."""
        return [self._answer([window], evidence) for window in self._judge(tracks)]

    def warm_up(self) -> None:
        """Compile every kernel."""
        time_s = np.arange(DAY_S, 2 * DAY_S, SLOT_S)
        degrees, motion = np.linspace(1, 2, len(time_s)), np.full(len(time_s), 3, dtype=np.float32)
        track = Tracks(
            [Vessel("warm-up")], np.array([0, len(time_s)]), time_s, degrees, degrees, motion, motion
        )
        self.classify(track)
        if isinstance(self.scorer, BestScorer):
            self.scorer.place.logits(measure(track))

    def _judge(self, tracks: Tracks) -> Iterator[_Window]:
        windows = cut_windows(tracks)
        identities = zip(windows.owners.tolist(), windows.id_conflict.tolist(), strict=True)
        for measures in measure_in_chunks(windows.tracks):
            scores, moored = self.scorer.score(measures), is_moored(measures.outlines).tolist()
            offsets, time_s = measures.windows.offsets.tolist(), measures.windows.time_s
            outlines = zip(*(measures.outlines[field].tolist() for field in OUTLINE_FIELDS), strict=True)
            for row, outline in enumerate(outlines):
                owner, id_conflict = next(identities)
                facts, fixes = (
                    dict(zip(OUTLINE_FIELDS, outline, strict=True)),
                    offsets[row + 1] - offsets[row],
                )
                objection = track_objection(facts, fixes, moored[row])
                if scores.by_behaviour is None and not scores.used_place[row]:
                    objection = objection or _UNKNOWN_WATERS
                yield _Window(
                    owner,
                    measures.windows.vessels[row],
                    id_conflict,
                    int(time_s[offsets[row]]) if fixes else 0,
                    int(time_s[offsets[row + 1] - 1]) if fixes else 0,
                    fixes,
                    facts,
                    measures.behaviour[row],
                    scores.probabilities[row],
                    None if scores.by_behaviour is None else scores.by_behaviour[row],
                    float(scores.other_gear[row]),
                    bool(scores.used_place[row]),
                    objection,
                )

    def _answer(self, windows: list[_Window], explain: bool) -> Classification:
        telling = _telling_windows(windows)
        total = sum(window.weight for window in telling)
        pooled = sum(window.weight / total * window.probabilities for window in telling)
        probabilities = dict(zip(self.classes, np.asarray(pooled).tolist(), strict=True))
        other_gear = sum(window.weight / total * window.other_gear for window in telling)
        gear = max(probabilities, key=probabilities.__getitem__)
        index = self.classes.index(gear)
        clearest = max(telling, key=lambda window: window.weight * window.probabilities[index])
        objection = identity_objection(clearest.vessel) or clearest.objection
        if not objection and other_gear > MAX_OTHER_GEAR:
            objection = _OTHER_GEAR
        if not objection and probabilities[gear] * (1 - other_gear) < MIN_CONFIDENCE:
            doubt = f"{in_words(gear)} is likeliest at {int(100 * probabilities[gear] * (1 - other_gear))}%"
            objection = Objection(
                UnknownReason.LOW_CONFIDENCE, f"{doubt}; an answer needs {MIN_CONFIDENCE:.0%}"
            )
        return Classification(
            vessel_id=clearest.vessel.id,
            gear=UNKNOWN if objection else gear,
            probabilities=probabilities,
            unknown_reason=objection.reason if objection else None,
            used_place=any(window.used_place for window in telling),
            evidence=self._explain(objection, index, clearest, telling, len(windows)) if explain else (),
            id_conflict=clearest.id_conflict,
            window_start_s=windows[0].start_s,
            window_end_s=windows[-1].end_s,
            fixes=sum(window.fixes for window in windows),
        )

    def _explain(
        self, objection: Objection | None, index: int, clearest: _Window, telling: list[_Window], windows: int
    ) -> tuple[str, ...]:
        gear, judged = self.classes[index], not clearest.objection and not identity_objection(clearest.vessel)
        lines = [objection.evidence] if objection else []
        if windows > 1:
            agreeing = sum(int(window.probabilities.argmax()) == index for window in telling)
            count = f"{agreeing} point to {in_words(gear)}" if judged else f"{len(telling)} are like this"
            day = np.datetime64(clearest.start_s, "s").astype("datetime64[D]")
            lines.append(f"of {windows} windows, {count}; the hours given are for the one from {day}")
        if not objection or objection.reason != UnknownReason.NEVER_LEFT_HARBOUR:
            lines += describe_behaviour(clearest.facts, clearest.features.tolist())
        if judged and clearest.used_place:
            alone = None if clearest.by_behaviour is None else clearest.by_behaviour[index]
            lines.append(describe_place(gear, clearest.probabilities[index], alone))
        return tuple(lines)


def _telling_windows(windows: list[_Window]) -> list[_Window]:
    """Those without an objection, as a rule; otherwise those with the objection that covers most time."""
    if len(windows) == 1:
        return windows
    by_reason: dict[UnknownReason | None, list[_Window]] = {}
    for window in windows:
        by_reason.setdefault(window.objection.reason if window.objection else None, []).append(window)
    commonest = max(by_reason, key=lambda reason: sum(window.weight for window in by_reason[reason]))
    return by_reason[None if None in by_reason and commonest not in _LASTING_REASONS else commonest]
