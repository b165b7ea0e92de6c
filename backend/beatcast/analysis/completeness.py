"""How much of each day's incidents has come in. Reports arrive late, and feeds fall silent."""

from collections.abc import Sequence
from dataclasses import dataclass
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
        shares = self._within(span)
        if self.weekdays:
            weekday = (span.first.weekday() + np.arange(span.days)) % 7 + 1
            shares = shares[np.isin(weekday, self.weekdays)]
        return round(float(shares.mean()), 6) if len(shares) else 1

    def state(self, span: Span) -> State:
        # The data may end at any hour of its last day.
        settled = self._within(span)[: -1 if span.last == self.data.last else None]
        if span.last > self.data.last or not settled.all():
            return "missing"
        if self.share(span) >= WHOLE and span.last < self.data.last:
            return "whole"
        return "filling" if (self.data.last - span.last).days <= LONGEST_DELAY else "missing"

    def _within(self, span: Span) -> Floats:
        at = np.arange(span.days) + (span.first - self.data.first).days
        return np.where((at >= 0) & (at < self.data.days), self.shares.take(at, mode="clip"), 0)


def shares_in(reporting: Floats, delays: Floats) -> Floats:
    """`reporting` says how much of each day's reports arrived; `delays` counts them by days late.

    A silent day counts as empty, although a few of its incidents are reported afterwards.
    """
    later = np.concatenate([reporting, np.zeros(len(delays) - 1)])
    return np.where(reporting > 0, np.correlate(later, delays / delays.sum()), 0)
