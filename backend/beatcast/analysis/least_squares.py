"""A straight line through a series, with an interval that allows for runs of high or low counts."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from beatcast.analysis.arrays import Floats

FEWEST_POINTS = 8


@dataclass(frozen=True)
class Line:
    """`covariance` is that of the level at `centre` and of the slope."""

    centre: float
    level: float
    slope: float
    covariance: Floats
    critical: float

    @property
    def slope_margin(self) -> float:
        return self.critical * math.sqrt(self.covariance[1, 1])

    def at(self, steps: Floats) -> tuple[Floats, Floats]:
        """The line, and the margin of its 95% interval."""
        design = np.column_stack([np.ones(len(steps)), steps - self.centre])
        variance = ((design @ self.covariance) * design).sum(axis=1)
        return design @ [self.level, self.slope], self.critical * np.sqrt(variance.clip(0))


def fit_line(values: Floats) -> Line | None:
    """Leaves out NaN. Its errors are Newey and West's or, if larger, those of AR(1) noise."""
    known = ~np.isnan(values)
    n = int(known.sum())
    if n < FEWEST_POINTS:
        return None
    centre = float(np.flatnonzero(known).mean())
    design = np.column_stack([known, (np.arange(len(values)) - centre) * known])
    inverse = np.linalg.inv(design.T @ design)
    level, slope = inverse @ design.T @ np.nan_to_num(values)
    residuals = np.nan_to_num(values) - design @ [level, slope]
    scores, lags = design * residuals[:, None], math.ceil(math.sqrt(n))
    spread = scores.T @ scores
    for lag in range(1, lags + 1):
        shared = scores[lag:].T @ scores[:-lag]
        spread += (1 - lag / (lags + 1)) * (shared + shared.T)
    robust = inverse @ spread @ inverse * n / (n - 2)
    squares = float(residuals @ residuals)
    carried = float(residuals[1:] @ residuals[:-1]) / squares if squares else 0
    # Fitting the line takes some of the correlation out of the residuals.
    carried = min(max(carried + (2 + 4 * carried) / n, 0), 0.95)
    plain = inverse * squares / (n - 2) * (1 + carried) / (1 - carried)
    # Errors drawn from a few long runs are themselves uncertain.
    freedom = min(n - 2, 1.5 * n / (lags + 1))
    covariance = robust if robust[1, 1] > plain[1, 1] else plain
    return Line(centre, level, slope, covariance, float(special.stdtrit(freedom, 0.975)))
