"""The fields of AIS messages that say where a vessel is and what it is (ITU-R M.1371).

pyais unpacks the bits. Its message classes would decode every field, and a payload of any length.
"""

from typing import Any, NamedTuple

from pyais.bit_vector import bit_vector

from leadline_ais.readers.columns import LONG_RANGE_TYPE, NON_VESSEL_TYPES
from leadline_ais.readers.faults import Fault
from leadline_ais.readers.rows import Rows

_NAME_BITS = 120
_MAX_FILL_BITS = 5


class _Format(NamedTuple):
    """The message's length, and the bit at which each field starts."""

    bits: int
    sog: int = 0
    lon: int = 0
    name: int = 0
    ship_type: int = 0


_CLASS_A = _Format(168, sog=50, lon=61)
_FORMATS = {
    1: _CLASS_A,
    2: _CLASS_A,
    3: _CLASS_A,
    5: _Format(424, name=112, ship_type=232),
    18: _Format(168, sog=46, lon=57),
    19: _Format(312, sog=46, lon=57, name=143, ship_type=263),
    24: _Format(160, name=40),
    27: _Format(96, sog=79, lon=44),
}
_TYPE_24_PART_B = _Format(162, ship_type=40)


def unscale(message_type: Any, lat: float, lon: float, sog: float, cog: float) -> tuple[float, ...]:
    """Degrees and knots from AIS's whole numbers. Seven decimals tell all of its positions apart."""
    if message_type == LONG_RANGE_TYPE:
        return round(lat * 1e7 / 600) / 1e7, round(lon * 1e7 / 600) / 1e7, sog, cog
    return round(lat * 1e7 / 600_000) / 1e7, round(lon * 1e7 / 600_000) / 1e7, sog / 10, cog / 10


def read_payload(payload: bytes, time: Any, rows: Rows) -> None:
    message_type = payload[0] - ord("0")
    fields = _FORMATS.get(message_type)
    if fields is None:
        rows.reject(Fault.NOT_A_VESSEL if message_type in NON_VESSEL_TYPES else Fault.OTHER_MESSAGE)
        return
    bits = bit_vector(payload)
    if message_type == 24 and bits.get(38, 2):
        fields = _TYPE_24_PART_B
    # Transponders get the count of fill bits wrong, so whole characters are counted.
    if len(payload) * 6 < fields.bits - _MAX_FILL_BITS:
        rows.reject(Fault.SHORT_PAYLOAD)
        return
    get, signed, lon = bits.get, bits.get_signed, fields.lon
    position: Any = (None,) * 4
    if message_type == LONG_RANGE_TYPE:
        position = unscale(message_type, signed(62, 17), signed(lon, 18), get(fields.sog, 6), get(85, 9))
    elif lon:
        position = unscale(
            message_type, signed(lon + 28, 27), signed(lon, 28), get(fields.sog, 10), get(lon + 55, 12)
        )
    name = bits.get_str(fields.name, _NAME_BITS).partition("@")[0] if fields.name else None
    ship_type = get(fields.ship_type, 8) if fields.ship_type else None
    rows.add(get(8, 30), time, message_type, position, name, ship_type)
