"""Coordinates as written, to longitude and latitude."""

from functools import lru_cache

import numpy as np
import polars as pl
from pyproj import CRS, Transformer

from beatcast.analysis.arrays import Flags, Floats
from beatcast.ingest.reading.values import numbers

DECIMALS = 7
# Within this many degrees of the agency, a point is taken to be the right way round.
NEARBY_DEGREES = 3

_NUMBER = r"(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
_WKT = rf"(?i)POINT\s*Z?\s*\(\s*{_NUMBER}\s+{_NUMBER}"
_DECIMAL = r"(-?\d+\.\d+)"
_PAIR = rf"(?:^|[(\[])\s*{_DECIMAL}°?\s*[,; ]\s*{_DECIMAL}°?\s*[)\]]?$"


def read_pairs(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """x and y from WKT, or from “(latitude, longitude)”."""
    wkt, pair = text.str.extract_groups(_WKT).struct, text.str.extract_groups(_PAIR).struct
    first, second = numbers(pair[0]), numbers(pair[1])
    # Projected pairs are written x first.
    degrees = (first.abs() <= 180).fill_null(True)
    x, y = second.zip_with(degrees, first), first.zip_with(degrees, second)
    return numbers(wkt[0]).fill_null(x), numbers(wkt[1]).fill_null(y)


def without_placeholders(x: pl.Series, y: pl.Series) -> tuple[Floats, Floats]:
    """NaN for blank, 0/0 and -1."""
    xs, ys = x.cast(float).to_numpy(), y.cast(float).to_numpy()
    blank = np.isnan(xs + ys) | np.isin(ys, (0, -1, 1)) | ((xs == 0) & (np.abs(ys) > 90))
    return np.where(blank, np.nan, xs), np.where(blank, np.nan, ys)


@lru_cache(maxsize=16)
def _to_wgs84(crs: str) -> Transformer:
    return Transformer.from_crs(CRS(crs), 4326, always_xy=True)


def to_degrees(x: Floats, y: Floats, crs: str) -> tuple[Floats, Floats]:
    longitude, latitude = _to_wgs84(crs).transform(x, y)
    return np.asarray(longitude), np.asarray(latitude)


def is_near(points: Floats, anchor: tuple[float, float], reach: float) -> Flags:
    """`points` is a row of longitudes over a row of latitudes."""
    return np.asarray((np.abs(points.T - anchor) < reach).all(axis=1))


def oriented(x: Floats, y: Floats, crs: str, anchor: tuple[float, float] | None) -> pl.DataFrame:
    """`longitude`, `latitude`, and whether the row had them `swapped`."""
    straight = np.array(to_degrees(x, y, crs))
    swapped = np.zeros(len(x), bool)
    if anchor:
        far = ~is_near(straight, anchor, NEARBY_DEGREES) & np.isfinite(x)
        turned = np.array(to_degrees(y[far], x[far], crs))
        swapped[far] = is_near(turned, anchor, NEARBY_DEGREES)
        straight[:, swapped] = turned[:, swapped[far]]
    on_earth = (np.abs(straight[0]) <= 180) & (np.abs(straight[1]) <= 90)
    longitude, latitude = np.where(on_earth, straight, np.nan).round(DECIMALS)
    columns = {"longitude": longitude, "latitude": latitude, "swapped": swapped}
    return pl.DataFrame(columns, nan_to_null=True)
