"""Chooses a method's settings by how well they would have foretold the last year."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from beatcast.analysis.arrays import Floats
from beatcast_worker.forecasting.history import History

T = TypeVar("T")


def best_setting(
    history: History, settings: Sequence[T], cells: Callable[[History, T], Floats]
) -> T:
    """The first wins when there is no past to test on."""
    scores = np.zeros(len(settings))
    for past, followed in history.examples(13, days=28):
        for index, setting in enumerate(settings):
            rates = cells(past, setting)
            # The floor keeps one incident in an empty corner from deciding.
            shares = rates[followed.cell] / (rates.sum() or 1) + 0.02 / len(rates)
            scores[index] += np.log(shares).sum()
    return settings[int(scores.argmax())]
