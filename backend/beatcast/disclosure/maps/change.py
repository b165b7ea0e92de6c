"""Where incidents rose or fell between two periods."""

from dataclasses import replace
from datetime import date

import polars as pl

from beatcast.analysis.change import change_p
from beatcast.analysis.neighbourhoods import FALSE_DISCOVERY_RATE, adjusted
from beatcast.disclosure.gate import Gate
from beatcast.disclosure.maps.hot_spots import Nearby
from beatcast.disclosure.maps.surfaces import Ground, Surface, left_out, surface
from beatcast.disclosure.policy import Permission
from beatcast.domain import CELL_METRES, Day
from beatcast.errors import Refusal
from beatcast.store.agency import Agency, get_agency
from beatcast.store.counts import count_by_cell
from beatcast.store.incidents import Selection

LEVEL = 0.05
# Fewer than this many incidents can never differ at that level between equal periods.
FEWEST_TESTED = 6
LATE_REPORTS_MATTER_DAYS = 120


class Comparison(Nearby):
    first_day: Day
    last_day: Day
    earlier_first_day: Day
    earlier_last_day: Day


class Change(Surface):
    earlier_total: int


def change(gate: Gate, wanted: Comparison) -> Change:
    session, now = gate.open(Permission.MASKED_RECORDS), gate.select(wanted)
    if not wanted.earlier_first_day <= wanted.earlier_last_day < wanted.first_day:
        raise Refusal("The earlier period must end after it starts, and before the later one.")
    agency = get_agency(session)
    before = replace(now, first_day=wanted.earlier_first_day, last_day=wanted.earlier_last_day)
    (now, days), (before, earlier_days) = _covered(agency, now), _covered(agency, before)
    counts, earlier = (count_by_cell(session, period, CELL_METRES) for period in (now, before))
    ground = Ground(session, now, pl.concat([counts, earlier]), wanted.reach)
    later, sooner = (ground.around.sums(ground.values(found)) for found in (counts, earlier))
    cells = ground.cells.with_columns(
        nearby=later.astype(int),
        nearby_earlier=sooner.astype(int),
        change=later - sooner * days / earlier_days,
        p=change_p(later, sooner, days / (days + earlier_days)),
    ).filter(later + sooner >= FEWEST_TESTED)
    is_clear = pl.col("adjusted_p") <= FALSE_DISCOVERY_RATE
    kind = pl.concat_str(
        pl.when(is_clear).then(pl.lit("Clear")).otherwise(pl.lit("Possible")),
        pl.when(pl.col("change") > 0).then(pl.lit(" rise")).otherwise(pl.lit(" fall")),
    )
    cells = (
        cells.with_columns(adjusted_p=adjusted(cells["p"].to_numpy()))
        .filter(pl.col("p") <= LEVEL)
        .with_columns(kind=kind)
        .sort(is_clear, pl.col("change").abs(), descending=True)
    )
    notes = [f"Earlier period: {note}" for note in left_out(session, before)]
    if days != earlier_days:
        notes.append(
            f"The data covers {days:,} days against {earlier_days:,}, so rates are compared."
        )
    if wanted.last_day >= (agency.last_day or date.max) and days <= LATE_REPORTS_MATTER_DAYS:
        notes.append("The newest days are still filling with late reports, which adds to falls.")
    found = surface(session, now, counts, cells, apart=2 * wanted.reach, notes=notes)
    return Change(**dict(found), earlier_total=int(earlier["count"].sum()))


def _covered(agency: Agency, period: Selection) -> tuple[Selection, int]:
    """The part that the data covers, and its number of days. A gap must not read as a fall."""
    first = max(period.first_day or date.min, agency.first_day or date.max)
    last = min(period.last_day or date.max, agency.last_day or date.min)
    days = pl.date_range(first, last, eager=True)
    counted = days.dt.weekday().is_in(list(period.weekdays or range(1, 8)))
    counted &= ~days.is_in(agency.missing_days)
    if agency.by_month:
        # A month's incidents all bear its first day.
        counted = (days.dt.day() == 1) * days.dt.days_in_month().cast(int)
    if not (covered := counted.sum()):
        raise Refusal(
            f"The data has no days from {period.first_day} to {period.last_day} to compare. "
            "Choose other dates, or a shorter period."
        )
    return replace(period, first_day=first, last_day=last), int(covered)
