"""The simulated city's streets, river, districts and places, in metres from its centre."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
from scipy.cluster.vq import kmeans2
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from beatcast.analysis.arrays import Floats
from beatcast.analysis.projection import Projection
from beatcast.domain import LayerKind

TIMEZONE = "America/Chicago"
# Open farmland in Kansas, so that nobody takes it for a real town.
PROJECTION = Projection(32614)
CENTRE = np.array([530_000, 4_405_000])
BLOCK_METRES = 140
SITE_SPACING_METRES = 70
BEATS_PER_DISTRICT = 6

TREES = "Alder Ash Aspen Beech Birch Cedar Cherry Chestnut Elm Fir Hazel Hickory Holly Juniper"
TREES += " Larch Laurel Linden Maple Oak Olive Pine Poplar Rowan Spruce Sumac Walnut Willow Yew"
DISTRICTS = {
    "Central": (0, 300),
    "Eastside": (2800, 600),
    "Northgate": (300, 2500),
    "Southbank": (-900, -2100),
    "Waterside": (2000, -1900),
    "West End": (-2700, 600),
}
NEIGHBOURHOODS = {
    "Old Town": (0, 500),
    "Foundry": (1500, 100),
    "College Hill": (-1700, 1500),
    "Market Square": (-1100, 100),
    "Fairview": (1100, 2200),
    "Mill Quarter": (-600, -1700),
    "The Docks": (1700, -1700),
    "Orchard Park": (-3000, -300),
    "Highfield": (3000, 1100),
    "Meadowbrook": (-2200, -2000),
    "Signal Heights": (-400, 2600),
}


class Named(NamedTuple):
    geometry: BaseGeometry
    name: str | None = None
    population: float | None = None


@dataclass(frozen=True)
class City:
    """`sites` are the addresses at which incidents can happen."""

    boundary: BaseGeometry
    layers: dict[str, tuple[LayerKind, list[Named]]]
    sites: Floats
    addresses: list[str]
    bars: Floats
    stations: Floats


def in_degrees(shape: BaseGeometry) -> BaseGeometry:
    return PROJECTION.shape_in_degrees(affinity.translate(shape, *CENTRE))


def density(points: Floats) -> Floats:
    """How built-up each point is, from 1 downtown toward 0.15 at the edge."""
    from_downtown: Floats = np.hypot(*(points - (0, 300)).T)
    return 0.15 + 0.85 * np.exp(-from_downtown / 1700)


def build_city(seed: int) -> City:
    rng = np.random.default_rng([seed, 0])
    boundary = _blob(rng, (0, 0), 3700, 0.06)
    boundary = affinity.scale(boundary, 1.15, 0.9)
    along = np.linspace(-5500, 5500, 220)
    course = shapely.LineString(
        np.column_stack(
            [along, -750 + 420 * np.sin(along / 1050 + rng.uniform(2, 3)) - 0.08 * along]
        )
    )
    river = shapely.buffer(course, 85)
    corners = ((-2400, 1500), (2000, 1600), (-1500, -2300), (500, 1250), (3100, -200), (-2900, 200))
    parks = [_blob(rng, centre, rng.uniform(170, 380), 0.14) for centre in corners]
    lake = _blob(rng, corners[0], 110, 0.2)
    land = shapely.difference(boundary, shapely.union_all([shapely.buffer(river, 45), *parks]))
    streets, major = _streets(boundary, land, course)
    sites, addresses = _sites(streets, land)
    rail = shapely.intersection(
        shapely.LineString([(-4500, 1300), (-900, 420), (900, 420), (4500, 1500)]), boundary
    )
    stations = shapely.get_coordinates(
        shapely.line_interpolate_point([rail], np.linspace(0.08, 0.92, 7), normalized=True)
    )
    nightlife = sum(
        np.exp(-np.hypot(*(sites - strip).T) / 220)
        for strip in ((150, 650), (1500, -1600), (-1600, 1300))
    )
    appeal = nightlife + 0.01 * density(sites)
    bars = sites[rng.choice(len(sites), 70, replace=False, p=appeal / appeal.sum())]
    districts = _districts(boundary, sites)
    layers = {
        "streets": (LayerKind.STREETS, streets),
        "major_roads": (LayerKind.MAJOR_ROADS, major),
        "water": (
            LayerKind.WATER,
            [Named(shapely.intersection(river, shapely.buffer(boundary, 500))), Named(lake)],
        ),
        "parks": (LayerKind.PARKS, [Named(park) for park in parks]),
        "rail": (LayerKind.TRANSIT, [Named(rail)]),
        "districts": (LayerKind.DISTRICTS, districts),
        "beats": (LayerKind.BEATS, [beat for it in districts for beat in _beats(it, sites)]),
        "neighbourhoods": (
            LayerKind.LABELS,
            [Named(shapely.Point(at), name) for name, at in NEIGHBOURHOODS.items()],
        ),
        "bars": (LayerKind.PLACES, [Named(shapely.Point(at)) for at in bars]),
        "stations": (LayerKind.PLACES, [Named(shapely.Point(at)) for at in stations]),
    }
    return City(boundary, layers, sites, addresses, bars, stations)


def _blob(
    rng: np.random.Generator, centre: tuple[int, int], radius: float, roughness: float
) -> shapely.Polygon:
    angle = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    waves = sum(
        rng.normal(0, roughness * 1.4 / k) * np.sin(k * angle + rng.uniform(0, 7))
        for k in range(2, 8)
    )
    reach = radius * (1 + waves)
    return shapely.Polygon(np.column_stack([reach * np.cos(angle), reach * np.sin(angle)]) + centre)


def _streets(
    boundary: BaseGeometry, land: BaseGeometry, course: shapely.LineString
) -> tuple[list[Named], list[Named]]:
    """A square grid north of the river, and a turned one south of it."""
    north = shapely.Polygon([*course.coords, (5500, 6000), (-5500, 6000)])
    trees = TREES.split()
    streets, major = [], []
    for side, turn, bank in (("N", 0, north), ("S", 24, shapely.difference(boundary, north))):
        for number, offset in enumerate(range(-4900, 4901, BLOCK_METRES), 1):
            ending = (
                "th" if 10 < number < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
            )
            kind = ("Ave", "Rd", "Way")[number // len(trees)]
            lines: dict[str, list[tuple[float, float]]] = {
                f"{side} {number}{ending} St": [(offset, -6000), (offset, 6000)],
                f"{side} {trees[number % len(trees)]} {kind}": [(-6000, offset), (6000, offset)],
            }
            for name, ends in lines.items():
                is_major = number % 7 == 1
                line = affinity.rotate(shapely.LineString(ends), turn, origin=(0, 0))
                drawn = shapely.intersection_all([line, bank, boundary if is_major else land])
                if drawn.length > 50:
                    streets.append(Named(drawn, name))
                    major += [Named(drawn, name)] * is_major
    return streets, major


def _sites(streets: list[Named], land: BaseGeometry) -> tuple[Floats, list[str]]:
    points, addresses = [], []
    for street in streets:
        distances = np.arange(35, street.geometry.length, SITE_SPACING_METRES)
        along = shapely.get_coordinates(
            shapely.line_interpolate_point([street.geometry], distances)
        )
        dry = shapely.intersects_xy(land, *along.T)
        points.append(along[dry])
        addresses += [f"{int(distance) + 100} {street.name}" for distance in distances[dry]]
    return np.vstack(points), addresses


def _districts(boundary: BaseGeometry, sites: Floats) -> list[Named]:
    seats = shapely.MultiPoint(list(DISTRICTS.values()))
    cells = shapely.voronoi_polygons(seats, extend_to=shapely.buffer(boundary, 5000), ordered=True)
    areas = shapely.intersection(shapely.get_parts(cells), boundary)
    return [
        Named(area, name, _residents(area, sites))
        for name, area in zip(DISTRICTS, areas, strict=True)
    ]


def _residents(area: BaseGeometry, sites: Floats) -> int:
    return round(65 * float(density(sites)[shapely.intersects_xy(area, *sites.T)].sum()))


def _beats(district: Named, sites: Floats) -> list[Named]:
    inside = sites[shapely.intersects_xy(district.geometry, *sites.T)]
    seats = kmeans2(inside, BEATS_PER_DISTRICT, minit="++", rng=0)[0]
    cells = shapely.voronoi_polygons(
        shapely.MultiPoint(seats), extend_to=district.geometry, ordered=True
    )
    areas = shapely.intersection(shapely.get_parts(cells), district.geometry)
    return [
        Named(area, f"{district.name} {number}", _residents(area, sites))
        for number, area in enumerate(areas, 1)
    ]
