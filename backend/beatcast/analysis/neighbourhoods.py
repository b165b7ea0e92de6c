"""Sums over the cells around each cell, and testing many of them at once."""

import numpy as np
from scipy.ndimage import convolve
from scipy.stats import false_discovery_control

from beatcast.analysis.arrays import Flags, Floats

FALSE_DISCOVERY_RATE = 0.05


class Neighbourhoods:
    """For each cell inside a raster, those whose centres lie within `radius` cells, itself too.

    Values are flat arrays, one number per cell inside.
    """

    def __init__(self, inside: Flags, radius: float) -> None:
        offsets = np.arange(-int(radius), int(radius) + 1)
        self._inside, self._disc = inside, np.hypot(*np.meshgrid(offsets, offsets)) <= radius
        self.sizes = self.sums(np.ones(inside.sum()))

    def sums(self, values: Floats) -> Floats:
        raster = np.zeros(self._inside.shape)
        raster[self._inside] = values
        return convolve(raster, self._disc.astype(float), mode="constant")[self._inside]


def adjusted(p: Floats) -> Floats:
    """By Benjamini and Hochberg: the lowest false-discovery rate at which each would be kept."""
    return np.atleast_1d(false_discovery_control(np.clip(p, 0, 1))) if len(p) else p
