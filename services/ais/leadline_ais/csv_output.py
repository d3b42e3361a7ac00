"""CSV in which users' text stays text when a spreadsheet opens it."""

import io
import sys
from pathlib import Path
from typing import BinaryIO

import polars as pl

from leadline.files import write_atomically

_TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r\n])"
_PLAIN_NUMBER = r"^[+-]?[0-9]+(?:\.[0-9]+)?$"


def write_csv(frame: pl.DataFrame, out: Path | BinaryIO | None = None, header: bool = True) -> None:
    """Write to a path (whole or not at all), an open file or standard output."""
    content = to_csv(frame, header)
    if isinstance(out, Path):
        write_atomically(out, content)
    elif out is None:
        print_bytes(content)
    else:
        out.write(content)


def print_bytes(content: bytes) -> None:
    """With PYTHONUNBUFFERED set, one write may stop short without an error."""
    sys.stdout.flush()
    rest = memoryview(content)
    while rest:
        rest = rest[sys.stdout.buffer.write(rest) :]


def to_csv(frame: pl.DataFrame, header: bool = True) -> bytes:
    """Times are ISO 8601 in UTC."""
    safe = frame.with_columns(
        *(_as_text(column.cast(pl.String)) for column in frame if column.dtype in _TEXT_TYPES),
        *(_iso_8601(column) for column in frame if column.dtype == pl.Datetime),
    )
    safe.columns = _as_text(pl.Series(frame.columns, dtype=pl.String)).to_list()
    content = io.BytesIO()
    safe.write_csv(content, include_header=header)
    return content.getvalue()


def _as_text(cells: pl.Series) -> pl.Series:
    is_formula = cells.str.contains(_FORMULA)
    if not is_formula.any():
        return cells
    is_formula &= ~cells.str.contains(_PLAIN_NUMBER)
    return ("'" + cells).zip_with(is_formula.fill_null(False), cells).alias(cells.name)


def _iso_8601(times: pl.Series) -> pl.Series:
    return times.dt.replace_time_zone(None).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
