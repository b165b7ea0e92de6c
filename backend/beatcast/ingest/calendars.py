"""Loads daily weather and calendars of events from any table."""

import re
from collections.abc import Sequence
from typing import IO

import polars as pl
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from beatcast.domain import Caller, DateOrder
from beatcast.errors import NeedsOption, Refusal, TooLarge
from beatcast.ingest.files.container import damage_explained
from beatcast.ingest.files.formats import open_table
from beatcast.ingest.files.table import LINE, PROBLEM
from beatcast.ingest.reading.dates import possible_orders, read_stamps
from beatcast.ingest.reading.values import given, numbers, squash
from beatcast.store import audit
from beatcast.store.calendars import CalendarEvent, Weather

MAX_ROWS = 200_000
MAX_EVENT_DAYS = 366

DAY = "(start|event)?(date|day|datum)|start|time"
WEATHER_COLUMNS = {
    "day": DAY,
    "high_celsius": "(t|temp\\w*)max\\w*|(max|high)(imum)?(temp\\w*|c|f)?",
    "low_celsius": "(t|temp\\w*)min\\w*|(min|low)(imum)?(temp\\w*|c|f)?",
    "rain_mm": "(prcp|precip|rain)\\w*",
}
EVENT_COLUMNS = {
    "day": DAY,
    "last_day": "(end|last)(date|day)?",
    "name": "(event)?(name|title)|event|summary|holiday|description",
    "longitude": "longitude|long?|lng",
    "latitude": "latitude|lat",
}


def load_weather(session: Session, by: Caller, stream: IO[bytes], order: DateOrder | None) -> int:
    table, names = _read(stream, WEATHER_COLUMNS, order)
    if not names.keys() & {"high_celsius", "low_celsius", "rain_mm"}:
        raise Refusal("No column holds weather. Name them Tmax_C, Tmin_C and PRCP_mm.")
    if table["day"].is_duplicated().any():
        raise Refusal("Some days have several rows. Give one row a day, from one station.")
    days = table.select("day")
    for field in names.keys() - {"day"}:
        # Stations write T for a trace of rain, and 999.9 or -9999 for “not measured”.
        text = given(table[field]).str.replace(r"(?i)\s*(mm|°?C)$", "").replace("T", "0")
        values, unit = numbers(text), squash(names[field])
        if values.count() < text.count() / 2:
            raise Refusal(f"The values of {names[field]} are not plain numbers.")
        values = values.set((values.abs() > 999).fill_null(False), None)
        if field == "rain_mm":
            values = values * (25.4 if unit.endswith(("in", "inch", "inches")) else 1)
        elif unit.endswith(("f", "fahrenheit")):
            values = (values - 32) / 1.8
        elif (values > 57).any():
            raise Refusal(
                f"{names[field]} is too high for °C. If it is Fahrenheit, end its name in _F, "
                "and that of a column of inches in _in."
            )
        days = days.with_columns(values.round(2).alias(field))
    return _store(session, by, Weather, days, "days of weather")


def load_events(session: Session, by: Caller, stream: IO[bytes], order: DateOrder | None) -> int:
    table, names = _read(stream, EVENT_COLUMNS, order)
    if "name" not in names:
        raise Refusal("No column names the events. Call it “name”.")
    last = pl.max_horizontal("day", "last_day") if "last_day" in names else pl.col("day")
    lengths = table.select((last - pl.col("day")).dt.total_days() + 1).to_series()
    if (lengths > MAX_EVENT_DAYS).any() or lengths.sum() > MAX_ROWS:
        raise TooLarge(f"An event may last {MAX_EVENT_DAYS} days, and all together {MAX_ROWS:,}.")
    events = table.select(
        pl.date_ranges("day", last).alias("day"),
        given(table["name"]).str.slice(0, 200).fill_null("Unnamed event"),
        *(numbers(table[axis]) for axis in ("longitude", "latitude") if axis in names),
    )
    return _store(
        session, by, CalendarEvent, events.explode("day").unique(["day", "name"]), "event days"
    )


def _read(
    stream: IO[bytes], patterns: dict[str, str], order: DateOrder | None
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The matching columns under our names, with dates read, and what the file calls each."""

    def matches(header: Sequence[str]) -> dict[str, str]:
        return {
            field: name
            for field, pattern in patterns.items()
            for name in reversed(header)
            if re.fullmatch(pattern, squash(name[:100]))
        }

    with damage_explained():
        table = open_table(stream, None, lambda cells: len(matches(cells)))
        names = matches(table.header)
        if "day" not in names:
            raise Refusal("No column holds the date. Call it “date”.")
        frames: list[pl.DataFrame] = []
        for batch in table.sample_and_batches()[1]:
            frames.append(batch.select(LINE, PROBLEM, **{k: pl.col(v) for k, v in names.items()}))
            if sum(map(len, frames)) > MAX_ROWS:
                raise TooLarge(f"The file has more than {MAX_ROWS:,} rows.")
    rows = pl.concat(frames)
    # A row of units below the header, or of totals at the end, has no figure for a date.
    is_edge = pl.col(LINE).is_in([rows[LINE][0], rows[LINE][-1]]) & (pl.len() > 1)
    rows = rows.filter(~is_edge | pl.col("day").str.contains(r"\d").fill_null(False))
    orders = [order] if order else possible_orders(rows["day"])
    if len(orders) in (0, 2):
        choices = dict.fromkeys(("day-first", "month-first"), "")
        raise NeedsOption("The dates can be read day first or month first.", "date_order", choices)
    for field in names.keys() & {"day", "last_day"}:
        rows = rows.with_columns(read_stamps(rows[field], orders[0])["wall"].dt.date().alias(field))
    broken = rows.filter(pl.col("day").is_null() | pl.col(PROBLEM).is_not_null())
    if broken.height:
        cause = broken[PROBLEM][0] or "the date cannot be read"
        raise Refusal(f"At line {broken[LINE][0]}, {cause}. Nothing was loaded.")
    return rows, names


def _store(
    session: Session,
    by: Caller,
    table: type[Weather | CalendarEvent],
    rows: pl.DataFrame,
    what: str,
) -> int:
    statement = insert(table)
    newer = {name: statement.excluded[name] for name in rows.columns}
    keys = list(table.__table__.primary_key)
    session.execute(
        statement.on_conflict_do_update(index_elements=keys, set_=newer), rows.to_dicts()
    )
    audit.record(session, by, audit.Action.SETTINGS, f"Loaded {rows.height:,} {what}")
    return rows.height
