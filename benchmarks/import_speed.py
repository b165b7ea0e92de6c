"""Imports simulated exports of 100,000 and 1,000,000 rows, beside a bare COPY of each."""

import time
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
import psycopg
from common import measure, scratch_home

from beatcast.services.embedded import Services
from beatcast.settings import Settings
from beatcast.simulation.city import TIMEZONE
from beatcast.simulation.incidents import Simulation


def export_of(size: int) -> pl.DataFrame:
    """The simulated city's rows, drawn again with their own ids, times and exact points."""
    rng = np.random.default_rng(0)
    rows = Simulation(7, date(2022, 1, 1), date(2024, 12, 31)).export().drop("Series")
    shift = pl.duration(minutes=pl.Series(rng.integers(0, 10_000, size)))
    return (
        rows.sample(size, with_replacement=True, seed=0)
        .with_columns(
            pl.format("BIG-{}", pl.int_range(size)).alias("Case Number"),
            pl.col("Occurred From", "Occurred To", "Reported") + shift,
            (pl.col("Longitude", "Latitude") * pl.Series(rng.normal(1, 2e-7, size))).round(6),
            District=pl.Series(rng.integers(1, 7, size)),
            Disposition=pl.Series(rng.choice(["Open", "Closed", "Cleared by arrest"], size)),
        )
        .sort("Reported")
    )


def bare_copy(file: Path, width: int) -> float:
    with Services(Settings()) as services:
        url = services.start(broker=False).database_url or ""
        started = time.perf_counter()
        with psycopg.connect(url) as connection:
            connection.execute(
                f"CREATE TABLE bare ({', '.join(f'c{n} text' for n in range(width))})"
            )
            with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(file.read_bytes())
        return time.perf_counter() - started


if __name__ == "__main__":
    print("| Rows | File | Bare COPY | Import | Peak memory | The same file again |")
    for size in (100_000, 1_000_000):
        with scratch_home() as folder:
            rows, file = export_of(size), folder / "export.csv"
            rows.write_csv(file, datetime_format="%Y-%m-%d %H:%M")
            measure("init", "--timezone", TIMEZONE)
            seconds, megabytes, _ = measure("import", file)
            again = measure("import", file)[0]
            print(
                f"| {size:,} | {file.stat().st_size / 2**20:.0f} MB "
                f"| {bare_copy(file, rows.width):.1f} s | {seconds:.0f} s "
                f"| {megabytes:.0f} MB | {again:.0f} s |"
            )
