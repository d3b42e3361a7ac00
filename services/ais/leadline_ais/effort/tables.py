"""Writes tables as CSV or Parquet, a batch at a time."""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from leadline.files import atomic_path


def write_batches(batches: Iterable[pl.DataFrame], path: Path | None) -> None:
    """Write a table that may not fit in memory, as Parquet if the name says so. No path prints CSV."""
    if path is None:
        _write_csv(batches, sys.stdout.buffer)
        return
    with atomic_path(path) as draft:
        if path.suffix.lower() == ".parquet":
            with TemporaryDirectory() as folder:
                for number, batch in enumerate(batches):
                    batch.write_ipc(Path(folder, f"{number:09}"), compression="lz4")
                pl.scan_ipc(sorted(Path(folder).iterdir())).sink_parquet(draft)
        else:
            with draft.open("wb") as file:
                _write_csv(batches, file)


def _write_csv(batches: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    for number, batch in enumerate(batches):
        batch.write_csv(file, include_header=number == 0, datetime_format="%Y-%m-%dT%H:%M:%SZ")
