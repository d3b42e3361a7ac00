"""Effort and events in a few lines for a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import polars as pl

from leadline_ais.core.events import Event, EventKind

_LISTED = 10


def effort_lines(by_vessel_and_gear: pl.DataFrame, events: Sequence[Event]) -> Iterator[str]:
    by_gear = by_vessel_and_gear.group_by("gear").agg(pl.len(), pl.col("fishing_hours").sum())
    yield f"{'Gear':<16}{'Vessels':>8}{'Fishing hours':>16}"
    for gear, vessels, hours in by_gear.sort("fishing_hours", "gear", descending=True).iter_rows():
        yield f"{_printable(gear):<16}{vessels:>8,}{hours:>16,.1f}"
    vessels, hours = by_vessel_and_gear["vessel_id"].n_unique(), by_vessel_and_gear["fishing_hours"].sum()
    yield f"{'all':<16}{vessels:>8,}{hours:>16,.1f}"

    counts = Counter(event.kind for event in events)
    yield ""
    yield "Events: " + ", ".join(f"{counts[kind]:,} {kind}" for kind in EventKind)
    for kind in (EventKind.CLOSURE, EventKind.GAP):
        longest = sorted((each for each in events if each.kind == kind), key=lambda each: -each.duration_h)
        if longest:
            yield ""
            yield f"The longest {kind} events" if len(longest) > _LISTED else f"The {kind} events"
            yield from event_lines(longest[:_LISTED])


def event_lines(events: Sequence[Event]) -> Iterator[str]:
    width = max((len(event.vessel_id) for event in events), default=0)
    for event in events:
        start = datetime.fromtimestamp(event.start_s, UTC)
        yield _printable(
            f"{start:%Y-%m-%d %H:%M} UTC  {event.kind:<7}  {event.vessel_id:<{width}}  {event.gear:<11} "
            f"{event.duration_h:5.1f} h  {event.start_lat:8.3f} {event.start_lon:8.3f}  {event.zone}"
        ).rstrip()


def _printable(text: str) -> str:
    """An id or a name must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
