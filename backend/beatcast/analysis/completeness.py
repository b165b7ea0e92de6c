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
            first = span.first.weekday()
            shares = [it for at, it in enumerate(shares, first) if at % 7 + 1 in self.weekdays]
        return round(sum(shares) / len(shares), 6) if shares else 1

    def state(self, span: Span) -> State:
        # The data may end at any hour of its last day.
        settled = self._within(span)[: -1 if span.last == self.data.last else None]
        if span.last > self.data.last or not all(settled):
            return "missing"
        if self.share(span) >= WHOLE and span.last < self.data.last:
            return "whole"
        return "filling" if (self.data.last - span.last).days <= LONGEST_DELAY else "missing"

    def _within(self, span: Span) -> list[float]:
        start, days = (span.first - self.data.first).days, span.days
        inside: list[float] = self.shares[max(start, 0) : max(start + days, 0)].tolist()
        shares = [0.0] * min(-start, days) + inside
        return shares + [0.0] * (days - len(shares))


def shares_in(reporting: Floats, delays: Floats) -> Floats:
    """`reporting` says how much of each day's reports arrived; `delays` counts them by days late.

    A silent day counts as empty, although a few of its incidents are reported afterwards.
    """
    later = np.concatenate([reporting, np.zeros(len(delays) - 1)])
    return np.where(reporting > 0, np.correlate(later, delays / delays.sum()), 0)
