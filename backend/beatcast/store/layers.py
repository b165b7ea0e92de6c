"""The agency's own map layers."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl
import shapely
from geoalchemy2 import Geometry, WKBElement
from geoalchemy2.shape import to_shape
from shapely.geometry.base import BaseGeometry
from sqlalchemy import ForeignKey, case, delete, func, select, text
from sqlalchemy.orm import Mapped, Session, mapped_column

from beatcast.domain import LayerKind
from beatcast.store.database import Base, copy_in


class Layer(Base):
    __tablename__ = "layers"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[LayerKind]
    features: Mapped[int]


class Feature(Base):
    __tablename__ = "features"

    id: Mapped[int] = mapped_column(primary_key=True)
    layer_id: Mapped[int] = mapped_column(ForeignKey(Layer.id, ondelete="CASCADE"), index=True)
    name: Mapped[str | None]
    population: Mapped[float | None]
    shape: Mapped[WKBElement] = mapped_column(Geometry(srid=4326, nullable=False))


class Shape(NamedTuple):
    """A feature in degrees."""

    geometry: BaseGeometry
    name: str | None = None
    population: float | None = None


def all_layers(session: Session) -> list[Layer]:
    return list(session.scalars(select(Layer).order_by(Layer.kind, Layer.name)))


def replace_layer(session: Session, name: str, kind: LayerKind, shapes: Sequence[Shape]) -> Layer:
    session.execute(delete(Layer).where(Layer.name == name))
    layer = Layer(name=name, kind=kind, features=len(shapes))
    session.add(layer)
    session.flush()
    geometries = shapely.set_srid([shape.geometry for shape in shapes], 4326)
    columns = {
        "name": pl.Series([shape.name for shape in shapes], dtype=pl.String),
        "population": pl.Series([shape.population for shape in shapes], dtype=pl.Float64),
        "shape": shapely.to_wkb(geometries, hex=True, include_srid=True).tolist(),
    }
    copy_in(session, "features", pl.DataFrame(columns).with_columns(layer_id=layer.id))
    session.execute(text("ANALYZE features, layers"))
    return layer


def shapes_of(session: Session, *kinds: LayerKind) -> list[Shape]:
    query = select(Feature).join(Layer).where(Layer.kind.in_(kinds)).order_by(Feature.id)
    return [Shape(to_shape(f.shape), f.name, f.population) for f in session.scalars(query)]


def district_residents(session: Session) -> dict[str, int | None]:
    query = select(Feature.name, Feature.population).join(Layer).order_by(Feature.id)
    districts = session.execute(query.where(Layer.kind == LayerKind.DISTRICTS))
    return {name: round(people) if people else None for name, people in districts if name}


def drawn_features(session: Session, kind: LayerKind) -> list[dict[str, Any]]:
    """GeoJSON features, thinned to about two metres."""
    shape: Any = Feature.shape
    if kind is LayerKind.WATER:
        # Water is drawn filled, so a stream needs a width.
        shape = case(
            (func.ST_Dimension(shape) == 1, func.ST_Buffer(shape, 0.00004, 1)), else_=shape
        )
    thinned = func.ST_AsGeoJSON(func.ST_SimplifyPreserveTopology(shape, 0.00002), 5)
    query = select(thinned, Feature.name, Layer.name).join(Layer).where(Layer.kind == kind)
    return [
        {"type": "Feature", "geometry": json.loads(drawn), "properties": {"name": name, "of": of}}
        for drawn, name, of in session.execute(query)
    ]


def nearest_streets(session: Session, points: Sequence[Sequence[float]]) -> list[list[str]]:
    """For each longitude and latitude, the names of the streets within 200 m, nearest first."""
    query = text("""
        SELECT ARRAY(
            SELECT name FROM (
                SELECT f.name, ST_Distance(f.shape::geography, p.here::geography) AS metres
                FROM features f JOIN layers l ON l.id = f.layer_id
                WHERE f.shape && ST_Expand(p.here, 0.004, 0.002) AND f.name IS NOT NULL
                    AND l.kind = (SELECT max(kind) FROM layers
                                  WHERE kind IN ('streets', 'major_roads'))
            ) near WHERE metres < 200 GROUP BY name
            -- A route number shares its road with the name that people know.
            ORDER BY name ~* '(hwy|route|rte|^i-) ?[0-9]', min(metres), name)
        FROM (
            SELECT ST_Point(x, y, 4326) AS here, position
            FROM unnest(CAST(:xs AS float8[]), CAST(:ys AS float8[]))
                WITH ORDINALITY given (x, y, position)
        ) p ORDER BY position""")
    values = {"xs": [point[0] for point in points], "ys": [point[1] for point in points]}
    return list(session.scalars(query, values))


def place_names(session: Session, points: Sequence[Sequence[float]]) -> list[str | None]:
    """Each point's two nearest streets. Elm St and Elm St NW count as one."""
    names = []
    for streets in nearest_streets(session, points):
        crossing = [name for name in streets if name.split()[:2] != streets[0].split()[:2]]
        names.append(" & ".join(streets[:1] + crossing[:1]) or None)
    return names
