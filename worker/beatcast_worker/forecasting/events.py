"""Incidents as arrays, and the units of space that a forecast is made for."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Flags, Floats, Ints
from beatcast.analysis.attribution import spots
from beatcast.analysis.grid import Grid


@dataclass(frozen=True)
class Events:
    """In metres and day numbers. `known` is when one had occurred and been reported.

    `spot` is equal for incidents within the same hundredth of a cell.
    """

    x: Ints
    y: Ints
    day: Ints
    known: Ints
    offence: Ints
    cell: Ints
    spot: Ints

    @classmethod
    def on(cls, grid: Grid, x: Ints, y: Ints, day: Ints, known: Ints, offence: Ints) -> Self:
        spot = np.unique(spots(x, y, grid.side), return_inverse=True)[1]
        events = cls(x, y, day, known, offence, grid.cell_of(x, y), spot)
        return events.where(events.cell >= 0)

    def __len__(self) -> int:
        return len(self.day)

    def where(self, keep: Flags | Ints) -> Self:
        return type(self)(*(getattr(self, column.name)[keep] for column in fields(self)))

    def known_before(self, origin: int) -> Self:
        return self.where((self.day < origin) & (self.known < origin))

    def between(self, first: int, end: int) -> Self:
        return self.where((self.day >= first) & (self.day < end))


class Units:
    """First the sites, where incidents have happened before; then the rest of each cell.

    Crime returns to the same addresses, so knowing where in a cell they are lets a box be placed
    to take in several. Values on units are flat arrays in this order.
    """

    def __init__(self, grid: Grid, *past: Events) -> None:
        self.grid = grid
        spot, x, y, cell = (
            np.concatenate([getattr(events, name) for events in past])
            for name in ("spot", "x", "y", "cell")
        )
        visits = np.bincount(spot)
        seen = visits > 0
        self.sites = int(seen.sum())
        # The -1 at the end serves every spot beyond the last that was seen.
        self._site_of_spot = np.append(np.where(seen, np.cumsum(seen) - 1, -1), -1)
        site_x, site_y, site_cell = (
            np.bincount(spot, v)[seen] / visits[seen] for v in (x, y, cell)
        )
        # Stored metres are rounded down.
        self.x: Floats = np.concatenate([site_x + 0.5, grid.west + grid.side / 2])
        self.y: Floats = np.concatenate([site_y + 0.5, grid.south + grid.side / 2])
        self.cell: Ints = np.concatenate([site_cell.round().astype(int), np.arange(len(grid))])

    def __len__(self) -> int:
        return len(self.cell)

    def of(self, events: Events) -> Ints:
        site = self._site_of_spot.take(events.spot, mode="clip")
        return np.where(site < 0, self.sites + events.cell, site)

    def total(self, events: Events, weights: Floats | None = None) -> Floats:
        return np.bincount(self.of(events), weights, len(self)).astype(float)

    def by_cell(self, values: Floats) -> Floats:
        return self.grid.total(self.cell, values)

    def spread(self, per_cell: Floats) -> Floats:
        """Values on units that favour no site within a cell."""
        return np.concatenate([np.zeros(self.sites), per_cell])
