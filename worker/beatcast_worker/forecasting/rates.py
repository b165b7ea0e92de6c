"""Rates that fade with age, and the area-wide total that is learned from them."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from beatcast.analysis.arrays import Floats
from beatcast_worker.forecasting.events import Events
from beatcast_worker.forecasting.history import History

HALF_LIVES = (7, 28, 112, 364, 1456)
YEAR = 364


def fading_weights(history: History, events: Events, half_life: float) -> Floats:
    """What each incident adds to a rate for the horizon that forgets with this half-life."""
    last = history.observed[-1]
    fading = 0.5 ** (np.arange(last - history.observed[0] + 1) / half_life)
    exposure = fading[last - history.observed].sum()
    # Incidents from before the covered time get the zero at the end.
    by_age: Floats = np.append(fading * history.days / exposure, 0)
    return np.asarray(by_age.take(last - events.day, mode="clip"))


def levels(history: History) -> Floats:
    """Guesses at the area-wide total: each fading rate, and the long one adjusted for season."""
    totals = [fading_weights(history, history.target, h).sum() for h in HALF_LIVES]
    totals.append(totals[HALF_LIVES.index(YEAR)] * _season(history))
    return np.multiply(totals, _weekdays(history))


def fit_total(guesses: Floats, counts: Floats) -> Callable[[History], float]:
    """From past `levels` and the totals that followed them."""
    guesses = guesses.reshape(-1, len(HALF_LIVES) + 1)
    weights = poisson_weights(guesses, counts, guesses.sum(axis=0))
    return lambda now: float(levels(now) @ weights)


def poisson_weights(rows: Floats, counts: Floats, exposure: Floats) -> Floats:
    """Weights w > 0 for rates `rows @ w`, where `exposure @ w` is the sum of all rates.

    A weak prior pulls them toward equal shares, which is all that a short history can support.
    """

    def loss_and_slope(logs: Floats) -> tuple[float, Floats]:
        weights = np.exp(logs) / len(logs)
        rates = rows @ weights + 1e-30
        loss = exposure @ weights - counts @ np.log(rates) + logs @ logs / 8
        slope = (exposure - (counts / rates) @ rows) * weights + logs / 4
        return float(loss), slope

    bounds = [(-15.0, 10.0)] * len(exposure)
    best = minimize(
        loss_and_slope, np.zeros(len(exposure)), jac=True, method="L-BFGS-B", bounds=bounds
    )
    return np.exp(best.x) / len(exposure)


def _season(history: History) -> float:
    """How this time of year compared with the year around it, in the years before."""
    day, observed = history.target.day, history.observed
    middle, half = history.origin + history.days // 2, max(history.days // 2, 21)
    # A prior of twenty ordinary incidents keeps a thin history from making up a season.
    found = due = 20.0
    for then in range(middle - YEAR, observed[0], -YEAR):
        near, around = np.abs(observed - then) <= half, np.abs(observed - then) <= YEAR // 2
        if near.any() and around.sum() > YEAR / 2:
            found += np.sum(np.abs(day - then) <= half)
            due += np.sum(np.abs(day - then) <= YEAR // 2) * near.sum() / around.sum()
    return found / due


def _weekdays(history: History) -> float:
    """How the period's weekdays compare with the average day. Whole weeks give 1."""
    counts = np.bincount(history.target.day % 7, minlength=7) + 20
    period = np.arange(history.origin, history.origin + history.days) % 7
    return float(counts[period].mean() / counts.mean())
