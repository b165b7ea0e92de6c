"""Counts of all the covered past."""

from beatcast_worker.forecasting.contract import Model
from beatcast_worker.forecasting.history import History
from beatcast_worker.forecasting.methods.count import counted


def fit(history: History, seed: int) -> Model:
    return lambda now: counted(now, now.origin)
