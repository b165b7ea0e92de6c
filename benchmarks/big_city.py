"""A city of 700 km² and ten years: the simulated one, laid out in tiles and drawn again."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import shapely
from common import measure

from beatcast.simulation.city import TIMEZONE, in_degrees
from beatcast.simulation.incidents import Simulation

FIRST, LAST = date(2015, 1, 1), date(2024, 12, 31)
TILES, DISTRICTS_ACROSS = 4, 5
FILE_ROWS = 1_000_000


def _files(size: int, simulation: Simulation, span: np.ndarray) -> Iterator[pl.DataFrame]:
    rows, rng = simulation.export().drop("Series"), np.random.default_rng(0)
    drawn = np.sort(rng.integers(0, rows.height, size))
    for first in range(0, size, FILE_ROWS):
        part = rows[drawn[first : first + FILE_ROWS]]
        # Each address spreads over about 10 m, so there are many more of them.
        east, north = (
            rng.integers(0, TILES, (part.height, 2)) * span + rng.normal(0, 3e-5, (part.height, 2))
        ).T
        earlier = pl.duration(
            minutes=pl.Series(
                rng.integers(0, 7, part.height) * 1440 + rng.integers(0, 60, part.height)
            )
        )
        is_placed = pl.col("Longitude") != 0
        yield part.with_columns(
            pl.format("BIG-{}", first + pl.int_range(pl.len())).alias("Case Number"),
            pl.col("Occurred From", "Occurred To", "Reported") - earlier,
            (pl.col("Longitude") + pl.Series(east) * is_placed).round(6),
            (pl.col("Latitude") + pl.Series(north) * is_placed).round(6),
        )


def _layer(path: Path, shapes: list) -> Path:
    features = ",".join(
        f'{{"type":"Feature","properties":{{"name":"District {number}"}},'
        f'"geometry":{shapely.to_geojson(shape)}}}'
        for number, shape in enumerate(shapes, 1)
    )
    path.write_text(f'{{"type":"FeatureCollection","features":[{features}]}}')
    return path


def load(size: int, folder: Path) -> None:
    """Through the real import."""
    simulation = Simulation(7, FIRST, LAST)
    west, south, east, north = in_degrees(simulation.city.boundary).bounds
    span = np.array([east - west, north - south])
    x, y = np.linspace((west, south), span * TILES + (west, south), DISTRICTS_ACROSS + 1).T
    districts = shapely.box(x[:-1, None], y[:-1], x[1:, None], y[1:]).ravel().tolist()
    boundary = _layer(folder / "boundary.geojson", [shapely.box(x[0], y[0], x[-1], y[-1])])
    measure("init", "--timezone", TIMEZONE, "--boundary", boundary)
    measure(
        "layers", "load", _layer(folder / "districts.geojson", districts), "--kind", "districts"
    )
    for rows in _files(size, simulation, span):
        rows.write_csv(folder / "export.csv", datetime_format="%Y-%m-%d %H:%M")
        seconds, megabytes, _ = measure("import", folder / "export.csv")
        print(
            f"Imported {rows.height:,} rows in {seconds:.0f} s and {megabytes:.0f} MB", flush=True
        )
