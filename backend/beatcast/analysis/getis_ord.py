"""Getis-Ord Gi*: neighbourhoods with more incidents than their share, or fewer."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, bdtrc, ndtr

from beatcast.analysis.arrays import Floats, Ints
from beatcast.analysis.neighbourhoods import FALSE_DISCOVERY_RATE, Neighbourhoods, adjusted


class GiStar(NamedTuple):
    """`p` is two-sided, and adjusted for false discoveries."""

    nearby: Floats
    expected: Floats
    z: Floats
    p: Floats

    @property
    def state(self) -> Ints:
        """1 where hot, -1 where cold, else 0."""
        return np.asarray(np.sign(self.z) * (self.p <= FALSE_DISCOVERY_RATE), np.int64)


def gi_star(counts: Floats, around: Neighbourhoods) -> GiStar:
    n, total, sizes = len(counts), int(counts.sum()), around.sizes
    nearby, expected = around.sums(counts), sizes * counts.mean()
    spread = counts.std() * np.sqrt(sizes * (n - sizes) / max(n - 1, 1))
    z = np.divide(nearby - expected, spread, out=np.zeros(n), where=spread > 0)
    # Where incidents are few, z is far from normal, and two that fall together by chance would
    # make a hot spot. So a cell must also be unlikely if each incident fell on any cell alike.
    # That is dear to work out, and many cells are alike in their sum and their size.
    _, first, alike = np.unique(nearby * (n + 1) + sizes, return_index=True, return_inverse=True)
    found, share, is_high = nearby[first].astype(int), sizes[first] / n, z[first] > 0
    scattered = bdtr(found, total, share, where=~is_high, out=np.empty(len(first)))
    bdtrc(found - 1, total, share, where=is_high, out=scattered)
    p = 2 * np.maximum(ndtr(-np.abs(z)), scattered[alike])
    return GiStar(nearby, expected, z, adjusted(p))
