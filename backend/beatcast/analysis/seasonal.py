"""Forecasts a count series: ARIMA(0,1,1) with yearly waves, on the square-root scale."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from beatcast.analysis.arrays import Floats

WAVES = 2
# Anscombe's shift, which steadies the variance of small counts.
SHIFT = 3 / 8


@dataclass(frozen=True)
class Predictions:
    """For each period, on the square-root scale of a period of average length."""

    mean: Floats
    variance: Floats
    lengths: Floats

    @property
    def expected(self) -> Floats:
        return np.asarray((self.mean.clip(0) ** 2 + self.variance - SHIFT).clip(0) * self.lengths)

    def band(self, coverage: float = 0.95) -> tuple[Floats, Floats]:
        """In whole incidents, and never narrower than pure chance would make it."""
        tails = np.array([[1 - coverage], [1 + coverage]]) / 2
        edges = (self.mean + stats.norm.ppf(tails) * np.sqrt(self.variance)).clip(0)
        low, high = ((edges**2 - SHIFT).clip(0) * self.lengths).round()
        # Where nothing has happened yet, one incident is no alarm.
        fewest, most = np.asarray(stats.poisson.ppf(tails, self.expected.clip(0.1)))
        return np.minimum(low, fewest), np.maximum(high, most)


@dataclass(frozen=True)
class Backtest:
    """`next` predicts each period from those before it, and `far` from `horizon` periods before."""

    next: Predictions
    far: Predictions


class Model:
    """`counts` is NaN for periods that are incomplete or to come. `lengths` is 1 on average."""

    def __init__(self, counts: Floats, lengths: Floats, per_year: float | None) -> None:
        self._roots, self._lengths = np.sqrt(counts / lengths + SHIFT), lengths
        self._waves = None
        if per_year:
            angles = (
                np.outer(np.arange(len(counts)), np.arange(1, WAVES + 1)) * 2 * np.pi / per_year
            )
            self._waves = np.hstack([np.sin(angles), np.cos(angles)])

    def forecast(self) -> Predictions:
        filtered = self._filtered(len(self._roots))
        return Predictions(filtered.forecasts[0], filtered.forecasts_error_cov[0, 0], self._lengths)

    def backtest(self, first: int, horizon: int) -> Backtest:
        """From period `first` on, no prediction uses anything that came after its origin."""
        filtered = self._filtered(first)
        variance = filtered.forecasts_error_cov[0, 0]
        steps = np.linalg.matrix_power(filtered.transition[..., 0], horizon - 1)
        states = np.roll(steps @ filtered.predicted_state[:, :-1], horizon - 1, axis=1)
        far = (filtered.design[0] * states).sum(axis=0)
        far[: first + horizon - 1] = np.nan
        return Backtest(
            Predictions(filtered.forecasts[0], variance, self._lengths),
            Predictions(far, variance, self._lengths),
        )

    def _filtered(self, learn_until: int) -> Any:
        # Imported here, because it would slow the worker's start.
        from statsmodels.tsa.statespace.sarimax import SARIMAX

        def model(end: int) -> Any:
            waves = None if self._waves is None else self._waves[:end]
            # The waves' sizes are part of the state, so they too are learnt period by period.
            return SARIMAX(self._roots[:end], waves, order=(0, 1, 1), mle_regression=False)

        with warnings.catch_warnings():
            # A level that never moves lies on the edge of what the search allows.
            warnings.simplefilter("ignore")
            noise = np.nanvar(self._roots[:learn_until])
            found = [-0.99, 1e-4]
            if noise > 1e-9:
                found = model(learn_until).fit([-0.7, noise], disp=False, return_params=True)
            return model(len(self._roots)).filter(found, return_ssm=True)
