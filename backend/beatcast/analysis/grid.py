"""Square cells over the study area, anchored at the projection's origin."""

import numpy as np
import shapely
from scipy import sparse
from scipy.ndimage import gaussian_filter
from shapely.geometry.base import BaseGeometry

from beatcast.analysis.arrays import Floats, Ints
from beatcast.errors import Refusal

MAX_SQUARES = 1_500_000


class Grid:
    """The cells that touch the area. Values on a grid are flat arrays, one number per cell."""

    def __init__(self, area: BaseGeometry, side: int) -> None:
        self.area, self.side = area, side
        west, south, east, north = shapely.bounds(area)
        self._west = int(west // side) * side
        self._south = int(south // side) * side
        self.shape = (int((north - self._south) // side) + 1, int((east - self._west) // side) + 1)
        if self.shape[0] * self.shape[1] > MAX_SQUARES:
            raise Refusal(
                f"The study area spans more than {MAX_SQUARES:,} cells of {side} m. "
                "Choose larger cells, or a smaller boundary."
            )
        rows, columns = np.indices(self.shape)
        x, y = self._west + columns * side, self._south + rows * side
        shapely.prepare(area)
        self.inside = shapely.intersects_xy(area, x + side / 2, y + side / 2)
        near = shapely.buffer(area, side * 0.75)
        edge = ~self.inside & shapely.intersects_xy(near, x + side / 2, y + side / 2)
        squares = shapely.box(x[edge], y[edge], x[edge] + side, y[edge] + side)
        self.inside[edge] = shapely.intersects(area, squares)
        self.west: Ints = x[self.inside]
        self.south: Ints = y[self.inside]
        # A frame of -1 around the raster catches the points beyond it.
        self._index = np.full((self.shape[0] + 2, self.shape[1] + 2), -1)
        self._index[1:-1, 1:-1][self.inside] = np.arange(len(self))
        self._kept_share: dict[float, Floats] = {}

    def __len__(self) -> int:
        return len(self.west)

    def cell_of(self, x: Ints, y: Ints) -> Ints:
        """The cell that holds each point, or -1."""
        row = np.clip((y - self._south) // self.side + 1, 0, self.shape[0] + 1)
        column = np.clip((x - self._west) // self.side + 1, 0, self.shape[1] + 1)
        return self._index[row, column]

    def total(self, cells: Ints, weights: Floats | None = None) -> Floats:
        """The sum of the weights in each cell."""
        return np.bincount(cells + 1, weights, len(self) + 1)[1:].astype(float)

    def squares_at(self, x: Floats, y: Floats) -> sparse.csr_array:
        """For a cell-sized square centred on each point, the share it holds of each cell."""
        column, east = np.divmod(x / self.side - 0.5, 1)
        row, north = np.divmod(y / self.side - 0.5, 1)
        right, up = np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1])
        corners = ((column[:, None] + right) * self.side, (row[:, None] + up) * self.side)
        cells = self.cell_of(corners[0].astype(int), corners[1].astype(int))
        shares = np.abs(1 - right - east[:, None]) * np.abs(1 - up - north[:, None]) * (cells >= 0)
        layout = (shares.ravel(), np.maximum(cells, 0).ravel(), 4 * np.arange(len(x) + 1))
        return sparse.csr_array(layout, shape=(len(x), len(self)))

    def shares_inside(self, area: BaseGeometry) -> Floats:
        """How much of each cell lies in the area, from 25 points in it."""
        shapely.prepare(area)
        steps = (np.arange(5) + 0.5) * self.side / 5
        x, y = self.west[:, None, None] + steps[:, None], self.south[:, None, None] + steps
        return np.asarray(shapely.intersects_xy(area, x, y).mean(axis=(1, 2)))

    def raster(self, values: Floats) -> Floats:
        raster = np.zeros(self.shape)
        raster[self.inside] = values
        return raster

    def smooth(self, values: Floats, metres: float) -> Floats:
        """Spread by a Gaussian of that standard deviation. Nothing is lost over the border."""
        sigma = metres / self.side
        if sigma not in self._kept_share:
            kept = gaussian_filter(self.inside.astype(float), sigma, mode="constant")
            self._kept_share[sigma] = kept[self.inside]
        raster = self.raster(values / self._kept_share[sigma])
        return gaussian_filter(raster, sigma, mode="constant")[self.inside]
