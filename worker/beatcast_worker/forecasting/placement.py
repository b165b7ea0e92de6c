"""Chooses the hotspot boxes."""

from itertools import product

import numpy as np
import polars as pl

from beatcast.analysis.grid import Grid
from beatcast.domain import Placement
from beatcast_worker.forecasting.contract import Prediction


def as_table(grid: Grid, prediction: Prediction) -> pl.DataFrame:
    """A row per cell: its south-west corner in metres, what is expected, and the parts of that."""
    corners = {"west": grid.west, "south": grid.south}
    return pl.DataFrame(corners | {"expected": prediction.expected} | prediction.contributions)


def candidate_grids(grid: Grid, placement: Placement) -> list[Grid]:
    """A free box may sit at any third of a cell. The grid itself comes first."""
    steps = (0,) if placement == "grid" else (0, grid.side // 3, 2 * grid.side // 3)
    return [grid.shifted(*shift) if any(shift) else grid for shift in product(steps, repeat=2)]


def best_boxes(squares: pl.DataFrame, side: int, count: int) -> pl.DataFrame:
    """Greedily, the highest squares that do not overlap. None where nothing is expected."""
    ranked = squares.filter(pl.col("expected") > 0).sort(
        "expected", descending=True, maintain_order=True
    )
    corners = ranked.select("west", "south").to_numpy()
    chosen: list[int] = []
    for index, corner in enumerate(corners):
        if (np.abs(corners[chosen] - corner).max(axis=1) >= side).all():
            chosen.append(index)
        if len(chosen) == count:
            break
    return ranked[chosen]
