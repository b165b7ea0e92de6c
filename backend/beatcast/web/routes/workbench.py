"""The map's filters, statistics and saved views."""

from fastapi import APIRouter

from beatcast.disclosure import filter_choices
from beatcast.web.identity import SignedIn

router = APIRouter()


@router.get("/filters")
def get_filter_choices(gate: SignedIn) -> filter_choices.FilterChoices:
    return filter_choices.filter_choices(gate)
