"""The counting behind the Trends pages."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

import polars as pl
from sqlalchemy import (
    ARRAY,
    BigInteger,
    ColumnElement,
    Date,
    Grouping,
    Integer,
    SmallInteger,
    Text,
    cast,
    func,
    literal,
    null,
    select,
    tuple_,
)
from sqlalchemy.orm import Session

from beatcast.domain import CELL_METRES, Precision
from beatcast.store.database import read_frame
from beatcast.store.incidents import Incident, Selection

# Joins two coordinates in one number. No projected metre is as large.
KEY_BASE = 10**8


class CellDistricts(NamedTuple):
    """The district of each cell, as its place in `names` from 1, or else 0.

    `grid` is a PostgreSQL array by column and row, written out with its bounds.
    """

    names: Sequence[str]
    grid: str


def count_by_period(
    session: Session,
    selection: Selection,
    starts: Sequence[date],
    *,
    by_offence: bool = False,
    by_district: bool = False,
    cells: CellDistricts | None = None,
) -> pl.DataFrame:
    """Counts by period, offence_id and district; the last two are null unless asked for.

    Period 0 begins on the first of `starts`, and what is earlier falls in period -1. With `cells`,
    an incident takes its cell's district.
    """
    period = func.width_bucket(Incident.day, literal(starts, ARRAY(Date))) - 1
    offence: Any = Incident.offence_id if by_offence else cast(null(), Integer)
    district: Any = Incident.district if by_district else cast(null(), Text)
    if by_district and cells:
        # In a subquery, the text is read once and not for each row.
        grid = select(
            cast(literal(cells.grid), ARRAY(SmallInteger, dimensions=2))
        ).scalar_subquery()
        number = grid[Incident.x // CELL_METRES][Incident.y // CELL_METRES]
        district = Grouping(literal(cells.names, ARRAY(Text)))[number]
    keys = (period.label("period"), offence.label("offence"), district.label("name"))
    query = select(*keys, func.count()).where(*selection.conditions()).group_by(*keys)
    schema = {"period": pl.Int64, "offence_id": pl.Int64, "district": pl.String, "count": pl.Int64}
    return read_frame(session, query, **schema)


def count_by_delay(session: Session, selection: Selection) -> pl.DataFrame:
    """By offence, by whether only the month is recorded, and by the days until it was known."""
    by_month = (Incident.occurred_precision == Precision.MONTH).label("by_month")
    keys = (Incident.offence_id, by_month, (Incident.known_day - Incident.day).label("delay"))
    query = select(*keys, func.count()).where(*selection.conditions()).group_by(*keys)
    return read_frame(
        session, query, offence_id=pl.Int64, by_month=pl.Boolean, delay=pl.Int64, count=pl.Int64
    )


def count_unlocated(session: Session, selection: Selection) -> int:
    query = select(func.count()).where(*selection.conditions(), Incident.x.is_(None))
    return session.execute(query).scalar_one()


def count_at_places(
    session: Session, selection: Selection, side: int, corners: pl.DataFrame
) -> pl.DataFrame:
    """For the squares with those south-west corners, by offence: the count and the latest day."""
    keys = (corners["x"] * KEY_BASE + corners["y"]).to_list()
    place = _place(side).label("place")
    query = select(place, Incident.offence_id, func.count(), func.max(Incident.day))
    query = query.where(*selection.conditions(), place.in_(keys))
    schema = {"place": pl.Int64, "offence_id": pl.Int64, "count": pl.Int64, "latest": pl.Date}
    found = read_frame(session, query.group_by(place, Incident.offence_id), **schema)
    return found.with_columns(x=pl.col("place") // KEY_BASE, y=pl.col("place") % KEY_BASE)


def latest_addresses(
    session: Session, selection: Selection, latest: pl.DataFrame
) -> list[Incident]:
    """For each x, y and latest day, one record there that has an address."""
    wanted = tuple_(Incident.day, Incident.x, Incident.y).in_(latest["latest", "x", "y"].rows())
    query = select(Incident).where(*selection.conditions(), wanted, Incident.address.is_not(None))
    found = session.scalars(query.order_by(Incident.occurred, Incident.case_key))
    return list({(record.x, record.y): record for record in found}.values())


def dated_places(session: Session, selection: Selection) -> pl.DataFrame:
    """The incidents that have a place and a day, in a fixed order."""
    columns = (Incident.case_id, Incident.offence_id, Incident.day, Incident.x, Incident.y)
    query = select(cast(Incident.case_key, Text), *columns).where(
        *selection.conditions(),
        Incident.x.is_not(None),
        Incident.occurred_precision != Precision.MONTH,
    )
    numbers = dict.fromkeys(("x", "y"), pl.Int64)
    schema = {"key": pl.String, "id": pl.String, "offence_id": pl.Int64, "day": pl.Date, **numbers}
    order = Incident.day, Incident.occurred, Incident.case_key, Incident.offence_id
    return read_frame(session, query.order_by(*order), **schema)


def _place(side: int) -> ColumnElement[int]:
    """The south-west corner of the incident's square, as one number."""
    west, south = (cast(metres // side * side, BigInteger) for metres in (Incident.x, Incident.y))
    return west * KEY_BASE + south
