"""Recognises each file's format from its content, and reads it in batches of bounded size."""

import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from leadline.errors import InvalidInput
from leadline_ais.readers import tables
from leadline_ais.readers.columns import Batch, Normaliser
from leadline_ais.readers.faults import Tally
from leadline_ais.readers.json_records import JsonReader
from leadline_ais.readers.json_text import holds_json, json_values, starts_as_json
from leadline_ais.readers.layout import find_layout, require_complete
from leadline_ais.readers.nmea import NmeaReader, holds_nmea
from leadline_ais.readers.options import ReadOptions
from leadline_ais.readers.rows import Rows
from leadline_ais.readers.sources import UNPACKING_ERRORS, Source, Sources, text_chunks, whole_lines

_PARQUET_ROWS = 1_000_000
_PYTHON_ROWS = 100_000


class _Unrecognised(InvalidInput):
    """No format that we read. Folders and archives often hold such a file beside the data."""


def read_files(
    paths: Sequence[Path],
    options: ReadOptions,
    tally: Tally,
    report: Callable[[float], None] = lambda share: None,
    passed_over: Callable[[str], None] = lambda cause: None,
) -> Iterator[Batch]:
    """`report` takes the share that has been read, and `passed_over` hears of each file without positions."""
    sources = Sources(paths)
    try:
        for source in sources:
            try:
                for batch, share_of_file in _read_source(source, options, tally):
                    report(sources.share_read(share_of_file))
                    yield batch
            except _Unrecognised as error:
                if source.was_named:
                    raise
                passed_over(f"{source.name}: {error}")
    except InvalidInput as error:
        raise InvalidInput(f"{sources.name}: {error}") from None
    except (*UNPACKING_ERRORS, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InvalidInput(f"{sources.name} is damaged: {str(error).partition(chr(10))[0]}") from None


def _read_source(source: Source, options: ReadOptions, tally: Tally) -> Iterator[tuple[Batch, float | None]]:
    if source.stream.peek().startswith(b"PAR1"):
        return _read_parquet(source, options, tally)
    return ((batch, None) for batch in _read_text(source, options, tally))


def _read_parquet(source: Source, options: ReadOptions, tally: Tally) -> Iterator[tuple[Batch, float]]:
    with ExitStack() as stack:
        path = source.path
        if path is None:
            copy = stack.enter_context(tempfile.NamedTemporaryFile())
            shutil.copyfileobj(source.stream, copy)
            copy.flush()
            path = Path(copy.name)
        table = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        names = table.collect_schema().names()
        layout = find_layout(names, options)
        require_complete(layout, names, options)
        normaliser = Normaliser(options, layout.habits)
        row_count = table.select(pl.len()).collect().item()
        fields = table.select(pl.nth(names.index(name)).alias(role) for role, name in layout.names.items())
        for start in range(0, row_count, _PARQUET_ROWS):
            raw = fields.slice(start, _PARQUET_ROWS).collect()
            yield normaliser.batch(raw, tally), (start + len(raw)) / row_count


def _read_text(source: Source, options: ReadOptions, tally: Tally) -> Iterator[Batch]:
    chunks = text_chunks(source.stream, options.encoding)
    head = next((chunk for chunk in chunks if not chunk.isspace()), b"")
    header = None if starts_as_json(head) else tables.find_header(head, options)
    if header and not header.layout.missing:
        require_complete(header.layout, header.names, options)
        normaliser = Normaliser(options, header.layout.habits)
        blocks = whole_lines(itertools.chain([head[header.end :]], chunks), tally)
        return (normaliser.batch(raw, tally) for raw in tables.read_frames(blocks, header, tally))
    chunks = itertools.chain([head], chunks)
    if holds_json(head):
        return _read_json(chunks, Rows(options, tally))
    if holds_nmea(head) or not head:
        return _read_nmea(whole_lines(chunks, tally), Rows(options, tally))
    try:
        if header:
            require_complete(header.layout, header.names, options)
    except InvalidInput as error:
        raise _Unrecognised(str(error)) from None
    raise _Unrecognised(
        "found no NMEA, no JSON and no header that names a vessel id, latitude and longitude; "
        "name the columns with --column, or set --encoding if the text is not UTF-8"
    )


def _read_json(chunks: Iterator[bytes], rows: Rows) -> Iterator[Batch]:
    reader, nmea = JsonReader(rows), NmeaReader(rows)
    for label, value in json_values(chunks, rows.reject):
        reader.read(value, label, nmea)
        if len(rows) >= _PYTHON_ROWS:
            yield from rows.take()
    nmea.finish()
    yield from rows.take()


def _read_nmea(blocks: Iterator[bytes], rows: Rows) -> Iterator[Batch]:
    reader = NmeaReader(rows)
    for block in blocks:
        reader.read(block)
        yield from rows.take()
    reader.finish()
