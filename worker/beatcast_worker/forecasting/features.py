"""Inputs that methods share. Each is an expected count for the horizon."""

import numpy as np

from beatcast.analysis.arrays import Floats
from beatcast_worker.forecasting.history import Events, History

HALF_LIVES = (7, 28, 112, 364, 1456)
YEAR = 364


def fading_weights(history: History, events: Events, half_life: int) -> Floats:
    """What each incident adds to a rate that forgets with this half-life."""
    last = history.observed[-1]
    fading = 0.5 ** (np.arange(last - history.observed[0] + 1) / half_life)
    exposure = fading[last - history.observed].sum()
    # Incidents from before the covered time get the zero at the end.
    age = np.clip(last - events.day, 0, len(fading))
    by_age: Floats = np.append(fading * history.days / exposure, 0)
    return by_age.take(age)


def fading_rates(history: History, events: Events) -> list[Floats]:
    """A map for each half-life."""
    cells = history.grid.cell_of(events.x, events.y)
    return [history.grid.total(cells, fading_weights(history, events, h)) for h in HALF_LIVES]


def season(history: History) -> float:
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
