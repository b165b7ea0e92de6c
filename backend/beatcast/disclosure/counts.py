"""Counts over time, and cells as rings."""

from calendar import monthrange
from datetime import date
from typing import Literal

import polars as pl
from pydantic import BaseModel

from beatcast.analysis.periods import Span
from beatcast.analysis.projection import Projection
from beatcast.analysis.squares import Squares
from beatcast.disclosure.gate import Gate, IncidentFilter
from beatcast.disclosure.policy import Permission
from beatcast.disclosure.trends.arrivals import Arrivals
from beatcast.store.agency import Agency, get_agency
from beatcast.store.counts import count_by
from beatcast.store.incidents import Incident

Ring = list[list[float]]
Unit = Literal["day", "week", "month"]


class Cell(BaseModel):
    ring: Ring
    value: float


class Bucket(BaseModel):
    """An incomplete bucket lacks days, or is still filling with late reports."""

    first_day: date
    last_day: date
    count: int
    complete: bool


class Timeline(BaseModel):
    unit: Unit
    buckets: list[Bucket]


def as_squares(table: pl.DataFrame, side: int) -> Squares:
    return Squares(table["x"].to_numpy(), table["y"].to_numpy(), table["angle"].to_numpy(), side)


def as_cells(squares: pl.DataFrame, value: str, srid: int, side: int) -> list[Cell]:
    rings = Projection(srid).rings(as_squares(squares, side))[:, :4]
    values = squares[value].cast(float).round_sig_figs(4)
    return [
        Cell(ring=ring, value=value) for ring, value in zip(rings.tolist(), values, strict=True)
    ]


def timeline(gate: Gate, wanted: IncidentFilter) -> Timeline:
    session = gate.open(Permission.MASKED_RECORDS)
    agency = get_agency(session)
    selection = gate.select(wanted)
    daily = count_by(session, selection, Incident.day)
    if agency.first_day is None or agency.last_day is None:
        return Timeline(unit="day", buckets=[])
    first = max(agency.first_day, wanted.first_day or date.min)
    last = min(agency.last_day, wanted.last_day or date.max)
    length = (last - first).days
    unit: Unit = "month" if agency.by_month or length > 3000 else "week" if length > 180 else "day"
    found = bucketed(daily, agency, first, last, unit)
    known = Arrivals(session, gate.select(IncidentFilter())).of(selection)
    for bucket in found.buckets:
        bucket.complete &= known.state(Span(bucket.first_day, bucket.last_day)) == "whole"
    return found


def bucketed(
    daily: dict[date, int],
    agency: Agency,
    first: date,
    last: date,
    unit: Unit,
) -> Timeline:
    days = pl.date_range(first, last, eager=True)
    # Weeks are counted back from the last day, so that the newest is whole.
    keys = {"day": days, "week": (last - days).dt.total_days() // 7, "month": days.dt.month_start()}
    missing = set(agency.missing_days)
    buckets = []
    for part in pl.DataFrame({"day": days, "key": keys[unit]}).partition_by("key"):
        span: list[date] = part["day"].to_list()
        due = {"day": 1, "week": 7, "month": monthrange(span[0].year, span[0].month)[1]}[unit]
        is_whole = len(span) == due and missing.isdisjoint(span)
        count = sum(daily.get(day, 0) for day in span)
        complete = is_whole and span[-1] != agency.last_day
        buckets.append(Bucket(first_day=span[0], last_day=span[-1], count=count, complete=complete))
    return Timeline(unit=unit, buckets=buckets)
