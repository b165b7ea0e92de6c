"""The one feature builder that the learned methods share. It has no demographic input."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from beatcast.analysis.arrays import Floats, Ints
from beatcast_worker.forecasting.events import Events, Units
from beatcast_worker.forecasting.history import History
from beatcast_worker.forecasting.rates import HALF_LIVES, YEAR, fading_weights

Matrix = NDArray[np.float32]

OTHER_HALF_LIVES = (28, 364, 1456)
RECENT_HALF_LIFE = 28
SINGLED_OUT_OFFENCES = 5
KINDS_OF_PLACE = 12
# The unit itself, the square around it, and smoothing over 1 and 3 cells.
SCALES = ("here", "nearby", "nearby", "nearby")
BACKGROUND = "Area-wide background"


@dataclass(frozen=True)
class Rows:
    """A row per unit. `tokens` are past rates, scaled so that the average cell has 1.

    As shares of the whole they keep their meaning when crime rises or falls. `features` holds
    their logarithms, then places, the calendar and the weather.
    """

    features: Matrix
    tokens: Matrix

    @property
    def is_site(self) -> Matrix:
        return self.features[:, :1]


class FeatureBuilder:
    """Fixes the columns on one history, then gives rows for any units of any history."""

    def __init__(self, history: History) -> None:
        counts = np.bincount(history.others.offence)
        commonest = np.argsort(-counts, kind="stable")[:SINGLED_OUT_OFFENCES]
        self._offences: Ints = commonest[(counts[commonest] > 0) & (np.count_nonzero(counts) > 1)]
        self._other_half_lives = OTHER_HALF_LIVES if len(history.others) else ()
        self._has_weather = len(history.weather) > 0
        kinds = sorted(history.places, key=lambda kind: -len(history.places[kind]))
        self._places = [KDTree(history.places[kind]) for kind in kinds[:KINDS_OF_PLACE]]
        sources = [
            *(
                "Recent incidents" if h <= RECENT_HALF_LIFE else "Long-run record"
                for h in HALF_LIVES
            ),
            *["Other offences"] * (len(self._other_half_lives) + len(self._offences)),
        ]
        # What each token counts toward in an explanation.
        self.factors = [
            BACKGROUND,
            *(f"{source} {scale}" for source in sources for scale in SCALES),
        ]

    def rows(self, history: History, at: Ints) -> Rows:
        units, others = history.units, history.others
        around = _Around(units, at)
        sources = [
            *((history.target, half_life) for half_life in HALF_LIVES),
            *((others, half_life) for half_life in self._other_half_lives),
            *((others.where(others.offence == kind), 2 * YEAR) for kind in self._offences),
        ]
        tokens: list[Floats] = [np.ones(len(at))]
        features = [(at < units.sites).astype(float), np.log1p(around.sum(np.ones(len(units))))]
        for events, half_life in sources:
            rates, one_incident = _rates(history, events, half_life, around)
            tokens += rates
            floor = 0.3 * one_incident + 0.01
            features += [np.log(rate + floor) for rate in rates[:2]]
            features += [np.log(rate + 0.05 + floor / 20) for rate in rates[2:]]
        points = np.column_stack([units.x[at], units.y[at]])
        for tree in self._places:
            metres = tree.query(points, distance_upper_bound=1000)[0]
            features.append(np.log(20 + np.minimum(metres, 1000)))
        features += [np.full(len(at), value) for value in self._of_the_period(history)]
        return Rows(np.array(features, np.float32).T, np.array(tokens, np.float32).T)

    def _of_the_period(self, history: History) -> list[float]:
        period = np.arange(history.origin, history.origin + history.days)
        turn = 2 * np.pi * period / 365.2425
        # Day 1 was a Monday, so these are Fridays and Saturdays.
        weekend = np.isin(period % 7, (5, 6)).mean()
        planned = np.isin(period, history.event_days).mean()
        values = [np.sin(turn).mean(), np.cos(turn).mean(), weekend, planned]
        if self._has_weather:
            values += [day[~np.isnan(day)][-7:].sum() / 7 for day in history.weather.T[1:]]
        return values


class _Around:
    """The surroundings of some units."""

    def __init__(self, units: Units, at: Ints) -> None:
        self.at, self._sites = at, units.sites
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


def _rates(
    history: History, events: Events, half_life: int, around: _Around
) -> tuple[list[Floats], float]:
    """The rate at each of the scales, and what the freshest incident adds to it."""
    units, grid = history.units, history.grid
    weights = fading_weights(history, events, half_life)
    weights *= len(grid) / max(weights.sum(), 1e-12)
    here = units.total(events, weights)
    by_cell = units.by_cell(here)
    smooth = (around.square_at @ grid.smooth(by_cell, cells * grid.side) for cells in (1, 3))
    return [here[around.at], around.sum(here), *smooth], float(weights.max(initial=0))
