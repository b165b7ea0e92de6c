"""Why a forecast is what it is."""

from typing import Annotated

from fastapi import APIRouter, Query

from beatcast.disclosure.forecasting import explanations
from beatcast.domain import Id, Point
from beatcast.web.identity import SignedIn

router = APIRouter(prefix="/forecasts/{forecast_id}")


@router.get("/explanation")
def explain_a_place(
    gate: SignedIn, forecast_id: Id, point: Annotated[Point, Query()]
) -> explanations.Explanation:
    return explanations.explain(gate, forecast_id, point)


@router.get("/drivers")
def main_drivers(gate: SignedIn, forecast_id: Id) -> explanations.Drivers:
    return explanations.drivers(gate, forecast_id)
