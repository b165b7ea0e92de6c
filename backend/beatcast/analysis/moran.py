"""Moran's I: whether like values lie side by side."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import convolve
from scipy.special import ndtr

from beatcast.analysis.arrays import Flags, Floats

SHARING_AN_EDGE = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


class Moran(NamedTuple):
    value: float
    p: float


def morans_i(raster: Floats, inside: Flags) -> Moran:
    """Over the cells inside, with equal weights for rook neighbours. The two-sided p-value
    assumes normal values."""
    n = int(inside.sum())
    centred = np.where(inside, raster - raster[inside].mean(), 0)
    neighbours = convolve(inside.astype(float), SHARING_AN_EDGE, mode="constant")[inside]
    links, spread = neighbours.sum(), np.square(centred).sum()
    if n < 4 or not links or not spread:
        return Moran(0, 1)
    value = (
        n / links * (centred * convolve(centred, SHARING_AN_EDGE, mode="constant")).sum() / spread
    )
    mean, s1, s2 = -1 / (n - 1), 2 * links, 4 * np.square(neighbours).sum()
    variance = (n**2 * s1 - n * s2 + 3 * links**2) / ((n**2 - 1) * links**2) - mean**2
    return Moran(float(value), float(2 * ndtr(-abs(value - mean) / np.sqrt(variance))))
