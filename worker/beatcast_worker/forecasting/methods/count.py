"""The count map: each cell's incidents in the last 364 days. It is what analysts use today."""

from beatcast_worker.forecasting.contract import Model, Prediction
from beatcast_worker.forecasting.features import YEAR
from beatcast_worker.forecasting.history import History


def fit(history: History, seed: int) -> Model:
    return lambda now: Prediction(now.recent_rate(YEAR))
