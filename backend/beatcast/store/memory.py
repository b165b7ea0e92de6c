"""The few columns that maps and trends count, held in the web process's memory.

At millions of incidents PostgreSQL takes seconds over a long period, and no rollup serves every
filter. A trigger stamps each month in which a record changes, so only those are read again.
"""

import threading
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl
import shapely
from sqlalchemy import BigInteger, ColumnElement, String, cast, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from beatcast.domain import CELL_METRES, Precision
from beatcast.store.agency import find_agency
from beatcast.store.database import Base, read_bulk
from beatcast.store.incidents import Incident, Selection
from beatcast.store.windows import INSTANT, with_whole_ends
from beatcast.week import in_week

# A cell's number is its column times this, plus its row.
ROWS = 2**17
CELL_CORNER = {"x": pl.col("cell") // ROWS * CELL_METRES, "y": pl.col("cell") % ROWS * CELL_METRES}


class MonthStamp(Base):
    __tablename__ = "month_stamps"

    month: Mapped[date] = mapped_column(primary_key=True)
    stamp: Mapped[int] = mapped_column(BigInteger)


class Memory:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamps: dict[date, int] = {}
        self._sum: object = object()
        self._rows = pl.DataFrame()

    def current(self, session: Session) -> pl.DataFrame:
        """Every incident, in the order of their days."""
        stamps_sum = session.scalar(select(func.sum(MonthStamp.stamp)))
        with self._lock:
            if stamps_sum != self._sum:
                self._refresh(session)
            return self._rows

    def _refresh(self, session: Session) -> None:
        # Stamps come first: if a month changes before it is read, it is just read once more.
        stamps = dict(list(session.execute(select(MonthStamp.month, MonthStamp.stamp))))
        parts = [
            _between(self._rows, month, _month_end(month))
            if self._stamps.get(month) == stamp
            else _read_month(session, month, [])
            for month, stamp in sorted(stamps.items())
        ]
        self._rows = pl.concat(parts or [_read_month(session, date.min, [])], rechunk=True)
        self._stamps, self._sum = stamps, sum(stamps.values()) if stamps else None


def is_in_memory(session: Session, selection: Selection) -> bool:
    return bool(session.info.get("memory")) and not (selection.square or selection.case_key)


def selected(session: Session, selection: Selection) -> pl.LazyFrame:
    """The selection's rows. Other processes than the web's read them for the one use."""
    first, last = selection.first_day or date.min, selection.last_day or date.max
    if not is_in_memory(session, selection):
        months = select(MonthStamp.month).where(
            MonthStamp.month.between(first.replace(day=1), last)
        )
        wanted = selection.conditions()
        found = session.scalars(months).all() or [date.min]
        return pl.concat([_read_month(session, month, wanted) for month in found]).lazy()
    rows = _between(session.info["memory"].current(session), first, last)
    return _within_area(rows.lazy().filter(_tests(rows, selection)), selection)


def _tests(rows: pl.DataFrame, selection: Selection) -> list[pl.Expr]:
    """As `Selection.conditions`. A test that all rows pass is left out, which spares a copy."""
    tests = [pl.lit(True)]
    if not set(rows["offence_id"].unique()) <= set(selection.offence_ids):
        tests.append(pl.col("offence_id").is_in(selection.offence_ids))
    if not selection.with_unfounded and rows["unfounded"].any():
        tests.append(~pl.col("unfounded"))
    if selection.districts is not None:
        tests.append(pl.col("district").is_in(selection.districts))
    if selection.hours is not None:
        tests.append(pl.col("hour").is_in(selection.hours))
    if selection.weekdays is not None:
        tests.append(pl.col("weekday").is_in(selection.weekdays))
    if selection.premises is not None:
        names = rows["premises"].unique().drop_nulls()
        tests.append(
            pl.col("premises").is_in([n for n in names if n.lower() == selection.premises.lower()])
        )
    if selection.first_import is not None:
        tests.append(pl.col("import_id") >= selection.first_import)
    return tests


def _within_area(rows: pl.LazyFrame, selection: Selection) -> pl.LazyFrame:
    """Cells are tested first, so that few single points need be."""
    if selection.area is None:
        return rows
    area = shapely.from_wkt(selection.area)
    shapely.prepare(area)
    cells = rows.select(pl.col("cell").unique().drop_nulls()).with_columns(**CELL_CORNER).collect()
    x, y = (cells[axis].to_numpy().astype(float) for axis in "xy")

    def among(chosen: Any) -> pl.Expr:
        return pl.col("cell").is_in(cells["cell"].filter(chosen).implode())

    if selection.area_by_cell:
        return rows.filter(
            among(shapely.intersects_xy(area, x + CELL_METRES / 2, y + CELL_METRES / 2))
        )
    squares = shapely.box(x, y, x + CELL_METRES, y + CELL_METRES)
    whole = shapely.contains(area, squares)
    edge = rows.filter(among(shapely.intersects(area, squares) & ~whole)).collect()
    inside = shapely.intersects_xy(area, edge["x"].to_numpy() + 0.5, edge["y"].to_numpy() + 0.5)
    return pl.concat([rows.filter(among(whole)), edge.filter(inside).lazy()])


def _between(rows: pl.DataFrame, first: date, last: date) -> pl.DataFrame:
    start, end = rows["day"].search_sorted(first, "left"), rows["day"].search_sorted(last, "right")
    return rows.slice(start, max(0, end - start))


def _month_end(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1) - timedelta(days=1)


def _read_month(
    session: Session, month: date, wanted: Sequence[ColumnElement[bool]]
) -> pl.DataFrame:
    agency = find_agency(session)
    zone = agency.timezone if agency else "UTC"
    rows = read_bulk(
        session,
        [Incident.day.between(month, _month_end(month)), *wanted],
        day=(Incident.day, pl.Date),
        delay=(Incident.known_day - Incident.day, pl.Int32),
        offence_id=(Incident.offence_id, pl.Int32),
        x=(Incident.x, pl.Int32),
        y=(Incident.y, pl.Int32),
        district=(Incident.district, pl.Categorical),
        premises=(Incident.premises, pl.Categorical),
        unfounded=(Incident.unfounded, pl.Boolean),
        import_id=(Incident.import_id, pl.Int32),
        start=(Incident.occurred, INSTANT),
        end=(Incident.occurred_to, INSTANT),
        start_precision=(cast(Incident.occurred_precision, String), pl.String),
        end_precision=(cast(Incident.occurred_to_precision, String), pl.String),
    ).sort("day")
    precision, (column, row) = pl.col("start_precision"), (pl.col(a) // CELL_METRES for a in "xy")
    rows = rows.with_columns(
        occurred_precision=precision.cast(pl.Enum([*map(str, Precision)])),
        hour=pl.when(precision == Precision.MINUTE.value).then(
            pl.col("start").dt.convert_time_zone(zone).dt.hour()
        ),
        weekday=pl.when(precision != Precision.MONTH.value).then(pl.col("day").dt.weekday()),
        month=pl.lit(month),
        cell=column.cast(pl.Int64) * ROWS + row,
    )
    windows = with_whole_ends(rows, zone)
    return windows.drop("start", "end").hstack(in_week(windows, zone))
