"""Gathers a fleet's page while its tracks go by in batches."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from leadline import report
from leadline_ais.core.classifier.answers import UNKNOWN, Classification
from leadline_ais.core.effort.events import Event, EventKind
from leadline_ais.core.effort.review import GearModel
from leadline_ais.core.tracks import Tracks, offsets_of
from leadline_ais.effort.reviewer import build_reviewer
from leadline_ais.effort.survey import Survey, thinned_batches, with_progress
from leadline_ais.fleet_map import figures
from leadline_ais.fleet_map.sketches import Sketches, sketch
from leadline_ais.fleet_map.view import View
from leadline_ais.settings import Settings

_POINTS_ON_PAGE = 800_000
_UNKNOWN_COLOUR = "#8a949c"
_CAUTION = (
    "Gear and fishing are inferred from how a vessel moves: an event is a reason to look, not proof. "
    "The hours of seiners and gillnetters are not validated. Shoreline: GSHHG, not for navigation."
)
_TEMPLATES = Environment(loader=PackageLoader("leadline_ais.fleet_map"), autoescape=True)


class FleetMap:
    def __init__(self, survey: Survey, vessel_count: int) -> None:
        self._survey = survey
        self._points_a_track = max(_POINTS_ON_PAGE // vessel_count, 4)
        self._names: list[str] = []
        self._answers: list[Classification] = []
        self._sketches: list[Sketches] = []

    def add(self, thinned: Tracks, answers: Sequence[Classification]) -> None:
        """Tracks that the survey gets too, and an answer for each."""
        self._names += [vessel.name for vessel in thinned.vessels]
        self._answers += answers
        self._sketches.append(sketch(thinned, self._points_a_track))

    def write(self, path: Path) -> None:
        report.write_report(path, "Leadline: fishing gear and effort", [self.section("The fleet")])

    def section(self, title: str, noun: str = "vessel") -> report.Section:
        counts, lat, lon, starts_line = (
            np.concatenate([getattr(batch, column) for batch in self._sketches])
            for column in ("counts", "lat", "lon", "starts_line")
        )
        view, events, harbours = View.around(lat, lon), self._survey.events(), self._survey.reviewer.harbours
        base = [*figures.land(harbours.coast, view), *figures.zone_outlines(harbours.zones, view)]
        heat = figures.heat_maps(self._survey.map_cells(), view)
        effort_traces = [*heat, *base, *figures.event_marks(events, view)]
        x = view.x(lon)
        # A track that leaves one edge of a map of the world comes back at the other.
        starts_line |= np.abs(np.diff(x, prepend=0)) > 180
        fleet = {
            "vessels": self._table_rows(events),
            "colours": self._colours(),
            "offsets": offsets_of(counts).tolist(),
            "points": figures.packed(np.column_stack((x, lat, starts_line)))["bdata"],
        }
        blocks = [
            report.figures(self._headlines(events)),
            report.chart(figures.figure("Tracks by gear", base, view), height_px=640, name="fleet-tracks"),
            report.chart(
                figures.figure("Fishing hours", effort_traces, view),
                height_px=640,
                name="fleet-effort",
            ),
            Markup(_TEMPLATES.get_template("vessels.html").render(fleet=fleet)),
            report.paragraph(_CAUTION),
        ]
        return report.Section(title, self._summary(noun), blocks)

    def _summary(self, noun: str) -> str:
        count = len(self._answers)
        named = sum(answer.gear != UNKNOWN for answer in self._answers)
        times_s = [
            time_s
            for each in self._answers
            if each.fixes
            for time_s in (each.window_start_s, each.window_end_s)
        ]
        first, last = (datetime.fromtimestamp(pick(times_s, default=0), UTC) for pick in (min, max))
        period = f", {first:%Y-%m-%d} to {last:%Y-%m-%d}" if times_s else ""
        return f"{count:,} {noun}{'s' * (count != 1)}{period}. The gear is known for {named:,}."

    def _headlines(self, events: Sequence[Event]) -> dict[str, str]:
        gears, kinds = (
            Counter(answer.gear for answer in self._answers),
            Counter(event.kind for event in events),
        )
        return {
            **{_words(gear).capitalize(): f"{gears[gear]:,}" for gear in self._gears()},
            "Fishing hours": f"{self._survey.by_vessel_and_gear()['fishing_hours'].sum():,.0f}",
            **{f"{kind.capitalize()} events": f"{kinds[kind]:,}" for kind in EventKind},
        }

    def _gears(self) -> list[str]:
        return [*self._answers[0].probabilities, UNKNOWN]

    def _colours(self) -> list[tuple[str, str]]:
        palette = report.PALETTE
        return [
            (_words(gear), _UNKNOWN_COLOUR if gear == UNKNOWN else palette[index % len(palette)])
            for index, gear in enumerate(self._gears())
        ]

    def _table_rows(self, events: Sequence[Event]) -> list[list[Any]]:
        """In the order of the columns in vessels.js."""
        totals = self._survey.by_vessel_and_gear().group_by("vessel_id").agg(pl.col("fishing_hours").sum())
        hours = dict(totals.iter_rows())
        counts = Counter((event.vessel_id, event.kind) for event in events)
        return [
            [
                answer.vessel_id,
                name,
                _words(answer.gear),
                None if answer.gear == UNKNOWN else round(answer.confidence, 3),
                round(hours.get(answer.vessel_id, 0.0), 1),
                counts[answer.vessel_id, EventKind.GAP],
                counts[answer.vessel_id, EventKind.CLOSURE],
                "; ".join(_evidence(answer)),
            ]
            for name, answer in zip(self._names, self._answers, strict=True)
        ]


def survey_fleet(batches: Iterable[Tracks], answers: Sequence[Classification], survey: Survey) -> FleetMap:
    """The map of vessels that have been classified already, with an answer each, in order."""
    fleet_map, unused = FleetMap(survey, len(answers)), iter(answers)
    for thinned in with_progress(thinned_batches(batches), len(answers)):
        survey.add(thinned)
        fleet_map.add(thinned, list(islice(unused, len(thinned))))
    return fleet_map


def write_fleet_report(
    path: Path, batches: Iterable[Tracks], answers: Sequence[Classification], model: GearModel
) -> None:
    survey_fleet(batches, answers, Survey(build_reviewer(Settings.load()), model, keys=["gear"])).write(path)


def _evidence(answer: Classification) -> list[str]:
    reason = [_words(answer.unknown_reason).capitalize()] if answer.unknown_reason else []
    conflict = ["more than one vessel uses this id"] if answer.id_conflict else []
    return [*reason, *answer.evidence, *conflict]


def _words(name: str) -> str:
    return name.replace("_", " ")
