"""Counts of incidents."""

from typing import Annotated

from fastapi import APIRouter, Query

from beatcast.disclosure import areas, counts, places
from beatcast.disclosure.gate import IncidentFilter
from beatcast.web.identity import SignedIn

router = APIRouter()
Filter = Annotated[IncidentFilter, Query()]


@router.get("/counts/cells")
def counts_by_cell(gate: SignedIn, wanted: Filter) -> counts.CellCounts:
    return counts.cell_counts(gate, wanted)


@router.get("/counts/timeline")
def counts_over_time(gate: SignedIn, wanted: Filter) -> counts.Timeline:
    return counts.timeline(gate, wanted)


@router.get("/counts/areas")
def counts_by_district_and_month(gate: SignedIn, wanted: Filter) -> areas.AreaCounts:
    """Dates are widened to whole months. For viewers, counts under 5 are hidden in ranges."""
    return areas.area_counts(gate, wanted)


@router.get("/place")
def describe_place(
    gate: SignedIn, request: Annotated[places.PlaceRequest, Query()]
) -> places.Place:
    """The hotspot box or cell at a point."""
    return places.describe_place(gate, request)
