"""The runner. It alone holds the future; a live forecast is a backtest with one origin."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from beatcast.analysis.coverage import DUE_IN_A_GAP
from beatcast.analysis.grid import Grid
from beatcast.domain import Placement, Progress
from beatcast.errors import Refusal
from beatcast_worker.forecasting.contract import Fit
from beatcast_worker.forecasting.history import MIN_HISTORY_DAYS, Events, History
from beatcast_worker.forecasting.placement import as_table, best_boxes, candidate_grids

MIN_INCIDENTS = 10
MAX_LAG_DAYS = 92


@dataclass(frozen=True)
class Problem:
    """All incidents, whenever they became known, and what is asked about them."""

    name: str
    grid: Grid
    target: Events
    others: Events
    by_month: bool
    # In square metres. The grid is a little larger, since it covers the border.
    area: float
    days: int
    boxes: int
    placement: Placement

    def history(self, origin: date) -> History:
        history = History.as_of(
            self.grid, origin.toordinal(), self.days, self.target, self.others, self.by_month
        )
        _refuse_thin(history, self.name, origin)
        return history


@dataclass(frozen=True)
class Period:
    origin: date
    cells: pl.DataFrame
    boxes: pl.DataFrame
    notes: list[str]


def run(
    problem: Problem, fit: Fit, origins: Sequence[date], progress: Progress, seed: int = 0
) -> Iterator[Period]:
    """Fits once, on what was known at the first origin."""
    first = problem.history(origins[0])
    progress(0.2, "Learning from the past")
    model = fit(first, seed)
    grids = candidate_grids(problem.grid, problem.placement)
    for done, origin in enumerate(origins):
        progress(0.7 + 0.25 * done / len(origins), "Placing the hotspot boxes")
        history = problem.history(origin)
        tables = [as_table(grid, model(history.on(grid))) for grid in grids]
        squares = pl.concat(tables)
        if not (squares["expected"].is_finite() & (squares["expected"] >= 0)).all():
            raise Refusal("The method failed: it gave impossible counts. Try another method.")
        boxes = best_boxes(squares, problem.grid.side, problem.boxes)
        yield Period(origin, tables[0], boxes, _notes(history))


def _refuse_thin(history: History, name: str, origin: date) -> None:
    if history.by_month and history.days < 28:
        raise Refusal("The incidents are dated only by month. Forecast 28 days or more.")
    if not len(history.target):
        raise Refusal(f"There is no history of {name} on the map before {origin}.")
    observed = history.observed
    usable = len(history.target.between(observed[0], history.origin))
    if usable < MIN_INCIDENTS or len(observed) < MIN_HISTORY_DAYS:
        raise Refusal(
            f"There is too little history of {name} before {origin}. A forecast needs "
            f"{MIN_INCIDENTS} incidents on the map and {MIN_HISTORY_DAYS} days of data."
        )
    last = int(history.target.known.max())
    silence = history.origin - 1 - last
    due = silence * len(history.target.between(last - 364, last + 1)) / min(365, len(observed))
    if (silence > MAX_LAG_DAYS and due > 3 * DUE_IN_A_GAP) or history.origin - observed[
        -1
    ] > MAX_LAG_DAYS:
        raise Refusal(
            f"There is no recent history for {origin}: the records of {name} end on "
            f"{date.fromordinal(last)}. Import newer data, or choose an earlier date."
        )


def _notes(history: History) -> list[str]:
    notes = []
    if (lag := history.origin - 1 - history.observed[-1]) > 0:
        notes.append(f"The last {lag} day(s) before the period have no data, and were left out.")
    if len(history.observed) < 182 or len(history.target) < 100:
        notes.append("The history is thin, so the ranking of places is rough.")
    return notes
