"""The agency's own layers. They hold no incident data, so every role gets them."""

from typing import Any

import numpy as np
import shapely
from pydantic import BaseModel
from shapely.geometry.base import BaseGeometry

from beatcast.analysis.projection import Projection
from beatcast.disclosure.gate import Gate
from beatcast.disclosure.policy import Permission
from beatcast.domain import LayerKind as Kind
from beatcast.store.agency import find_agency
from beatcast.store.layers import all_layers, drawn_features, shapes_of

STREET_LABEL_METRES = 450


class Label(BaseModel):
    text: str
    position: tuple[float, float]
    kind: Kind
    angle: float = 0


class Extent(BaseModel):
    """`bounds` are west, south, east and north of the caller's area."""

    bounds: tuple[float, float, float, float] | None
    kinds: list[Kind]
    has_tiles: bool


def extent(gate: Gate) -> Extent:
    session = gate.open(Permission.BASE_MAP)
    agency = find_agency(session)
    area = agency.outline if agency else None
    kinds = {layer.kind for layer in all_layers(session)} | ({Kind.BOUNDARY} if area else set())
    if gate.caller.districts:
        own = [d for d in shapes_of(session, Kind.DISTRICTS) if d.name in gate.caller.districts]
        area = shapely.GeometryCollection([district.geometry for district in own]) or area
    has_tiles = bool(agency and agency.tiles_url)
    return Extent(bounds=area.bounds if area else None, kinds=sorted(kinds), has_tiles=has_tiles)


def features(gate: Gate, kind: Kind) -> dict[str, Any]:
    session = gate.open(Permission.BASE_MAP)
    found = drawn_features(session, kind)
    if kind is Kind.BOUNDARY and (agency := find_agency(session)) and (area := agency.outline):
        outline = shapely.geometry.mapping(shapely.simplify(area, 0.00001))
        found = [{"type": "Feature", "geometry": outline, "properties": {}}]
    return {"type": "FeatureCollection", "features": found}


def labels(gate: Gate) -> list[Label]:
    """Most important first. The browser keeps those that fit."""
    session = gate.open(Permission.BASE_MAP)
    agency = find_agency(session)
    found = [
        Label(
            text=shape.name, position=shapely.point_on_surface(shape.geometry).coords[0], kind=kind
        )
        for kind in (Kind.DISTRICTS, Kind.LABELS)
        for shape in shapes_of(session, kind)
        if shape.name
    ]
    if agency and agency.srid:
        projection = Projection(agency.srid)
        for kind in (Kind.MAJOR_ROADS, Kind.STREETS):
            streets: dict[str, list[BaseGeometry]] = {}
            for shape in shapes_of(session, kind):
                streets.setdefault(shape.name or "", []).append(shape.geometry)
            for name, pieces in streets.items():
                found += _along(name, pieces, kind, projection) if name else []
    return found


def _along(
    name: str, pieces: list[BaseGeometry], kind: Kind, projection: Projection
) -> list[Label]:
    whole = projection.shape_in_metres(shapely.GeometryCollection(pieces))
    found = []
    for line in shapely.get_parts(shapely.line_merge(whole)):
        if line.length < 120:
            continue
        count = max(1, round(line.length / STREET_LABEL_METRES))
        at = (np.arange(count) + 0.5) * line.length / count
        ends = shapely.line_interpolate_point(line, np.concatenate([at - 40, at + 40]))
        a, b = np.split(np.column_stack(projection.to_degrees(*shapely.get_coordinates(ends).T)), 2)
        east, north = (b - a)[:, 0] * np.cos(np.radians(a[:, 1])), (b - a)[:, 1]
        upright = (np.degrees(np.arctan2(north, east)) + 80) % 180 - 80
        found += [
            Label(text=name, position=position, kind=kind, angle=round(angle))
            for position, angle in zip(((a + b) / 2).round(5).tolist(), upright, strict=True)
        ]
    return found
