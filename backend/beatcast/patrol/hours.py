"""Shares a place's risk out over the 168 hours of the week.

Each offence has its own pattern. A place departs from that as far as its own incidents show, and
else as its surroundings do: few incidents say little about the hour.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from beatcast.analysis.aoristic import WEEK_HOURS
from beatcast.analysis.arrays import Floats

SURROUNDINGS_METRES = 300
# Each is how many incidents it takes to count as much as the wider pattern.
DAILY_PRIOR = 50
WEEKLY_PRIOR = 500
SURROUNDINGS_PRIOR = 30
PLACE_PRIOR = 15
PLACE_BLUR_HOURS = 2.0
OTHER_DAYS_WEIGHT = 0.8


@dataclass(frozen=True)
class Timing:
    """`pattern` is by offence and hour, and each row adds up to 1. `tilt` is by place and hour."""

    pattern: Floats
    tilt: Floats


def surroundings(places: Floats, others: Floats) -> sparse.csr_array:
    """How much each of the others counts for each place. A place is not around itself."""
    pairs = KDTree(places).sparse_distance_matrix(
        KDTree(others), 2.5 * SURROUNDINGS_METRES, output_type="ndarray"
    )
    weights = np.exp(-0.5 * (pairs["v"] / SURROUNDINGS_METRES) ** 2) * (pairs["v"] > 1)
    return sparse.csr_array((weights, (pairs["i"], pairs["j"])), shape=(len(places), len(others)))


def offence_patterns(seen: Floats) -> Floats:
    """From incidents by offence and hour. A rare offence leans on the pattern of all."""
    seen = seen @ _blur(1.0, 0)
    overall = _shares(seen.sum(axis=0) + 1)
    daily = _shares(_daily(seen) + DAILY_PRIOR * _daily(overall))
    return _shares(seen + WEEKLY_PRIOR * _shares(daily * overall / _daily(overall)))


def tilts(seen: Floats, due: Floats, seen_around: Floats, due_around: Floats) -> Floats:
    """By place and hour: incidents seen, over those due by their offences' patterns."""
    blur = _blur(PLACE_BLUR_HOURS, OTHER_DAYS_WEIGHT)
    prior = SURROUNDINGS_PRIOR / WEEK_HOURS
    around = (seen_around @ blur + prior) / (due_around @ blur + prior)
    prior = PLACE_PRIOR / WEEK_HOURS
    return (seen @ blur + prior * around) / (due @ blur + prior)


def weekday_pattern(by_weekday: Floats) -> Floats:
    """All that dates alone can tell."""
    return _shares(np.repeat(by_weekday + DAILY_PRIOR, 24))


def _blur(hours: float, other_days: float) -> Floats:
    """Spreads each hour over those beside it, and over the same hours of the other days."""
    apart = np.subtract.outer(np.arange(WEEK_HOURS), np.arange(WEEK_HOURS))

    def bell(period: int) -> Floats:
        distance = (apart + period / 2) % period - period / 2
        return np.exp(-0.5 * (distance / hours) ** 2)

    return _shares((1 - other_days) * bell(WEEK_HOURS) + other_days * bell(24))


def _daily(by_hour: Floats) -> Floats:
    """The same total, with every day of the week alike."""
    return np.tile(by_hour.reshape(*by_hour.shape[:-1], 7, 24).mean(axis=-2), 7)


def _shares(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=-1, keepdims=True))
