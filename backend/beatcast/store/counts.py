"""Counts and bulk reads of incidents."""

from collections.abc import Sequence
from datetime import date
from typing import Any, TypeVar

import polars as pl
from sqlalchemy import ARRAY, Date, String, case, cast, func, literal, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from beatcast.domain import Precision
from beatcast.store.database import read_frame
from beatcast.store.incidents import Incident, Selection

T = TypeVar("T")


def count_by(
    session: Session, selection: Selection, column: InstrumentedAttribute[T]
) -> dict[T, int]:
    query = select(column, func.count()).where(*selection.conditions()).group_by(column)
    return dict(list(session.execute(query)))


def count_by_cell(session: Session, selection: Selection, side: int) -> pl.DataFrame:
    """By each cell's centre. Unlocated incidents come as one row without one."""
    west, south = (
        (Incident.x // side * side).label("west"),
        (Incident.y // side * side).label("south"),
    )
    query = select(west, south, func.count()).where(*selection.conditions()).group_by(west, south)
    cells = read_frame(session, query, x=pl.Int64, y=pl.Int64, count=pl.Int64)
    return cells.with_columns(pl.col("x", "y") + side / 2, angle=0.0)


def count_by_cell_and_step(
    session: Session, selection: Selection, side: int, starts: Sequence[date]
) -> pl.DataFrame:
    """By each cell's south-west corner. A step runs from one of `starts` to the next."""
    keys = (
        (Incident.x // side * side).label("west"),
        (Incident.y // side * side).label("south"),
        (func.width_bucket(Incident.day, literal(list(starts), ARRAY(Date))) - 1).label("step"),
    )
    query = select(*keys, func.count()).where(*selection.conditions(), Incident.x.is_not(None))
    return read_frame(
        session, query.group_by(*keys), x=pl.Int64, y=pl.Int64, step=pl.Int64, count=pl.Int64
    )


def count_by_point(session: Session, selection: Selection, side: int, most: int) -> pl.DataFrame:
    """By offence and the centre of each square of that side, in at most so many rows."""
    keys = (
        (Incident.x // side * side).label("west"),
        (Incident.y // side * side).label("south"),
        Incident.offence_id,
    )
    query = select(*keys, func.count()).where(*selection.conditions()).group_by(*keys).limit(most)
    found = read_frame(session, query, x=pl.Int64, y=pl.Int64, offence_id=pl.Int64, count=pl.Int64)
    return found.with_columns(pl.col("x", "y") + side / 2)


def count_by_district_and_month(session: Session, selection: Selection) -> pl.DataFrame:
    month = cast(func.date_trunc("month", Incident.day), Date).label("month")
    keys = (Incident.district, month, Incident.offence_id)
    query = select(*keys, func.count()).where(*selection.conditions()).group_by(*keys)
    return read_frame(
        session, query, district=pl.String, month=pl.Date, offence_id=pl.Int64, count=pl.Int64
    )


def count_by_report_day(session: Session, selection: Selection, timezone: str) -> dict[date, int]:
    """By the day each came to the agency, which shows best what time the data covers."""
    reported = cast(func.timezone(timezone, Incident.reported), Date)
    by_the_day = Incident.reported_precision != Precision.MONTH
    day = func.coalesce(case((by_the_day, reported)), Incident.known_day).label("report_day")
    query = select(day, func.count()).where(*selection.conditions()).group_by(day)
    return dict(list(session.execute(query)))


def count_by_premises(session: Session, selection: Selection) -> pl.DataFrame:
    """With the first and last day on which one of them has a time of day."""
    timed = case((Incident.occurred_precision == Precision.MINUTE, Incident.day))
    query = select(Incident.premises, func.count(), func.min(timed), func.max(timed))
    query = query.where(*selection.conditions()).group_by(Incident.premises)
    return read_frame(
        session, query, premises=pl.String, count=pl.Int64, first_timed=pl.Date, last_timed=pl.Date
    )


def events(session: Session, selection: Selection) -> pl.DataFrame:
    """What a forecast may learn from, in a fixed order."""
    query = select(
        Incident.x,
        Incident.y,
        Incident.day,
        Incident.known_day,
        Incident.offence_id,
        Incident.occurred_precision == Precision.MONTH,
    ).where(*selection.conditions())
    frame = read_frame(
        session,
        query,
        x=pl.Int32,
        y=pl.Int32,
        day=pl.Date,
        known_day=pl.Date,
        offence_id=pl.Int32,
        month_only=pl.Boolean,
    )
    return frame.sort("day", "known_day", "x", "y", "offence_id")


def export_rows(session: Session, selection: Selection, **more: tuple[Any, Any]) -> pl.DataFrame:
    """`more` gives further columns, each with its polars type."""
    query = select(
        Incident.case_id,
        Incident.offence_id,
        Incident.occurred,
        cast(Incident.occurred_precision, String),
        Incident.longitude,
        Incident.latitude,
        Incident.x,
        Incident.y,
        *(column for column, _ in more.values()),
    ).where(*selection.conditions())
    return read_frame(
        session,
        query,
        id=pl.String,
        offence_id=pl.Int32,
        occurred=pl.Datetime("us", "UTC"),
        precision=pl.String,
        longitude=pl.Float64,
        latitude=pl.Float64,
        x=pl.Int64,
        y=pl.Int64,
        **{name: kind for name, (_, kind) in more.items()},
    )
