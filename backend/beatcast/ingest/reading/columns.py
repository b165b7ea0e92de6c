"""Gives columns their roles: a name must suggest the role, and the values must bear it out."""

from collections.abc import Callable

import polars as pl

from beatcast.domain import ColumnRole as Role
from beatcast.errors import NeedsOption, Refusal
from beatcast.ingest.files.table import GEOMETRY, LINE, PROBLEM
from beatcast.ingest.reading.coordinates import read_pairs
from beatcast.ingest.reading.dates import clock_unit, read_clock, read_stamps
from beatcast.ingest.reading.names import candidates
from beatcast.ingest.reading.values import given, numbers, share, squash

JUDGED_VALUES = 500
DATE_PARTS = (Role.YEAR, Role.MONTH, Role.DAY)
CLOCKS = {
    Role.OCCURRED: Role.OCCURRED_TIME,
    Role.OCCURRED_TO: Role.OCCURRED_TO_TIME,
    Role.REPORTED: Role.REPORTED_TIME,
}

Columns = dict[Role, str]


def _are_dates(values: pl.Series) -> pl.Series:
    day_first, month_first = read_stamps(values, "day-first"), read_stamps(values, "month-first")
    return day_first["wall"].is_not_null() | month_first["wall"].is_not_null()


def _are_clocks(values: pl.Series) -> pl.Series:
    return read_clock(values, clock_unit(values, True)).is_not_null()


def _are_numbers(values: pl.Series) -> pl.Series:
    return numbers(values).is_not_null() | numbers(values, thousands=True).is_not_null()


def _are_pairs(values: pl.Series) -> pl.Series:
    return read_pairs(values)[0].is_not_null()


def _are_words(values: pl.Series) -> pl.Series:
    return values.str.contains(r"\p{L}") & ~values.str.contains(r"^(POINT|[\d:/ .TZ+-]+$)")


CHECKS: dict[Role, Callable[[pl.Series], pl.Series]] = {
    **dict.fromkeys((Role.UPDATED, *CLOCKS), _are_dates),
    **dict.fromkeys(CLOCKS.values(), _are_clocks),
    **dict.fromkeys(
        (Role.YEAR, Role.DAY, Role.MINUTE, Role.LONGITUDE, Role.LATITUDE), _are_numbers
    ),
    **dict.fromkeys((Role.OFFENCE, Role.ADDRESS, Role.PREMISES, Role.NARRATIVE), _are_words),
    Role.POINT: _are_pairs,
}


class Guesser:
    def __init__(self, sample: pl.DataFrame, chosen: Columns) -> None:
        self._sample = sample
        self._header = [name for name in sample.columns if name not in (LINE, PROBLEM)]
        # An empty name records that the role has no column.
        self._found = {role: name and self._named(name) for role, name in chosen.items()}

    def columns(self, *, projected: bool, has_offence: bool) -> Columns:
        self._guess_place(projected)
        for role in (Role.UPDATED, Role.REPORTED, Role.OCCURRED_TO):
            self._guess(role)
        if not any(self._found.get(part) for part in DATE_PARTS):
            self._guess(Role.OCCURRED, ask_on_tie=True)
        if not self._found.get(Role.OCCURRED):
            self._guess_date_parts()
        for role in (Role.REPORTED, Role.OCCURRED_TO):
            if self._found.get(role):
                self._guess(CLOCKS[role])
        self._guess(Role.OCCURRED_TIME)
        if has_offence:
            self._found[Role.OFFENCE] = ""
        self._guess(Role.OFFENCE, ask_on_tie=True)
        for role in (Role.ID, Role.ADDRESS, Role.PREMISES, Role.MO, Role.NARRATIVE, Role.STATUS):
            self._guess(role)
        return {role: name for role, name in self._found.items() if name}

    def _named(self, wanted: str) -> str:
        for is_same in (lambda name: name == wanted, lambda name: squash(name) == squash(wanted)):
            if name := next(filter(is_same, self._header), None):
                return name
        raise NeedsOption(f"There is no column named {wanted}. {_listing(self._sample)}", "columns")

    def _fits(self, role: Role, name: str) -> bool | None:
        """None for a column without values."""
        values = given(self._sample[name]).drop_nulls()
        values = values.gather_every(len(values) // JUDGED_VALUES + 1)
        if not len(values):
            return None
        return role not in CHECKS or share(CHECKS[role](values)) >= 0.5

    def _fitting(self, role: Role) -> list[list[str]]:
        free = [name for name in self._header if name not in self._found.values()]
        return [[n for n in rank if self._fits(role, n)] for rank in candidates(role, free)]

    def _guess(self, role: Role, *, ask_on_tie: bool = False) -> None:
        if role in self._found:
            return
        best = next(filter(None, self._fitting(role)), [])
        if ask_on_tie and len(best) > 1 and not self._sample[best[0]].equals(self._sample[best[1]]):
            raise NeedsOption(
                f"More than one column could be “{role}”.",
                "columns",
                {f"{role}={name}": "" for name in best},
            )
        # A column that is empty tonight keeps its role for the next file.
        surest = candidates(role, [n for n in self._header if n not in self._found.values()])[0]
        best = best or [name for name in surest if self._fits(role, name) is None]
        if best:
            self._found[role] = min(best, key=squash)

    def _guess_date_parts(self) -> None:
        before = dict(self._found)
        for role in (*DATE_PARTS, Role.MINUTE):
            self._guess(role)
        has_reported_day = self._found.get(Role.REPORTED) and not self._found.get(Role.DAY)
        if has_reported_day or not (self._found.get(Role.YEAR) and self._found.get(Role.MONTH)):
            self._found = before

    def _guess_place(self, projected: bool) -> None:
        if self._found.get(Role.POINT):
            return
        if self._found.get(Role.LONGITUDE) or self._found.get(Role.LATITUDE):
            self._guess(Role.LONGITUDE)
            self._guess(Role.LATITUDE)
            return
        ranks = zip(self._fitting(Role.LONGITUDE), self._fitting(Role.LATITUDE), strict=True)
        pairs = [
            {Role.LONGITUDE: min(xs, key=squash), Role.LATITUDE: min(ys, key=squash)}
            if xs and ys
            else {}
            for xs, ys in ranks
        ]
        points = [{Role.POINT: name} for rank in self._fitting(Role.POINT) for name in rank]
        geometry = [point for point in points if point[Role.POINT] == GEOMETRY]
        named, bare = pairs[:2], pairs[2:]
        ordered = geometry + (bare + named + points if projected else named + points + bare)
        usable = (way for way in ordered if way and not way.keys() & self._found.keys())
        self._found |= next(usable, {})


def refuse_gaps(sample: pl.DataFrame, found: Columns, *, has_offence: bool) -> None:
    has_date = bool(found.keys() & {Role.OCCURRED, Role.REPORTED, Role.YEAR})
    has_place = Role.POINT in found or {Role.LONGITUDE, Role.LATITUDE} <= found.keys()
    if not (has_date or has_place):
        raise NeedsOption(
            "This does not look like an incident export: no column holds dates, "
            f"and there are no coordinates. {_listing(sample)}",
            "columns",
        )
    if not has_place:
        raise NeedsOption(
            "There are no coordinates in the file. Beatcast needs longitude and latitude, "
            f"or x and y; it does not geocode addresses. {_listing(sample)}",
            "columns",
        )
    if not has_date:
        raise NeedsOption(f"No column holds dates that can be read. {_listing(sample)}", "columns")
    if Role.YEAR in found and Role.MONTH not in found:
        raise Refusal("A year column needs a month column beside it.")
    if not (has_offence or Role.OFFENCE in found):
        raise NeedsOption(f"No column names the offence. {_listing(sample)}", "offence")


def _listing(sample: pl.DataFrame) -> str:
    header = sample.drop(LINE, PROBLEM).columns
    shown = ", ".join(name[:40] for name in header[:30])
    return f"Its columns are: {shown}{'…' if len(header) > 30 else '.'}"
