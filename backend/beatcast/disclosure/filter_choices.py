"""What the filters can be set to."""

from datetime import date

import polars as pl
from pydantic import BaseModel

from beatcast.disclosure.gate import Gate, IncidentFilter
from beatcast.disclosure.policy import Permission
from beatcast.store.counts import count_by_premises
from beatcast.store.layers import district_residents

MOST_PREMISES = 200


class FilterChoices(BaseModel):
    """`timed` gives the first and last day with a time of day."""

    districts: list[str]
    premises: list[str]
    timed: tuple[date, date] | None


def filter_choices(gate: Gate) -> FilterChoices:
    session = gate.open(Permission.MASKED_RECORDS)
    selection = gate.select(IncidentFilter())
    found = count_by_premises(session, selection)
    timed = found.select(pl.min("first_timed"), pl.max("last_timed")).row(0)
    common = found.drop_nulls("premises").sort("count", descending=True).head(MOST_PREMISES)
    spellings = {name.lower(): name for name in common["premises"].reverse()}
    return FilterChoices(
        districts=[name for name in district_residents(session) if gate.covers([name])],
        premises=sorted(spellings.values(), key=str.lower)
        if gate.may(Permission.EXACT_RECORDS)
        else [],
        timed=timed if timed[0] else None,
    )
