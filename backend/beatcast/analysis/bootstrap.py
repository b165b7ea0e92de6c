"""How sure a difference in hit rate is."""

import numpy as np

from beatcast.analysis.arrays import Floats

DRAWS = 4000
LEAST_PERIODS = 12


def difference_interval(extra_hits: Floats, incidents: Floats) -> tuple[float, float] | None:
    """A 95% interval for sum(extra_hits) / sum(incidents), or None for too few periods.

    Neighbouring periods are alike, so they are drawn in blocks, wrapping around at the end.
    """
    n = len(incidents)
    if n < LEAST_PERIODS:
        return None
    length = round(n ** (1 / 3))
    starts = np.random.default_rng(0).integers(n, size=(DRAWS, -(-n // length), 1))
    drawn = (starts + np.arange(length)).reshape(DRAWS, -1)[:, :n] % n
    differences = extra_hits[drawn].sum(axis=1) / np.maximum(incidents[drawn].sum(axis=1), 1)
    low, high = np.quantile(differences, [0.025, 0.975])
    return float(low), float(high)
