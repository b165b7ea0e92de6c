"""How much of each day's incidents has come in. Reports arrive late, and feeds fall silent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from beatcast.analysis.arrays import Floats
from beatcast.analysis.periods import Span

LONGEST_DELAY = 60
WHOLE = 0.97

State = Literal["whole", "filling", "missing"]


@dataclass(frozen=True)
class Completeness:
    """`shares` has a value for each day of the data. With `weekdays`, only those days matter."""

    data: Span
    shares: Floats
    weekdays: Sequence[int] | None = None

    def share(self, span: Span) -> float:
        start, end = self._ends(span)
        days = span.days
        if self.weekdays:
            weekdays = range(span.first.weekday(), span.first.weekday() + days)
            days = sum(weekday % 7 + 1 in self.weekdays for weekday in weekdays)
        return round((self._running[end] - self._running[start]) / days, 6) if days > 0 else 1

    def state(self, span: Span) -> State:
        start, end = self._ends(span)
        # The data may end at any hour of its last day.
        settled = max(start, end - (span.last == self.data.last))
        is_beyond = span.first < self.data.first or span.last > self.data.last
        if is_beyond or self._silent[settled] > self._silent[start]:
            return "missing"
        if span.last < self.data.last and self.share(span) >= WHOLE:
            return "whole"
        return "filling" if (self.data.last - span.last).days <= LONGEST_DELAY else "missing"

    def _ends(self, span: Span) -> tuple[int, int]:
        """The span's part of `shares`, as a slice."""
        start, days = (span.first - self.data.first).days, len(self.shares)
        return min(max(start, 0), days), min(max(start + span.days, 0), days)

    @cached_property
    def _running(self) -> list[float]:
        weekdays = (self.data.first.weekday() + np.arange(len(self.shares))) % 7 + 1
        counted = np.isin(weekdays, self.weekdays) if self.weekdays else 1
        return [0, *np.cumsum(self.shares * counted).tolist()]

    @cached_property
    def _silent(self) -> list[int]:
        return [0, *np.cumsum(self.shares == 0).tolist()]


def shares_in(reporting: Floats, delays: Floats) -> Floats:
    """`reporting` says how much of each day's reports arrived; `delays` counts them by days late.

    A silent day counts as empty, although a few of its incidents are reported afterwards.
    """
    later = np.concatenate([reporting, np.zeros(len(delays) - 1)])
    return np.where(reporting > 0, np.correlate(later, delays / delays.sum()), 0)
