"""The one feature builder that the learned methods share. It has no demographic input."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from beatcast.analysis.arrays import Floats, Ints
from beatcast_worker.forecasting.contract import Matrix
from beatcast_worker.forecasting.history import History
from beatcast_worker.forecasting.rates import HALF_LIVES, YEAR
from beatcast_worker.forecasting.sources import SCALES, Around, Family, Source

OTHER_HALF_LIVES = (28, 364, 1456)
SHORT_HALF_LIFE = 28
SINGLED_OUT_OFFENCES = 5
KINDS_OF_PLACE = 12
PLACE_METRES, FAR_METRES = 70, 1000


@dataclass(frozen=True)
class Layout:
    """The family of each feature and token, and each feature where there is nothing at all."""

    features: list[Family | None]
    tokens: list[Family | None]
    empty: Matrix


@dataclass(frozen=True)
class Rows:
    """A row per unit. `tokens` are rates, scaled so that the average cell has 1.

    As shares of the whole they keep their meaning when crime rises or falls. They are a constant,
    then each source at each scale, then each kind of place. `features` holds their logarithms,
    the calendar and the weather.
    """

    features: Matrix
    tokens: Matrix
    layout: Layout

    @property
    def is_site(self) -> Matrix:
        return self.features[:, :1]

    def without(self, families: Collection[Family]) -> Self:
        features, tokens = (
            [family in families for family in columns]
            for columns in (self.layout.features, self.layout.tokens)
        )
        return replace(
            self,
            features=np.where(features, self.layout.empty, self.features),
            tokens=np.where(tokens, np.float32(0), self.tokens),
        )


class FeatureBuilder:
    """Fixes the columns on one history, then gives rows for any units of any history."""

    def __init__(self, history: History) -> None:
        counts = np.bincount(history.others.offence)
        commonest = np.argsort(-counts, kind="stable")[:SINGLED_OUT_OFFENCES]
        self._offences: Ints = commonest[(counts[commonest] > 0) & (np.count_nonzero(counts) > 1)]
        self._other_half_lives = OTHER_HALF_LIVES if len(history.others) else ()
        self.has_weather = len(history.weather) > 0
        kinds = sorted(history.places, key=lambda kind: -len(history.places[kind]))
        self.places = {kind: KDTree(history.places[kind]) for kind in kinds[:KINDS_OF_PLACE]}
        centres = np.column_stack([history.grid.west, history.grid.south]) + history.grid.side / 2
        self._usual_nearness = [
            np.exp(-metres / PLACE_METRES).mean() + 1e-3 for metres in self._distances(centres)
        ]

    def sources(self, history: History) -> list[Source]:
        others = history.others
        own = (
            (Family.SHORT_RATES if h <= SHORT_HALF_LIFE else Family.LONG_RATES, history.target, h)
            for h in HALF_LIVES
        )
        together = ((Family.OTHER_OFFENCES, others, h) for h in self._other_half_lives)
        singly = (
            (Family.OTHER_OFFENCES, others.where(others.offence == kind), 2 * YEAR)
            for kind in self._offences
        )
        return [Source.of(history, *source) for source in (*own, *together, *singly)]

    def rows(self, history: History, at: Ints, sources: list[Source] | None = None) -> Rows:
        units = history.units
        around = Around(units, at)
        tokens: list[Floats] = [np.ones(len(at))]
        features = [(at < units.sites).astype(float), np.log1p(around.sum(np.ones(len(units))))]
        families: list[Family | None] = []
        empty = [0.0, 0.0]
        for source in sources or self.sources(history):
            rates = source.rates(around)
            floor = 0.3 * source.weights.max(initial=0) + 0.01
            floors = [floor, floor, 0.05 + floor / 20, 0.05 + floor / 20]
            tokens += rates
            features += [np.log(rate + least) for rate, least in zip(rates, floors, strict=True)]
            empty += np.log(floors).tolist()
            families += [source.family] * SCALES
        distances = self._distances(np.column_stack([units.x[at], units.y[at]]))
        for metres, usual in zip(distances, self._usual_nearness, strict=True):
            tokens.append(np.exp(-metres / PLACE_METRES) / usual)
            features.append(np.log(20 + metres))
            empty.append(np.log(20 + FAR_METRES))
            families.append(Family.PLACES)
        period = self._of_the_period(history)
        features += [np.full(len(at), value) for value in period]
        layout = Layout(
            [None, None, *families, *[None] * len(period)],
            [None, *families],
            np.array(empty + period, np.float32),
        )
        return Rows(np.array(features, np.float32).T, np.array(tokens, np.float32).T, layout)

    def _distances(self, points: Floats) -> list[Floats]:
        return [
            np.minimum(tree.query(points, distance_upper_bound=FAR_METRES)[0], FAR_METRES)
            for tree in self.places.values()
        ]

    def _of_the_period(self, history: History) -> list[float]:
        period = history.period
        turn = 2 * np.pi * period / 365.2425
        # Day 1 was a Monday, so these are Fridays and Saturdays.
        weekend = np.isin(period % 7, (5, 6)).mean()
        planned = np.isin(period, history.event_days).mean()
        values = [np.sin(turn).mean(), np.cos(turn).mean(), weekend, planned]
        if self.has_weather:
            values += [day[~np.isnan(day)][-7:].sum() / 7 for day in history.weather.T[1:]]
        return values
