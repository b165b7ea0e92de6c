"""Emerging hot spots: the order for the job, and the form of its answer."""

from datetime import date, timedelta
from itertools import pairwise

import polars as pl
from pydantic import BaseModel, Field

from beatcast.disclosure.analyses import Answer, answer
from beatcast.disclosure.gate import Gate
from beatcast.disclosure.maps.hot_spots import Nearby
from beatcast.disclosure.maps.surfaces import Peak, Surface
from beatcast.disclosure.policy import Permission
from beatcast.errors import Refusal
from beatcast.store.agency import Agency, get_agency
from beatcast.store.incidents import Selection

FEWEST_STEPS, MOST_STEPS = 10, 120
STEP_DAYS = (7, 14, 28, 56, 91, 182, 364)
Step = tuple[date, date]


class EmergingRequest(Nearby):
    step: int | None = Field(
        None, ge=7, le=366, description="In days. By default, the one that makes 10 to 20 steps."
    )


class EmergingOrder(BaseModel):
    selection: Selection
    reach: int
    steps: list[Step]


class Series(BaseModel):
    """A value for each step. A state is 1 when hot, -1 when cold, else 0."""

    nearby: list[int]
    z: list[float]
    states: list[int]


class Class(BaseModel):
    name: str
    number: int = Field(description="Its place among the 16 classes.")
    rule: str
    squares: int
    busiest: list[Peak]


class Emerging(Surface):
    steps: list[Step]
    classes: list[Class]
    series: list[Series] = Field(description="For each row of `cells`.")


def emerging_hot_spots(gate: Gate, wanted: EmergingRequest) -> Answer[Emerging]:
    agency = get_agency(gate.open(Permission.MASKED_RECORDS))
    steps = _steps(agency, wanted)
    whole_steps = wanted.model_copy(update={"first_day": steps[0][0], "last_day": steps[-1][1]})
    order = EmergingOrder(selection=gate.select(whole_steps), reach=wanted.reach, steps=steps)
    return answer(gate, Permission.MASKED_RECORDS, "emerging", order, Emerging)


def _steps(agency: Agency, wanted: EmergingRequest) -> list[Step]:
    """Counted back from the last day, so that the newest is whole."""
    first = max(wanted.first_day or date.min, agency.first_day or date.max)
    last = min(wanted.last_day or date.max, agency.last_day or date.min)
    days, day = max(0, (last - first).days + 1), timedelta(days=1)
    length = wanted.step or max((n for n in STEP_DAYS if days // n >= FEWEST_STEPS), default=7)
    if agency.by_month and days:
        # Such incidents all bear the first day of their month.
        months = pl.date_range(first.replace(day=1), last + 31 * day, "1mo", eager=True).to_list()
        months = [
            month for month in months if first <= month and (month - day).replace(day=1) <= last
        ]
        starts = months[:: -max(1, round(length / 30))][::-1]
    else:
        starts = [last + day - back * length * day for back in range(days // length, -1, -1)]
    steps = [(start, following - day) for start, following in pairwise(starts)]
    if not FEWEST_STEPS <= len(steps) <= MOST_STEPS:
        raise Refusal(
            f"Emerging hot spots take {FEWEST_STEPS} to {MOST_STEPS} time steps, and the data in "
            f"these dates makes {len(steps):,}. Change the dates or the step."
        )
    return steps
