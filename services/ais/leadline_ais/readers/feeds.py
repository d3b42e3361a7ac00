"""Files of JSON records or NMEA sentences, as receivers and providers log them."""

import itertools
from collections.abc import Iterator

from leadline_ais.readers.columns import Batch
from leadline_ais.readers.faults import Tally
from leadline_ais.readers.json_records import JsonReader
from leadline_ais.readers.json_text import holds_json, json_values
from leadline_ais.readers.nmea import NmeaReader, holds_nmea, logged_time
from leadline_ais.readers.options import ReadOptions
from leadline_ais.readers.rows import Rows
from leadline_ais.readers.text import whole_lines

_BATCH_RECORDS = 50_000


def read_feed(
    file_name: str, head: bytes, rest: Iterator[bytes], options: ReadOptions, tally: Tally
) -> Iterator[Batch] | None:
    """None if the text is neither."""
    chunks, rows = itertools.chain([head], rest), Rows(options, tally, file_name=file_name)
    if holds_json(head):
        return _read_json(chunks, rows)
    if holds_nmea(head):
        return _read_nmea(whole_lines(chunks, tally), rows)
    return None


def _read_json(chunks: Iterator[bytes], rows: Rows) -> Iterator[Batch]:
    reader, nmea = JsonReader(rows), NmeaReader(rows)
    for count, (label, value) in enumerate(json_values(chunks, rows.reject), 1):
        if label and (time := logged_time(label.encode())):
            value = {"time": time, "value": value}  # for records without their own, such as gpsd's
        reader.read(value, label, nmea)
        if count % _BATCH_RECORDS == 0:
            yield from rows.take()
    nmea.finish()
    yield from rows.take()


def _read_nmea(blocks: Iterator[bytes], rows: Rows) -> Iterator[Batch]:
    reader = NmeaReader(rows)
    for block in blocks:
        reader.read(block)
        yield from rows.take()
    reader.finish()
