"""Squares at any angle, in metres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from beatcast.analysis.arrays import Floats, Ints


def turned(x: Floats, y: Floats, degrees: ArrayLike) -> tuple[Floats, Floats]:
    """Anticlockwise about the origin."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return x * cos - y * sin, x * sin + y * cos


@dataclass(frozen=True)
class Squares:
    """By their centres. They do not overlap."""

    x: Floats
    y: Floats
    angle: Floats
    side: int

    def __len__(self) -> int:
        return len(self.x)

    def corners(self) -> tuple[Floats, Floats]:
        """A closed, anticlockwise ring for each."""
        along, across = np.array([[-1, 1, 1, -1, -1], [-1, -1, 1, 1, -1]]) * self.side / 2
        east, north = turned(along, across, self.angle[:, None])
        return self.x[:, None] + east, self.y[:, None] + north

    def holding(self, x: Floats, y: Floats) -> Ints:
        """The square that holds each point, or -1."""
        points = KDTree(np.column_stack([x, y]), balanced_tree=False)
        centres = KDTree(np.column_stack([self.x, self.y]))
        pairs = centres.sparse_distance_matrix(points, 0.71 * self.side, output_type="ndarray")
        square, point = pairs["i"], pairs["j"]
        offsets = turned(x[point] - self.x[square], y[point] - self.y[square], -self.angle[square])
        inside = np.abs(offsets).max(axis=0, initial=0) <= self.side / 2
        found = np.full(len(x), -1)
        found[point[inside]] = square[inside]
        return found
