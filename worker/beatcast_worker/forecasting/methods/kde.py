"""Kernel density of the last 364 days, with the bandwidth that best foretold the past year."""

import numpy as np

from beatcast_worker.forecasting.contract import Model, Prediction
from beatcast_worker.forecasting.features import YEAR
from beatcast_worker.forecasting.history import History

# In order of preference: the first wins when there is no past to test on.
BANDWIDTHS = (150, 100, 250, 60, 400, 700)


def fit(history: History, seed: int) -> Model:
    examples = [
        (past.recent_rate(YEAR), past.counts(then)) for past, then in history.examples(13, days=28)
    ]

    def log_likelihood(metres: int) -> float:
        total = 0.0
        for rate, followed in examples:
            density = history.grid.smooth(rate, metres)
            # The floor keeps one incident in an empty corner from deciding.
            total += followed @ np.log(density + 0.02 * density.mean() + 1e-12)
        return total

    bandwidth = max(BANDWIDTHS, key=log_likelihood)
    return lambda now: Prediction(now.grid.smooth(now.recent_rate(YEAR), bandwidth))
