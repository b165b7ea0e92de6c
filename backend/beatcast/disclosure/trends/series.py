"""Counts by week or month, each series with its least-squares trend."""

from datetime import date
from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from beatcast.analysis.arrays import Floats
from beatcast.analysis.completeness import Completeness, State
from beatcast.analysis.least_squares import Line, fit_line
from beatcast.analysis.periods import DAY, Span, Unit, periods
from beatcast.disclosure.areas import NO_DISTRICT
from beatcast.disclosure.gate import Gate, IncidentFilter
from beatcast.disclosure.policy import Permission
from beatcast.disclosure.trends.arrivals import Arrivals
from beatcast.disclosure.trends.scope import scope_of
from beatcast.store.agency import data_span
from beatcast.store.trends import count_unlocated

PER_YEAR: dict[Unit, float] = {"week": 365.25 / 7, "month": 12}
MOST_PARTS = 60
FEWEST_INCIDENTS = 30

Split = Literal["offence", "district"]


class SeriesRequest(IncidentFilter):
    """Data that is dated by the month always comes by the month."""

    unit: Unit = "week"
    by: Split = "offence"


class Point(BaseModel):
    """A period is `cut` when the chosen dates hold only a part of it."""

    first_day: date
    last_day: date
    count: int
    state: State | Literal["cut"]
    trend: tuple[float, float, float] | None = None


class Trend(BaseModel):
    """A period's count changes by `per_year` in a year, with 95% within `margin` of that."""

    mean: float
    per_year: float
    margin: float


class Part(BaseModel):
    """`counts` is null for the periods that are not whole."""

    name: str
    is_rest: bool
    total: int
    counts: list[int | None]
    trend: Trend | None


class Series(BaseModel):
    """`total` includes `outside`: incidents dated before or after the days that the data covers.

    A point's trend is its low edge, the line and its high edge.
    """

    unit: Unit
    by: Split
    total: int
    outside: int
    unlocated: int
    points: list[Point]
    trend: Trend | None
    parts: list[Part]
    more_parts: int


def series(gate: Gate, request: SeriesRequest) -> Series:
    session, scope = gate.open(Permission.MASKED_RECORDS), scope_of(gate, request)
    arrivals, chosen = Arrivals(session, scope.visible), data_span(session, scope.selection)
    unit = "month" if arrivals.by_month else request.unit
    whole = periods(chosen, unit)
    lengths = lengths_of(whole, unit)
    spans = [Span(max(it.first, chosen.first), min(it.last, chosen.last)) for it in whole]
    found = scope.count(
        session,
        [*(span.first for span in spans), chosen.last + DAY],
        by_offence=request.by == "offence",
        by_district=request.by == "district",
    )

    def fitted(rows: pl.DataFrame, known: Completeness) -> tuple[list[Point], Trend | None]:
        counts = as_array(rows, len(spans))
        points = [
            Point(first_day=span.first, last_day=span.last, count=count, state=known.state(span))
            for span, count in zip(spans, counts.astype(int).tolist(), strict=True)
        ]
        for point, span, period in zip(points, spans, whole, strict=True):
            if span != period and point.state == "whole":
                point.state = "cut"
        usable = [point.state == "whole" for point in points]
        line = fit_line(np.where(usable, counts / lengths, np.nan))
        if line is None or counts[usable].sum() < FEWEST_INCIDENTS:
            return points, None
        return points, _with_line(points, line, unit)

    points, trend = fitted(found, arrivals.of(scope.selection))
    totals = found.drop_nulls(request.by).group_by(request.by).agg(pl.sum("count"))
    parts = []
    for name, total in totals.sort("count", request.by, descending=[True, False]).rows()[
        :MOST_PARTS
    ]:
        known = arrivals.of(scope.narrowed_to(name if request.by == "offence" else None))
        own, own_trend = fitted(found.filter(pl.col(request.by) == name), known)
        counts = [point.count if point.state == "whole" else None for point in own]
        parts.append(
            Part(
                name=name, is_rest=name == NO_DISTRICT, total=total, counts=counts, trend=own_trend
            )
        )
    total = int(found["count"].sum())
    return Series(
        unit=unit,
        by=request.by,
        total=total,
        outside=total - sum(point.count for point in points),
        unlocated=count_unlocated(session, scope.selection),
        points=points,
        trend=trend,
        parts=parts,
        more_parts=totals.height - len(parts),
    )


def as_array(counts: pl.DataFrame, length: int) -> Floats:
    inside = counts.filter(pl.col("period").is_between(0, length - 1))
    return np.bincount(inside["period"], inside["count"], length).astype(float)


def lengths_of(spans: list[Span], unit: Unit) -> Floats:
    """Against the average period, so that a short February is no drop."""
    return np.array([span.days * PER_YEAR[unit] / 365.25 for span in spans])


def _with_line(points: list[Point], line: Line, unit: Unit) -> Trend:
    middle, margin = line.at(np.arange(len(points), dtype=float))
    edges = np.column_stack([middle - margin, middle, middle + margin]).clip(0).round(2)
    for point, (low, on, high) in zip(points, edges.tolist(), strict=True):
        point.trend = low, on, high
    year = PER_YEAR[unit]
    return Trend(mean=line.level, per_year=line.slope * year, margin=line.slope_margin * year)
