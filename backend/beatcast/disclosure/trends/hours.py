"""Hour by weekday, from time windows."""

from datetime import date

import numpy as np
import polars as pl
from pydantic import BaseModel

from beatcast.analysis.aoristic import WEEK_HOURS, is_timed, week_hours
from beatcast.disclosure.gate import Gate, IncidentFilter
from beatcast.disclosure.policy import Permission
from beatcast.store.agency import get_agency
from beatcast.store.counts import count_by
from beatcast.store.incidents import Incident
from beatcast.store.trends import count_unlocated
from beatcast.store.windows import timed_windows


class Hours(BaseModel):
    """`hours` has 24 values for each weekday from Monday. They add up to `timed`.

    `spread` of those have a window of over an hour. The rest of `total` have no time of day, or
    are `too_long`: their window is longer than a week.
    """

    total: int
    timed: int
    spread: int
    too_long: int
    unlocated: int
    first_timed: date | None
    last_timed: date | None
    hours: list[list[float]]


def hours(gate: Gate, wanted: IncidentFilter) -> Hours:
    session = gate.open(Permission.MASKED_RECORDS)
    selection, zone = gate.select(wanted), get_agency(session).timezone
    windows = timed_windows(session, selection, zone)
    if not gate.may(Permission.EXACT_RECORDS):
        windows = _to_whole_hours(windows, zone)
    timed = windows.filter(is_timed())
    # In slices, so that millions of windows take little memory.
    week = sum(
        (week_hours(part, zone) for part in timed.iter_slices(250_000)), np.zeros(WEEK_HOURS)
    )
    days = timed["start"].dt.convert_time_zone(zone).dt.date().sort()
    return Hours(
        total=sum(count_by(session, selection, Incident.offence_id).values()),
        timed=timed.height,
        spread=timed.filter(pl.col("end") - pl.col("start") > pl.duration(hours=1)).height,
        too_long=windows.height - timed.height,
        unlocated=count_unlocated(session, selection),
        first_timed=days.first(),
        last_timed=days.last(),
        hours=week.reshape(7, 24).round(6).tolist(),
    )


def _to_whole_hours(windows: pl.DataFrame, zone: str) -> pl.DataFrame:
    """The shares of one incident's hours would give away its minutes."""

    def hour_of(instant: pl.Expr) -> pl.Expr:
        wall = instant.dt.convert_time_zone(zone).dt.replace_time_zone(None)
        return instant - (wall - wall.dt.truncate("1h"))

    last_moment = pl.max_horizontal("start", pl.col("end") - pl.duration(seconds=1))
    end = pl.when(pl.col("end").is_not_null()).then(hour_of(last_moment) + pl.duration(hours=1))
    return windows.select(start=hour_of(pl.col("start")), end=end)
