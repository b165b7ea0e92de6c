"""Local Moran's I: cells that are like their neighbours, and cells that stand out from them."""

from typing import NamedTuple

import numpy as np
from scipy.signal import fftconvolve

from beatcast.analysis.arrays import Flags, Floats, Ints
from beatcast.analysis.neighbourhoods import Neighbourhoods


class LocalMoran(NamedTuple):
    """`p` is two-sided, and not adjusted."""

    value: Floats
    neighbours_mean: Floats
    is_high: Flags
    among_high: Flags
    p: Floats


def local_moran(counts: Floats, around: Neighbourhoods) -> LocalMoran:
    """With equal weights that add up to 1 for each cell."""
    sums, sizes = around.sums(counts) - counts, around.sizes - 1
    mean = counts.mean()
    lag = np.divide(sums, sizes, out=np.full(len(counts), mean), where=sizes > 0)
    value = (counts - mean) * (lag - mean) * (len(counts) - 1) / (counts.var() * len(counts) or 1)
    below, above = _tails(counts.astype(np.int64), sums.astype(np.int64), sizes.astype(np.int64))
    p = np.clip(2 * np.where(lag > mean, above, below), 0, 1)
    return LocalMoran(value, lag, counts > mean, lag > mean, p)


def _tails(counts: Ints, sums: Ints, sizes: Ints) -> tuple[Floats, Floats]:
    """The chances that so many cells, drawn at random, add up to at most and at least each sum.

    Worked out rather than sampled: 999 permutations give no p under 0.001, which is too coarse to
    control false discoveries among thousands of cells.
    """
    length = sums.max() + 1
    one_cell = np.bincount(counts)[:length] / len(counts)
    chances: Floats = np.zeros(length)
    chances[0] = 1
    below, above = np.ones(len(sums)), np.ones(len(sums))
    for size in range(1, sizes.max() + 1):
        chances = fftconvolve(chances, one_cell)[:length]
        at_most, here = np.cumsum(chances), sizes == size
        below[here] = at_most[sums[here]]
        above[here] = 1 - below[here] + chances[sums[here]]
    return below, above
