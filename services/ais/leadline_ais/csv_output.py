"""CSV in which users' text stays text when a spreadsheet opens it."""

import sys
from pathlib import Path
from typing import BinaryIO

import polars as pl

from leadline.files import atomic_path

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
_PLAIN_NUMBER = r"^[+-]?[0-9]+(?:\.[0-9]+)?$"


def write_csv(frame: pl.DataFrame, out: Path | BinaryIO | None = None, header: bool = True) -> None:
    """Write to a path (whole or not at all), an open file or standard output."""
    safe = frame.with_columns(
        *(_as_text(column.cast(pl.String)) for column in frame if column.dtype in _TEXT_TYPES),
        *(_iso_8601(column) for column in frame if column.dtype == pl.Datetime),
    )
    names = _as_text(pl.Series(frame.columns, dtype=pl.String))
    safe = safe.rename(dict(zip(frame.columns, names, strict=True)))
    if isinstance(out, Path):
        with atomic_path(out) as draft, draft.open("wb") as file:
            safe.write_csv(file, include_header=header)
        return
    if out is None:
        sys.stdout.flush()
    try:
        safe.write_csv(out or sys.stdout.buffer, include_header=header)
    except OSError as error:
        if "Broken pipe" in str(error):  # polars does not keep the error's number
            raise BrokenPipeError from None
        raise


def _as_text(cells: pl.Series) -> pl.Series:
    is_formula = cells.str.contains(_FORMULA)
    if not is_formula.any():
        return cells
    is_formula &= ~cells.str.contains(_PLAIN_NUMBER)
    return ("'" + cells).zip_with(is_formula.fill_null(False), cells).alias(cells.name)


def _iso_8601(times: pl.Series) -> pl.Series:
    return times.dt.replace_time_zone(None).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
