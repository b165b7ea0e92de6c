"""The count map: the incidents of the last 364 days. It is what analysts use today."""

from beatcast_worker.forecasting.contract import Model, Prediction
from beatcast_worker.forecasting.history import History
from beatcast_worker.forecasting.rates import YEAR


def fit(history: History, seed: int) -> Model:
    return lambda now: counted(now, YEAR)


def counted(history: History, window: int) -> Prediction:
    events, weight = history.recent(window)
    return Prediction(history.units.total(events) * weight)
