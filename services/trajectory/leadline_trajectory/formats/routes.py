"""A plan as a route for a plotter, an ECDIS or a map. Each runs from the approach, if any, to closure."""

import json
import math
from collections.abc import Callable
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np

from leadline.units import NAUTICAL_MILE_M
from leadline.v1 import trajectory_pb2 as pb
from leadline_trajectory.chart import Chart
from leadline_trajectory.formats.text import headline, verdict_words

_TOLERANCE_M = 1.0
_MOST_WAYPOINTS, _MOST_NMEA_WAYPOINTS = 100, 30
_NAMES_IN_AN_RTE = 8  # of six characters, in a sentence of at most 82
_DECIMALS = 7


def waypoints(plan: pb.PlanSetResponse, most: int) -> dict[str, pb.SetPoint]:
    """The fewest points, by name, whose legs keep within a metre of the track, or the best `most`."""
    points = _route(plan)
    chart = Chart(points[0].lat, points[0].lon)
    places = np.array([chart.to_water(point.lat, point.lon, 0.0) for point in points])
    net_end = min(range(len(points)), key=lambda index: abs(points[index].along_m - plan.floatline_m))
    names = {0: "START", net_end: "NETEND", len(points) - len(plan.track): "LETGO", len(points) - 1: "CLOSE"}
    kept = set(names)
    while len(kept) < most:
        # Douglas and Peucker's method, taking the worst point first.
        errors_m = np.zeros(len(points))
        for start, end in pairwise(sorted(kept)):
            leg, away = places[end] - places[start], places[start:end] - places[start]
            share = np.clip((away * leg.conjugate()).real / max(abs(leg) ** 2, 1e-9), 0, 1)
            errors_m[start:end] = np.abs(away - share * leg)
        if errors_m.max() <= _TOLERANCE_M:
            break
        kept.add(int(errors_m.argmax()))
    return {
        names.get(index, f"SET{number:02}"): points[index] for number, index in enumerate(sorted(kept), 1)
    }


def to_geojson(plan: pb.PlanSetResponse) -> str:
    """Every point of the track. RFC 7946 has a line cut where it crosses the antimeridian."""
    points = _route(plan)
    lines = [[(points[0].lon, points[0].lat)]]
    for before, after in pairwise(points):
        if abs(after.lon - before.lon) > 180:
            edge = math.copysign(180, before.lon)
            share = (edge - before.lon) / ((after.lon + 2 * edge - before.lon) or 1)
            lat = before.lat + share * (after.lat - before.lat)
            lines[-1].append((edge, lat))
            lines.append([(-edge, lat)])
        lines[-1].append((after.lon, after.lat))
    rounded = [np.round(line, _DECIMALS).tolist() for line in lines]
    kind, coordinates = ("LineString", rounded[0]) if len(lines) == 1 else ("MultiLineString", rounded)
    figures = ("margin_s", "robust_margin_s", "towline_m", "area_m2", "time_to_let_go_s")
    properties = {
        "name": _title(plan),
        "description": headline(plan),
        "verdict": pb.SetVerdict.Name(plan.verdict),
    }
    properties |= {figure: round(getattr(plan, figure), 1) for figure in figures}
    feature = {
        "type": "Feature",
        "geometry": {"type": kind, "coordinates": coordinates},
        "properties": properties,
    }
    return json.dumps(feature) + "\n"


def to_gpx(plan: pb.PlanSetResponse) -> str:
    from gpxpy.gpx import GPX, GPXRoute, GPXRoutePoint

    route = GPXRoute(_title(plan), headline(plan))
    route.points = [
        GPXRoutePoint(round(point.lat, _DECIMALS), _longitude(point), name=name)
        for name, point in waypoints(plan, _MOST_WAYPOINTS).items()
    ]
    gpx = GPX()
    gpx.creator, gpx.routes = "Leadline", [route]
    return gpx.to_xml("1.1") + "\n"


def to_rtz(plan: pb.PlanSetResponse) -> str:
    """RTZ 1.2 (IEC 61174), whose distances are nautical miles."""
    route = ElementTree.Element("route", xmlns="http://www.cirm.org/RTZ/1/2", version="1.2")
    ElementTree.SubElement(route, "routeInfo", routeName=_title(plan), routeAuthor="Leadline")
    listed = ElementTree.SubElement(route, "waypoints")
    ElementTree.SubElement(
        listed, "defaultWaypoint", radius=f"{plan.inputs.vessel.turning_radius_m / NAUTICAL_MILE_M:.3f}"
    )
    for number, (name, point) in enumerate(waypoints(plan, _MOST_WAYPOINTS).items(), 1):
        waypoint = ElementTree.SubElement(listed, "waypoint", id=str(number), revision="0", name=name)
        lat, lon = f"{point.lat:.{_DECIMALS}f}", f"{_longitude(point):.{_DECIMALS}f}"
        ElementTree.SubElement(waypoint, "position", lat=lat, lon=lon)
        if number > 1:  # a leg is the way to its waypoint
            ElementTree.SubElement(waypoint, "leg", geometryType="Loxodrome")
    ElementTree.indent(route)
    document: bytes = ElementTree.tostring(route, encoding="utf-8", xml_declaration=True)
    return document.decode() + "\n"


def to_nmea(plan: pb.PlanSetResponse) -> str:
    """WPL and RTE only: nothing that an autopilot would steer by."""
    from pynmeagps import GET, NMEAMessage

    named = waypoints(plan, _MOST_NMEA_WAYPOINTS)
    # Rounded first, or 59.999999 minutes would be written as 60.
    sentences = [
        NMEAMessage("GP", "WPL", GET, lat=round(point.lat, 6), lon=round(point.lon, 6), wpt=name)
        for name, point in named.items()
    ]
    groups = [
        list(named)[first : first + _NAMES_IN_AN_RTE] for first in range(0, len(named), _NAMES_IN_AN_RTE)
    ]
    sentences += [
        NMEAMessage("GP", "RTE", GET, payload=[str(len(groups)), str(number), "c", "SET", *group])
        for number, group in enumerate(groups, 1)
    ]
    return b"".join(sentence.serialize() for sentence in sentences).decode()


WRITERS: dict[str, Callable[[pb.PlanSetResponse], str]] = {
    "geojson": to_geojson,
    "gpx": to_gpx,
    "rtz": to_rtz,
    "nmea": to_nmea,
}


def _route(plan: pb.PlanSetResponse) -> list[pb.SetPoint]:
    return [*plan.approach[:-1], *plan.track]


def _title(plan: pb.PlanSetResponse) -> str:
    return f"Leadline set - {verdict_words(plan.verdict).lower()}"


def _longitude(point: pb.SetPoint) -> float:
    """The schemas of GPX and RTZ leave out +180."""
    lon = round(point.lon, _DECIMALS)
    return -180.0 if lon == 180 else lon
