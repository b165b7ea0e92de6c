"""Spreads each incident evenly over the time in which it may have happened."""

import numpy as np
import polars as pl

from beatcast.analysis.arrays import Floats, Ints

WEEK_HOURS = 168
HOUR = 3600
WEEK = WEEK_HOURS * HOUR
# The Unix epoch fell on a Thursday.
SINCE_MONDAY = 3 * 24 * HOUR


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
    timed = windows.select(is_timed()).to_series().to_numpy()
    start, end = (windows[name].filter(timed).dt.epoch("s").to_numpy() for name in ("start", "end"))
    end = np.maximum(end, start + 1)
    per_second = (1 if weights is None else weights[timed]) / (end - start)
    # A window in which the clocks change is two: no share goes to an hour that was skipped.
    change = _clock_change(start, end, zone)
    start, end = np.concatenate([start, change]), np.concatenate([change, end])
    lasting = end > start
    start, length = start[lasting], (end - start)[lasting]
    per_second, row = np.tile(per_second, 2)[lasting], np.tile(group[timed], 2)[lasting]
    begins = (start + _offsets(start, zone) + SINCE_MONDAY) % WEEK

    def until(moment: Ints) -> Floats:
        """What each hour of two weeks would get if all windows ran from its start to `moment`."""
        slot, size = row * 2 * WEEK_HOURS + moment // HOUR, groups * 2 * WEEK_HOURS
        part, whole = (
            np.bincount(slot, per_second * seconds, size).reshape(groups, 2 * WEEK_HOURS)
            for seconds in (moment % HOUR, HOUR)
        )
        shares: Floats = part + whole[:, ::-1].cumsum(axis=1)[:, ::-1] - whole
        return shares

    hours = (until(begins + length) - until(begins)).reshape(groups, 2, WEEK_HOURS).sum(axis=1)
    # The subtraction leaves dust in empty hours.
    return np.asarray(np.where(hours > 1e-12 * HOUR * hours.sum(axis=1, keepdims=True), hours, 0))


def _offsets(instants: Ints, zone: str) -> Ints:
    there = pl.Series(instants * 1000).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone)
    return np.asarray(there.dt.replace_time_zone(None).dt.epoch("s").to_numpy() - instants)


def _clock_change(start: Ints, end: Ints, zone: str) -> Ints:
    """The second at which the offset changes in each window, or else its end."""
    offset = _offsets(start, zone)
    crossing = np.flatnonzero(offset != _offsets(end, zone))
    low, high = start[crossing], end[crossing]
    while (high - low > 1).any():
        middle = (low + high) // 2
        unchanged = _offsets(middle, zone) == offset[crossing]
        low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
    change = end.copy()
    change[crossing] = high
    return change
