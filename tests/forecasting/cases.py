"""Forecasting problems on the simulated city, without a database."""

from datetime import date
from functools import cache

import numpy as np
import polars as pl
from shapely import affinity

from beatcast.analysis.grid import Grid
from beatcast.simulation.city import CENTRE, PROJECTION
from beatcast_worker.forecasting.backtest import Problem, run
from beatcast_worker.forecasting.history import Events
from beatcast_worker.forecasting.methods import load
from tests.support import simulation

ORIGIN = date(2024, 11, 1)


def events_of(rows):
    x, y = PROJECTION.to_metres(rows["Longitude"], rows["Latitude"])
    day, known = (
        np.array([at.toordinal() for at in rows[name]]) for name in ("Occurred From", "Reported")
    )
    return Events(x.astype(int), y.astype(int), day, known)


def joined(*parts):
    return Events(
        *(
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("x", "y", "day", "known")
        )
    )


@cache
def problem(offence="Burglary"):
    rows = simulation().export().filter(pl.col("Longitude") != 0)
    area = affinity.translate(simulation().city.boundary, *CENTRE)
    is_target = rows["Offence"] == offence
    return Problem(
        name=offence,
        grid=Grid(area, 150),
        target=events_of(rows.filter(is_target)),
        others=events_of(rows.filter(~is_target)),
        by_month=False,
        area=area.area,
        days=7,
        boxes=20,
        placement="grid",
    )


def forecast(problem, method, origin=ORIGIN):
    (period,) = run(problem, load(method), [origin], lambda *_: None)
    return period
