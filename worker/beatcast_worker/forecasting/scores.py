"""Measures of one period's forecast. Cells with equal scores share their places."""

import numpy as np
from scipy.special import xlogy

from beatcast.analysis.arrays import Floats, Ints


def tie_groups(scores: Floats) -> Ints:
    """Each cell's rank among the distinct scores, 0 for the highest."""
    # Equal counts that were added up in another order differ in the last bits.
    return np.unique(-np.round(scores / (scores.max() or 1), 10), return_inverse=True)[1]


def flagged_shares(groups: Ints, count: int, areas: Floats) -> Floats:
    """How much of each cell is flagged when `count` are. `areas` is their share in the area."""
    sizes = np.bincount(groups)
    last = min(int(np.searchsorted(np.cumsum(sizes), count)), len(sizes) - 1)
    left, tied = count - sizes[:last].sum(), groups == last
    return np.where(tied, min(1.0, left / max(areas[tied].sum(), 1e-12)), groups < last)


def running(groups: Ints, values: Floats) -> Floats:
    """The sum of the values as ever more groups are flagged, starting with none."""
    return np.concatenate([[0.0], np.cumsum(np.bincount(groups, values))])


def auc(false_positives: Floats, true_positives: Floats) -> float:
    """From the running counts of quiet and of hit cells."""
    pairs = false_positives[-1] * true_positives[-1]
    return float(np.trapezoid(true_positives, false_positives) / pairs) if pairs else 0.5


def poisson_deviance(counts: Floats, expected: Floats) -> float:
    """Rates are floored at 1% of the mean, since one incident on a zero would be infinite."""
    rates = np.maximum(expected, max(expected.mean() / 100, 1e-12))
    return float(2 * np.mean(xlogy(counts, counts / rates) - counts + rates))
