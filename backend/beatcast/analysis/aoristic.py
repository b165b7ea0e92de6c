"""Spreads each incident evenly over the time in which it may have happened."""

import numpy as np
import polars as pl

from beatcast.analysis.arrays import Floats, Ints
from beatcast.analysis.week import HOUR, WEEK, in_week

WEEK_HOURS = 168


def is_timed() -> pl.Expr:
    """Whether a window says anything about the hour. One longer than a week does not."""
    return (pl.col("end") - pl.col("start") <= pl.duration(weeks=1)).fill_null(False)


def week_hours(windows: pl.DataFrame, zone: str, weights: Floats | None = None) -> Floats:
    """Incidents in each local hour of the week, from Monday 00:00.

    `windows` has the instants `start` and `end`. Each timed row adds 1, or its weight.
    """
    by_group = week_hours_by(windows, zone, np.zeros(windows.height, np.int64), 1, weights)
    return by_group.ravel()


def week_hours_by(
    windows: pl.DataFrame, zone: str, group: Ints, groups: int, weights: Floats | None = None
) -> Floats:
    """The same, in a row for each group. `group` numbers the windows from 0 to `groups` - 1."""
    weighed = in_week(windows, zone).with_columns(
        group=group, weight=pl.lit(1.0) if weights is None else weights
    )
    return spread(weighed.lazy(), groups)


def spread(stretches: pl.LazyFrame, groups: int) -> Floats:
    """From what `in_week` gives, with each row's `group` and `weight`."""
    timed = stretches.filter(pl.col("length") <= WEEK).with_columns(
        per_second=pl.col("weight") / pl.col("length")
    )
    # A window in which the clocks change is two: no share goes to an hour that was skipped.
    after_shift = timed.filter(pl.col("shift") != 0).with_columns(
        begins=(pl.col("begins") + pl.col("before_shift") + pl.col("shift")) % WEEK,
        before_shift=pl.col("length") - pl.col("before_shift"),
    )

    def until(rows: pl.DataFrame, moment: Ints) -> Floats:
        """What each hour of two weeks would get if all windows ran from its start to `moment`."""
        hour, seconds = np.divmod(moment, HOUR)
        slot = hour + rows["group"].to_numpy() * 2 * WEEK_HOURS if groups > 1 else hour.astype(int)
        per_second = rows["per_second"].to_numpy()
        part, whole = (
            np.bincount(slot, weights, groups * 2 * WEEK_HOURS).reshape(groups, 2 * WEEK_HOURS)
            for weights in (per_second * seconds, per_second)
        )
        shares: Floats = part + HOUR * (whole[:, ::-1].cumsum(axis=1)[:, ::-1] - whole)
        return shares

    hours = np.zeros((groups, WEEK_HOURS))
    for piece in (timed, after_shift):
        rows = piece.select("group", "per_second", "begins", "before_shift").collect()
        begins = rows["begins"].to_numpy()
        two_weeks = until(rows, begins + rows["before_shift"].to_numpy()) - until(rows, begins)
        hours += two_weeks.reshape(groups, 2, WEEK_HOURS).sum(axis=1)
    # The subtraction leaves dust in empty hours.
    return np.asarray(np.where(hours > 1e-12 * HOUR * hours.sum(axis=1, keepdims=True), hours, 0))
