"""What every method promises. tests/forecasting/test_contract.py holds each one to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Floats
from beatcast_worker.forecasting.history import History


@dataclass(frozen=True)
class Prediction:
    """Expected counts on the history's units, and the named parts they are the sum of, if any.

    `findings` say in words what the method learned or chose.
    """

    expected: Floats
    contributions: dict[str, Floats] = field(default_factory=dict)
    findings: Sequence[str] = ()

    @classmethod
    def sum_of(cls, contributions: dict[str, Floats], findings: Sequence[str] = ()) -> Self:
        return cls(np.sum(list(contributions.values()), axis=0), contributions, findings)


# A model predicts for any later history of the same problem.
Model = Callable[[History], Prediction]
# A method is a function `fit(history, seed)` that returns a model.
Fit = Callable[[History, int], Model]
