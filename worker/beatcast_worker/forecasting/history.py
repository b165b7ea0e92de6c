"""What was known at an origin. This is the only place where time is cut."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Flags, Floats, Ints
from beatcast.analysis.coverage import covered_span, reporting_days
from beatcast.analysis.grid import Grid

MIN_HISTORY_DAYS = 28


@dataclass(frozen=True)
class Events:
    """Incidents in metres and day numbers. `known` is when one had occurred and been reported."""

    x: Ints
    y: Ints
    day: Ints
    known: Ints

    def __len__(self) -> int:
        return len(self.day)

    def where(self, keep: Flags) -> Self:
        return type(self)(*(getattr(self, column.name)[keep] for column in fields(self)))

    def known_before(self, origin: int) -> Self:
        return self.where((self.day < origin) & (self.known < origin))

    def between(self, first: int, end: int) -> Self:
        return self.where((self.day >= first) & (self.day < end))


@dataclass(frozen=True)
class History:
    """Asks for the `days` that start on `origin`. Make one with `as_of`."""

    grid: Grid
    origin: int
    days: int
    target: Events
    others: Events
    by_month: bool = False

    @classmethod
    def as_of(
        cls, grid: Grid, origin: int, days: int, target: Events, others: Events, by_month: bool
    ) -> Self:
        visible = target.known_before(origin), others.known_before(origin)
        return cls(grid, origin, days, *visible, by_month)

    def on(self, grid: Grid) -> Self:
        return replace(self, grid=grid)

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
        return first + np.flatnonzero(reporting_days(daily[first - start :]))

    def counts(self, events: Events, weights: Floats | None = None) -> Floats:
        return self.grid.total(self.grid.cell_of(events.x, events.y), weights)

    def recent_rate(self, window: int) -> Floats:
        """Per cell, the target's count in the last observed days, scaled to the horizon."""
        days = self.observed[self.observed > self.observed[-1] - window]
        return self.counts(self.target.between(days[0], self.origin)) * self.days / len(days)

    def examples(self, most: int, days: int | None = None) -> Iterator[tuple[Self, Events]]:
        """Earlier histories, newest first, each with the target incidents that followed it."""
        days = days or self.days
        step = min(max(days, 7), 28)
        newest = int(self.observed[-1]) + 1 - days
        for origin in range(newest, self.observed[0] + MIN_HISTORY_DAYS // 2, -step)[:most]:
            first, end = np.searchsorted(self.observed, [origin, origin + days])
            earlier = self.as_of(self.grid, origin, days, self.target, self.others, self.by_month)
            if end - first == days and len(earlier.target):
                yield earlier, self.target.between(origin, origin + days)
