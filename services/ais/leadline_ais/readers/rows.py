"""Collects the fields that JSON, NMEA and stream records give one at a time, and turns them into columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from leadline_ais.readers.columns import Batch, Normaliser, Reject
from leadline_ais.readers.faults import Fault, Tally
from leadline_ais.readers.layout import Habits
from leadline_ais.readers.options import ReadOptions

_FIRST_ROLES = ("vessel_id", "timestamp", "message_type", "lat", "lon", "sog", "cog", "name", "ship_type")
_NUMBER_TYPES = {int, float}
_USUAL = Habits()


class Rows:
    """Each row is a value for each of `roles`, and then the index of its record."""

    def __init__(self, options: ReadOptions, tally: Tally, is_stream: bool = False) -> None:
        self.options, self.tally = options, tally
        self.roles = tuple(
            role for role in dict.fromkeys([*_FIRST_ROLES, *options.roles]) if role != "geometry"
        )
        self.by_habits: defaultdict[Habits, list[tuple[Any, ...]]] = defaultdict(list)
        self.record = 0
        """The index of the record that is being read."""
        self.rejects: list[Reject] = []
        self._is_stream = is_stream
        self._padding = (None,) * (len(self.roles) - len(_FIRST_ROLES))
        self._normalisers: dict[Habits, Normaliser] = {}

    def __len__(self) -> int:
        return sum(map(len, self.by_habits.values()))

    def add(
        self,
        vessel_id: Any,
        time: Any,
        message_type: Any,
        position: tuple[Any, Any, Any, Any] = (None, None, None, None),
        name: Any = None,
        ship_type: Any = None,
    ) -> None:
        """`position` is latitude, longitude, speed and course."""
        row = (vessel_id, time, message_type, *position, name, ship_type, *self._padding, self.record)
        self.by_habits[_USUAL].append(row)

    def reject(self, fault: Fault) -> None:
        """Count the record, which gave no row."""
        self.tally[fault] += 1
        if self._is_stream and fault.rejects:
            self.rejects.append(Reject(self.record, fault))

    def take(self, record_times_ms: pl.Series | None = None) -> Iterator[Batch]:
        """Judge and forget the rows. On a stream, a row without a time gets its record's."""
        while self.by_habits:
            habits = next(iter(self.by_habits))
            *fields, records = zip(*self.by_habits.pop(habits), strict=True)
            raw = pl.DataFrame(
                _column(role, cells)
                for role, cells in zip(self.roles, fields, strict=True)
                if role in ("vessel_id", "lat", "lon")
                or cells[0] is not None
                or cells.count(None) < len(cells)
            )
            if record_times_ms is not None:
                indices = pl.Series(records, dtype=pl.UInt32)
                raw = raw.with_columns(record=indices, record_time_us=record_times_ms.gather(indices) * 1000)
            if habits not in self._normalisers:
                self._normalisers[habits] = Normaliser(self.options, habits, judges_alone=self._is_stream)
            yield self._normalisers[habits].batch(raw, self.tally)


def _column(role: str, cells: Sequence[Any]) -> pl.Series:
    """Numbers if all are, and else text. JSON can hold anything anywhere."""
    types = set(map(type, cells)) - {type(None)}
    try:
        if types <= _NUMBER_TYPES:
            return pl.Series(role, cells, pl.Float64 if float in types else pl.Int64)
        if types == {str}:
            return pl.Series(role, cells, pl.String)
    except (OverflowError, TypeError, UnicodeError):
        pass
    return pl.Series(role, [None if cell is None else _as_text(cell) for cell in cells], pl.String)


def _as_text(cell: Any) -> str:
    if isinstance(cell, dict | list):
        return "\N{REPLACEMENT CHARACTER}"
    if isinstance(cell, float) and cell.is_integer():
        return f"{cell:.0f}"
    return str(cell).encode(errors="surrogatepass").decode(errors="replace")
