"""What was known at an origin. This is the only place where time is cut."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Floats, Ints
from beatcast.analysis.coverage import covered_span, ends_mid_day, reporting_days
from beatcast.analysis.grid import Grid
from beatcast_worker.forecasting.events import Events, Units

MIN_HISTORY_DAYS = 28


@dataclass(frozen=True)
class History:
    """Asks for the `days` that start on `origin`. Only `before` makes one fit for a method.

    `places` has the x and y of each kind of place. `weather` has a row per day: its number, the
    high in °C and the rain in mm. `event_days` are planned, and so known ahead.
    """

    grid: Grid
    origin: int
    days: int
    target: Events
    others: Events
    by_month: bool = False
    places: Mapping[str, Floats] = field(default_factory=dict)
    weather: Floats = field(default_factory=lambda: np.empty((0, 3)))
    event_days: Ints = field(default_factory=lambda: np.empty(0, int))

    def before(self, origin: int, days: int | None = None) -> Self:
        return replace(
            self,
            origin=origin,
            days=days or self.days,
            target=self.target.known_before(origin),
            others=self.others.known_before(origin),
            weather=self.weather[self.weather[:, 0] < origin],
        )

    @cached_property
    def units(self) -> Units:
        return Units(self.grid, self.target, self.others)

    @cached_property
    def observed(self) -> Ints:
        """The days that the data covers, in order. Rates are per observed day."""
        known = np.concatenate([self.target.known, self.others.known])
        if not len(known):
            return known
        start = known.min()
        daily = np.bincount(known - start, minlength=self.origin - start)
        first, last = covered_span(np.flatnonzero(daily) + start, daily[daily > 0])
        if self.by_month:
            return np.arange(first - 30, last + 1)
        days = first + np.flatnonzero(reporting_days(daily[first - start :]))
        return days[:-1] if ends_mid_day(daily[days - start]) else days

    @property
    def span(self) -> tuple[int, int]:
        return int(self.observed[0]), int(self.observed[-1])

    @property
    def period(self) -> Ints:
        return np.arange(self.origin, self.origin + self.days)

    def recent(self, window: int) -> tuple[Events, float]:
        """The target in the last observed days, and what one adds to a rate for the horizon."""
        days = self.observed[self.observed > self.observed[-1] - window]
        return self.target.between(days[0], self.origin), self.days / len(days)

    def examples(self, most: int, days: int | None = None) -> Iterator[tuple[Self, Events]]:
        """Earlier histories, newest first, each with the target incidents that followed it."""
        days = days or self.days
        step = min(max(days, 7), 28)
        # A step of whole weeks would show a short horizon only some days of the week.
        step = step if days >= 7 else 5
        newest = int(self.observed[-1]) + 1 - days
        for origin in range(newest, self.observed[0] + MIN_HISTORY_DAYS // 2, -step)[:most]:
            first, end = np.searchsorted(self.observed, [origin, origin + days])
            earlier = self.before(origin, days)
            if end - first == days and len(earlier.target):
                yield earlier, self.target.between(origin, origin + days)
