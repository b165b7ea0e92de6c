"""GeoPackages and shapefiles, through GDAL."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import PurePosixPath
from typing import IO, Any

import polars as pl
import shapely

from beatcast.errors import Refusal
from beatcast.ingest.files.container import choose, read_whole
from beatcast.ingest.files.table import GEOMETRY, SAMPLE_ROWS, Table

# GDAL remarks on the made-up name of the in-memory file.
warnings.filterwarnings("ignore", "File /vsimem/.* non conformant file extension")


@contextmanager
def _gdal() -> Iterator[Any]:
    """Loaded only when needed, since that takes up to a second."""
    import pyogrio

    try:
        yield pyogrio
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, OSError):
        raise Refusal(
            "The map data is damaged or incomplete. A shapefile needs its .shp, .shx and .dbf."
        ) from None


def layer_names(content: bytes) -> list[str]:
    with _gdal() as gdal:
        return [name for name, geometry_type in gdal.list_layers(content) if geometry_type]


def read_features(content: bytes, layer: str) -> Iterator[tuple[str | None, pl.DataFrame]]:
    """Batches of text fields with the WKB under GEOMETRY, each with the coordinate system."""
    options = {"layer": layer, "batch_size": SAMPLE_ROWS, "datetime_as_string": True}
    with _gdal() as gdal, gdal.open_arrow(content, use_pyarrow=True, **options) as opened:
        about, batches = opened
        geometry = about["geometry_name"] or "wkb_geometry"
        for batch in batches:
            shapes = pl.Series(GEOMETRY, batch[geometry].to_pylist(), pl.Binary)
            fields = pl.DataFrame(batch.drop_columns(geometry))
            plain = [name for name, kind in fields.schema.items() if kind != pl.Binary]
            yield about["crs"], pl.DataFrame([*(fields[n].cast(pl.String) for n in plain), shapes])


def read_geodata(stream: IO[bytes], layer: str | None) -> Table:
    content = read_whole(stream)
    names = layer_names(content)
    wanted = PurePosixPath(layer).stem if layer and layer.lower().endswith(".shp") else layer
    batches = read_features(content, choose(names, wanted, "layer"))
    crs, first = next(batches, (None, None))
    if first is None:
        raise Refusal("The layer has no features.")

    def rows() -> Iterator[list[str]]:
        for batch in chain([first], (batch for _, batch in batches)):
            shapes = shapely.from_wkb(batch[GEOMETRY].to_numpy(), on_invalid="ignore")
            places = shapely.to_wkt(shapely.centroid(shapes), rounding_precision=-1).tolist()
            texts = batch.with_columns(pl.Series(GEOMETRY, places, pl.String))
            yield from map(list, texts.fill_null("").iter_rows())

    return Table(first.columns, enumerate(rows(), 1), crs)
