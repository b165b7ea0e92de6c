"""Counts by district and whole month: all that a viewer sees."""

from dataclasses import replace
from datetime import date, timedelta
from itertools import groupby, product

import polars as pl
from pydantic import BaseModel

from beatcast.analysis.completeness import LONGEST_DELAY
from beatcast.analysis.periods import DAY, Span, start_of
from beatcast.disclosure.gate import Gate, IncidentFilter
from beatcast.disclosure.policy import Permission
from beatcast.disclosure.suppression import Range, blurred, released, released_total
from beatcast.disclosure.trends.arrivals import Arrivals
from beatcast.domain import fold
from beatcast.errors import Forbidden, NotFound
from beatcast.store.agency import get_agency
from beatcast.store.columns import month_end
from beatcast.store.counts import count_by_district_and_month
from beatcast.store.layers import district_residents
from beatcast.store.offences import recorded_offences

NO_DISTRICT = "No district or no place"
WHOLE_AREA = "Whole area"
ALL_OFFENCES = "All offences"


class Area(BaseModel):
    """`counts` has the lowest and highest possible count for each month."""

    name: str
    is_district: bool
    residents: int | None
    counts: list[Range]


class Year(BaseModel):
    year: int
    count: int
    is_exact: bool


class AreaCounts(BaseModel):
    months: list[date]
    incomplete: list[date]
    areas: list[Area]
    years: list[Year]


def area_counts(gate: Gate, wanted: IncidentFilter) -> AreaCounts:
    table = _Table(gate, wanted)
    group = table.group_named(wanted.offence)
    areas = [
        Area(
            name=name,
            is_district=name != table.rest,
            residents=people,
            counts=[table.figure(name, m, group) for m in table.months],
        )
        for name, people in table.areas.items()
    ]
    # A district's year would carry the same noise as the whole area's, and so cancel it.
    years = [] if wanted.district else table.years(group)
    return AreaCounts(months=table.months, incomplete=table.incomplete, areas=areas, years=years)


def monthly_table(gate: Gate, wanted: IncidentFilter) -> pl.DataFrame:
    table = _Table(gate, wanted)
    groups = [table.group_named(wanted.offence)] if wanted.offence else [None, *table.groups]
    rows = [
        (
            area,
            f"{month:%Y-%m}",
            group or ALL_OFFENCES,
            *table.figure(area, month, group),
            people,
            month not in table.incomplete,
        )
        for area, people in table.areas.items()
        for month in table.months
        for group in groups
    ]
    texts = dict.fromkeys(("district", "month", "offence"), str)
    numbers = dict.fromkeys(("at_least", "at_most", "residents"), int)
    return pl.DataFrame(rows, {**texts, **numbers, "data_complete": bool}, orient="row")


def _still_filling(gate: Gate, months: list[date]) -> list[date]:
    session = gate.open(Permission.AREA_COUNTS)
    settled = (get_agency(session).last_day or date.max) - timedelta(days=LONGEST_DELAY)
    recent = [Span(m, month_end(m)) for m in months if month_end(m) >= settled]
    if not recent:
        return []
    visible = gate.select(IncidentFilter())
    known = Arrivals(session, visible).of(visible)
    return [month.first for month in recent if known.state(month) == "filling"]


class _Table:
    def __init__(self, gate: Gate, wanted: IncidentFilter) -> None:
        session = gate.open(Permission.AREA_COUNTS)
        agency, limit = get_agency(session), gate.caller.districts
        if wanted.is_fine and not gate.may(Permission.EXACT_RECORDS):
            raise Forbidden("For your role, district counts are by offence and month only.")
        self._vault = gate.vault
        self._is_exact = gate.may(Permission.SMALL_COUNTS)
        self.months = _whole_months(agency.first_day, agency.last_day, wanted)
        # The day before the data begins is missing too, which matters if its month is shown.
        lacking = [*agency.missing_days, *([agency.first_day - DAY] if agency.first_day else [])]
        lacking += _still_filling(gate, self.months)
        self.incomplete = sorted({day.replace(day=1) for day in lacking} & {*self.months})
        districts = district_residents(session)
        self.areas = {
            name: people for name, people in districts.items() if not limit or name in limit
        }
        self.rest = NO_DISTRICT if districts else WHOLE_AREA
        if limit is None:
            self.areas[self.rest] = None
        if wanted.district:
            if wanted.district not in self.areas:
                raise NotFound(f"There is no district named “{wanted.district}” in your area.")
            self.areas = {wanted.district: self.areas[wanted.district]}
        # Offences that the caller may not name are pooled under None: they count only in totals.
        group_of = {
            o.id: o.group.name if o.id in gate.labels else None for o in recorded_offences(session)
        }
        self._parts = set(group_of.values())
        self.groups = sorted(filter(None, self._parts))
        everything = replace(
            gate.select(wanted.model_copy(update={"offence": None, "district": None})),
            offence_ids=[*group_of],
            first_day=next(iter(self.months), date.max),
            last_day=start_of(self.months[-1], "month", 1) - DAY if self.months else None,
        )
        if wanted.district in districts:
            everything = replace(everything, districts=[wanted.district])
        group = pl.col("offence_id").replace_strict(group_of, return_dtype=pl.String)
        found = count_by_district_and_month(session, everything)
        found = found.with_columns(group, pl.col("district").fill_null(self.rest))
        sums = found.group_by("district", "month", "offence_id").agg(pl.sum("count"))
        cells = sums.group_by("district", "month").all()
        self._counts: dict[tuple[str, date], dict[str | None, int]] = {
            (district, month): dict(zip(groups, counts, strict=True))
            for district, month, groups, counts in cells.rows()
        }

    def group_named(self, name: str | None) -> str | None:
        """Groups only: a label inside one could be subtracted from it."""
        group = next((group for group in self.groups if fold(group) == fold(name or "")), None)
        if name and group is None:
            raise NotFound(f"There is no offence group named “{name}”.")
        return group

    def years(self, group: str | None) -> list[Year]:
        """Whole calendar years, over all of the caller's area."""
        found = []
        for year, months in groupby(self.months, lambda month: month.year):
            cells = list(product(self.areas, months))
            if len(cells) == 12 * len(self.areas) > 0:
                total = sum(self._count(*cell, group) for cell in cells)
                figures = (self.figure(*cell, group) for cell in cells)
                is_exact = self._is_exact or all(low == high for low, high in figures)
                count = (
                    total
                    if is_exact
                    else blurred(total, self._vault.digest(f"year {year} {group}"))
                )
                found.append(Year(year=year, count=count, is_exact=is_exact))
        return found

    def _count(self, area: str, month: date, group: str | None) -> int:
        counts = self._counts.get((area, month), {})
        return counts.get(group, 0) if group else sum(counts.values())

    def figure(self, area: str, month: date, group: str | None) -> Range:
        count = self._count(area, month, group)
        if self._is_exact:
            return Range(count, count)
        if group:
            return released(count)
        counts = self._counts.get((area, month), {})
        return released_total([counts.get(part, 0) for part in self._parts])


def _whole_months(first: date | None, last: date | None, wanted: IncidentFilter) -> list[date]:
    """A month still running would give away each day's incidents as it grew."""
    if first is None or last is None:
        return []
    running = (last + timedelta(days=1)).replace(day=1)
    start = max(first, wanted.first_day or first).replace(day=1)
    end = min(running - timedelta(days=1), wanted.last_day or last)
    return pl.date_range(start, end, "1mo", eager=True).to_list()
