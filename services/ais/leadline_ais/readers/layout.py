"""Which column or key holds what, from the names alone."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from leadline.errors import InvalidInput
from leadline.units import KNOT_M_S, NAUTICAL_MILE_M

if TYPE_CHECKING:
    from leadline_ais.readers.options import ReadOptions

ALIASES = {
    "vessel_id": "vesselid mmsi ssvid 渔船id userid sourcemmsi mmsinumber mmsino vesselmmsi shipmmsi shipid "
    "boatid veref cfr trackid vessel boat id",
    # Receivers' own names come first: beside them, `timestamp` is often just the second of the minute.
    "timestamp": "timestampexternal tagblocktimestamp toa rxuxtime rxtime msgtime basedatetime timeutc "
    "datetimeutc timestamputc dtposutc positiontimestamp positiontime datetime timestamp "
    "timestampms timestamps utctime utcdatetime unixtime epoch time times timems tstamp ts t utc sitime 时间",
    "date": "date dateutc utcdate sidate 日期",
    "lat": "lat latitude latdeg latitudedeg latdd latitudedd ddlat silati 纬度 y",
    "lon": "lon longitude long lng londeg longitudedeg londd longitudedd ddlon silong 经度 x",
    "geometry": "geometry geom wkt position",
    "sog": "sog speedoverground speed sisp 速度 航速",
    "cog": "cog courseoverground course cogdeg coursedeg sihe 方向 航向",
    "name": "vesselname shipname name 船名",
    "ship_type": "shiptype vesseltype shiptypecode vesseltypecode shipandcargotype typeandcargo",
    "message_type": "messagetype msgtype messageid msgid messagenr aistype",
    "station": "typeofmobile mobiletype stationtype targettype",
    "type": "type",
    "gear": "gear geartype label",
    "harbour": "harbour harbor",
    "source": "source",
    "fishing": "fishing isfishing",
}
"""Each role's usual names, best first, in lower case and without punctuation."""

LABEL_ROLES = ("gear", "harbour", "source", "fishing")

_KM_H, _M_S, _MPH = 1000 / NAUTICAL_MILE_M, 1 / KNOT_M_S, 1609.344 / NAUTICAL_MILE_M
KNOTS_PER_UNIT = {
    **dict.fromkeys(["kn", "kt", "kts", "knot", "knots", "节"], 1.0),
    **dict.fromkeys(["km/h", "kmh", "kph"], _KM_H),
    **dict.fromkeys(["m/s", "ms", "mps"], _M_S),
    **dict.fromkeys(["knotsx10", "0.1kn"], 0.1),
    "mph": _MPH,
}

_NAMES = {role: names.split() for role, names in ALIASES.items()}
_NAMES["sog"] += [name + unit for name in _NAMES["sog"] for unit in KNOTS_PER_UNIT if unit.isalnum()]
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_LOCAL_TIME = re.compile(
    r"(?i:local)|(?:UTC|GMT) ?[+-]0?[1-9]|\b(?!GMT)[A-Z]{1,3}[SDE]T\b|\bLT\b|/[A-Z][a-z]{2}"
)


class Habits(NamedTuple):
    """What the names say about how to read the values."""

    knots_per_unit: float = 1.0
    wraps_course: bool = False
    """NOAA's older files hold the 12-bit course as a signed number."""
    day_first: bool | None = None
    time_zone: str | None = None
    year: int | None = None


@dataclass(frozen=True)
class Layout:
    names: dict[str, str]
    """The input's name for each role that it has."""
    habits: Habits

    @property
    def missing(self) -> list[str]:
        """The roles without which there is no position."""
        needed = ["vessel_id"] if "geometry" in self.names else ["vessel_id", "lat", "lon"]
        return [role for role in needed if role not in self.names]


def find_layout(names: Iterable[str], options: "ReadOptions") -> Layout:
    names = list(names)
    by_key = {plain(name): name for name in reversed(names)}
    found = {}
    for role, wanted in options.columns.items():
        if wanted and (name := wanted if wanted in names else by_key.get(plain(wanted))):
            found[role] = name
    for role, aliases in _NAMES.items():
        free = (by_key[alias] for alias in aliases if alias in by_key and by_key[alias] not in found.values())
        if role not in options.columns and (name := next(free, None)):
            found[role] = name

    id_key = plain(found.get("vessel_id", ""))
    is_smart_ocean = id_key == "渔船id"
    # A bare `type` is the gear in Smart Ocean's files, and an AIS code only beside an AIS identity.
    if "type" in found and id_key not in ("mmsi", "ssvid", "userid", ""):
        type_name = found.pop("type")
        if is_smart_ocean:
            found.setdefault("gear", type_name)
    if id_key == "mmsi" and {"id", "repeatindicator"} <= by_key.keys():  # libais
        found.setdefault("message_type", by_key["id"])
    if "lat" in found and "lon" in found:
        found.pop("geometry", None)
    if "timestamp" not in found and "date" in found:
        found["timestamp"] = found.pop("date")
    habits = Habits(
        knots_per_unit=KNOTS_PER_UNIT[options.speed_unit or _speed_unit(found.get("sog", ""))],
        wraps_course="basedatetime" in by_key,
        day_first=True if "typeofmobile" in by_key else None,  # the Danish Maritime Authority
        time_zone="Asia/Shanghai" if is_smart_ocean else None,
        year=2019 if is_smart_ocean else None,
    )
    return Layout({role: name for role, name in found.items() if role in options.roles}, habits)


def require_complete(layout: Layout, names: Iterable[str], options: "ReadOptions") -> None:
    """Refuse a table that lacks a column, or whose header says that the usual reading would be wrong."""
    listed = ", ".join(name[:30] for name in list(names)[:20])
    for role, wanted in options.columns.items():
        if wanted and role in options.roles and role not in layout.names and role not in ("date", "geometry"):
            raise InvalidInput(f"--column {role}={wanted} names no column; there are: {listed}")
    if layout.missing and "\N{REPLACEMENT CHARACTER}" in listed:
        raise InvalidInput(
            f"the header is not {options.encoding} text; set --encoding, such as gbk or cp1252"
        )
    if missing := layout.missing:
        raise InvalidInput(
            f"no column for {' or '.join(missing)} among: {listed}; name it with --column {missing[0]}=NAME"
        )
    time_name = layout.names.get("timestamp", "")
    if options.time_zone is None and any(map(_LOCAL_TIME.search, _BRACKETS.findall(time_name))):
        raise InvalidInput(f"the column {time_name!r} is not in UTC; name its zone with --time-zone")


def plain(name: str) -> str:
    """A name without its case, punctuation and unit: `Lat (°)` is `lat`."""
    return re.sub(r"[\W_]", "", _BRACKETS.sub("", unicodedata.normalize("NFKC", name))).lower()


def _speed_unit(name: str) -> str:
    words = unicodedata.normalize("NFKC", name).lower().replace(" ", "").rstrip(")]")
    return max((unit for unit in KNOTS_PER_UNIT if words.endswith(unit)), key=len, default="kn")
