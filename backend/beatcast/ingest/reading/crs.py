"""Which coordinate system a file is in, and whether its points are the agency's."""

import re
from importlib.resources import files

import numpy as np
import shapely
from pyproj import CRS, Transformer
from pyproj.aoi import AreaOfInterest
from pyproj.database import query_crs_info
from pyproj.enums import PJType
from pyproj.exceptions import ProjError
from shapely.geometry.base import BaseGeometry

from beatcast.analysis.arrays import Floats
from beatcast.errors import NeedsOption, Refusal
from beatcast.ingest.reading.coordinates import is_near, oriented, to_degrees

WGS84 = "EPSG:4326"
# Below this share of points in the study area, the file is about somewhere else.
LEAST_SHARE_INSIDE = 0.1
ZONE_REACH_DEGREES = 30


def named_crs(text: str) -> str:
    """A code from a user or a JSON file. PROJ's fuller syntax can name files and hosts."""
    if text.upper().endswith("CRS84"):
        return WGS84
    match = re.fullmatch(r"(?:urn:ogc:def:crs:)?(EPSG|ESRI)?[: ]*(\d{4,6})", text.strip(), re.I)
    if match:
        code = f"{match[1] or ('ESRI' if len(match[2]) == 6 else 'EPSG')}:{match[2]}".upper()
        try:
            if CRS(code).is_projected or CRS(code).is_geographic:
                return code
        except ProjError:
            pass
    raise NeedsOption(f"“{text[:60]}” is not a known coordinate system, such as EPSG:26985.", "crs")


def is_projected(crs: str | None) -> bool:
    return crs is not None and CRS(crs).is_projected


def look_like_degrees(x: Floats, y: Floats) -> bool:
    return not len(x) or bool(np.mean((np.abs(x) <= 180) & (np.abs(y) <= 180)) >= 0.5)


def ask_for_crs(x: Floats, y: Floats, area: BaseGeometry | None) -> NeedsOption:
    choices = {} if area is None else suggest_crs(x, y, area)
    hint = (
        "These put the points inside the study area."
        if choices
        else "Your GIS staff know its EPSG code; given a boundary, Beatcast suggests one."
    )
    message = f"The coordinates are not degrees, and the file does not name their system. {hint}"
    return NeedsOption(message, "crs", choices)


def find_anchor(
    x: Floats, y: Floats, crs: str, area: BaseGeometry | None, timezone: str
) -> tuple[float, float] | None:
    """Roughly where the points belong. Refuses those that belong elsewhere."""
    if area is not None:
        anchor = (area.centroid.x, area.centroid.y)
        _refuse_outside(x, y, crs, area, anchor, "the study area")
        return anchor
    if not len(x):
        return None
    readings = [np.array(to_degrees(x, y, crs)), np.array(to_degrees(y, x, crs))]
    if is_projected(crs) and (use := CRS(crs).area_of_use):
        valid = shapely.box(use.west - 1, use.south - 1, use.east + 1, use.north + 1)
        if use.west < use.east:
            _refuse_outside(x, y, crs, valid, None, "the region that the system is made for")
    points = readings[0]
    if (city := _zone_city(timezone)) and not is_projected(crs):
        near = [is_near(reading, city, ZONE_REACH_DEGREES) for reading in readings]
        points = np.where(~near[0] & near[1], readings[1], readings[0])
    points = points[:, (np.abs(points[0]) <= 180) & (np.abs(points[1]) <= 90)]
    if not points.size:
        raise NeedsOption("The coordinates are not places on Earth.", "crs")
    squares, counts = np.unique(points.round(), axis=1, return_counts=True)
    return float(squares[0, counts.argmax()]), float(squares[1, counts.argmax()])


def suggest_crs(x: Floats, y: Floats, area: BaseGeometry) -> dict[str, str]:
    """Systems that put the points in the area, one from each family that agrees to 100 m."""
    x, y = x[:: len(x) // 200 + 1], y[:: len(y) // 200 + 1]
    west, south, east, north = area.bounds
    region = AreaOfInterest(max(west, -180), max(south, -90), min(east, 180), min(north, 90))
    systems = query_crs_info("EPSG", PJType.PROJECTED_CRS, region)
    found: list[tuple[float, Floats, str, str]] = []
    for system in sorted(systems, key=lambda info: (len(info.name), info.code)):
        crs = CRS.from_epsg(system.code)
        try:
            points = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(x, y)
        except ProjError:
            continue
        inside = float(shapely.intersects_xy(area, *points).mean())
        middle = np.median(points, axis=1)
        if inside >= 0.5 and all(np.abs(middle - other).max() > 0.001 for _, other, _, _ in found):
            found.append((inside, middle, f"EPSG:{system.code}", system.name))
    found.sort(key=lambda entry: -entry[0])
    return {code: f"{name}: {inside:.0%} inside" for inside, _, code, name in found[:5]}


def _refuse_outside(
    x: Floats,
    y: Floats,
    crs: str,
    area: BaseGeometry,
    anchor: tuple[float, float] | None,
    what: str,
) -> None:
    points = oriented(x, y, crs, anchor).select("longitude", "latitude").to_numpy()
    inside = shapely.intersects_xy(area, *points.T)
    # One stray point in a quiet night's file is a record to keep, not a wrong file.
    if (anchor and len(np.unique(x + 1j * y)) < 2) or inside.mean() >= LEAST_SHARE_INSIDE:
        return
    problem = f"{(~inside).sum():,} of the first {len(x):,} points lie outside {what}"
    if is_projected(crs):
        raise NeedsOption(
            f"Read as {CRS(crs).name}, {problem}. The system may be wrong, as when feet are "
            "taken for metres, or the file may be another city's.",
            "crs",
            suggest_crs(x, y, area),
        )
    raise Refusal(f"{problem}. Is this another city's file?")


def _zone_city(timezone: str) -> tuple[float, float] | None:
    table = (files("tzdata.zoneinfo") / "zone.tab").read_text("utf-8")
    match = re.search(rf"\t([+-]\d\d)\d+([+-]\d\d\d)\d+\t{re.escape(timezone)}\s", table)
    return (float(match[2]), float(match[1])) if match else None
