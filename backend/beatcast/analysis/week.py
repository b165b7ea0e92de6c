"""Time windows as stretches of the local week."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

HOUR = 3600
WEEK = 168 * HOUR
# The Unix epoch fell on a Thursday.
SINCE_MONDAY = 3 * 24 * HOUR

Seconds = NDArray[np.int64]


def in_week(windows: pl.DataFrame, zone: str) -> pl.DataFrame:
    """From the instants `start` and `end`: when in the week each `begins`, and its `length`.

    Where the clocks change within one, it runs `before_shift` and then moves by `shift`. All are
    seconds. The length is null without a time of day, and is cut just past a week.
    """
    start, end = (windows[name].dt.epoch("s").fill_null(0).to_numpy() for name in ("start", "end"))
    end = np.clip(end, start + 1, start + WEEK + 1)
    offset = _offsets(start, zone)
    shift = _offsets(end, zone) - offset
    found = {
        "begins": (start + offset + SINCE_MONDAY) % WEEK,
        "length": end - start,
        "before_shift": _clock_change(start, end, np.flatnonzero(shift), zone) - start,
        "shift": shift,
    }
    is_timed = windows["start"].is_not_null() & windows["end"].is_not_null()
    return pl.DataFrame(found).cast(pl.Int32).with_columns(length=pl.when(is_timed).then("length"))


def _offsets(instants: Seconds, zone: str) -> Seconds:
    there = pl.Series(instants * 1000).cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone)
    return np.asarray(there.dt.replace_time_zone(None).dt.epoch("s").to_numpy() - instants)


def _clock_change(start: Seconds, end: Seconds, crossing: Seconds, zone: str) -> Seconds:
    """The second at which the offset changes in each crossing window, and the others' ends."""
    low, high = start[crossing], end[crossing]
    offset = _offsets(low, zone)
    while (high - low > 1).any():
        middle = (low + high) // 2
        unchanged = _offsets(middle, zone) == offset
        low, high = np.where(unchanged, middle, low), np.where(unchanged, high, middle)
    change = end.copy()
    change[crossing] = high
    return change
