"""Past incidents as rates at each unit, at several scales in space."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Floats, Ints
from beatcast.analysis.attribution import Token
from beatcast_worker.forecasting.events import Events, Units
from beatcast_worker.forecasting.history import History
from beatcast_worker.forecasting.rates import faded

SMOOTHED_CELLS = (1, 3)
# The site itself, the square around it, and each smoothing.
SCALES = 2 + len(SMOOTHED_CELLS)


class Family(Enum):
    """Inputs that can be taken away together."""

    SHORT_RATES = auto()
    LONG_RATES = auto()
    OTHER_OFFENCES = auto()
    PLACES = auto()


class Around:
    """The surroundings of some units."""

    def __init__(self, units: Units, at: Ints) -> None:
        self.units, self.at, self._sites = units, at, units.sites
        self.square_at = units.grid.squares_at(units.x[at], units.y[at])
        column, row = ((v * 3 // units.grid.side).astype(int) for v in (units.x, units.y))
        width = int(np.ptp(column)) + 3
        thirds = (row - row.min() + 1) * width + column - column.min() + 1
        taken, self._third_of_site = np.unique(thirds[: units.sites], return_inverse=True)
        # The last slot stands for every third that has no site.
        slots = np.full(thirds.max() + width + 2, len(taken), np.int32)
        slots[taken] = np.arange(len(taken))
        self._slots = slots[
            np.add.outer([-width, 0, width], [-1, 0, 1]).reshape(-1, 1) + thirds[at]
        ]

    def sum(self, values: Floats) -> Floats:
        """Over the sites in the three by three thirds of a cell around each unit."""
        by_third = np.append(np.bincount(self._third_of_site, values[: self._sites]), 0)
        found: Floats = by_third.take(self._slots).sum(axis=0)
        return found


@dataclass(frozen=True)
class Source:
    """Some incidents, with weights that fade and add up to one for each cell."""

    family: Family
    events: Events
    half_life: int
    weights: Floats
    fresh_weight: float

    @classmethod
    def of(cls, history: History, family: Family, events: Events, half_life: int) -> Self:
        weights = faded(history, events, half_life)
        scale = len(history.grid) / max(weights.sum(), 1e-12)
        return cls(family, events, half_life, weights * scale, scale)

    def since(self, day: int) -> Self:
        is_later = self.events.day >= day
        return replace(self, events=self.events.where(is_later), weights=self.weights[is_later])

    def tokens(self, side: int) -> list[Token]:
        offences = np.flatnonzero(np.bincount(self.events.offence)).tolist()
        smooth = (Token(offences, self.half_life, cells * side) for cells in SMOOTHED_CELLS)
        return [
            Token(offences, self.half_life, "site"),
            Token(offences, self.half_life, "square"),
            *smooth,
        ]

    def rates(self, around: Around) -> list[Floats]:
        units, grid = around.units, around.units.grid
        here = units.total(self.events, self.weights)
        by_cell = units.by_cell(here)
        smooth = (around.square_at @ grid.smooth(by_cell, n * grid.side) for n in SMOOTHED_CELLS)
        return [here[around.at], around.sum(here), *smooth]
