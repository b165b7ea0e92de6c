"""What every method promises. tests/forecasting/test_contract.py holds each one to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Floats
from beatcast_worker.forecasting.history import History


@dataclass(frozen=True)
class Prediction:
    """Expected counts per cell, and the named parts they are the sum of, if it has any."""

    expected: Floats
    contributions: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def sum_of(cls, contributions: dict[str, Floats]) -> Self:
        return cls(np.sum(list(contributions.values()), axis=0), contributions)


# A model predicts for any history of the same area, on that history's own grid and origin.
Model = Callable[[History], Prediction]
# A method is a module with a function `fit(history, seed)` that returns a model.
Fit = Callable[[History, int], Model]
