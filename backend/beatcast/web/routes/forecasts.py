"""Forecasts."""

import json

from fastapi import APIRouter, Response

from beatcast.disclosure import forecasts
from beatcast.disclosure.counts import Cell
from beatcast.domain import ForecastRequest, Id, Strict
from beatcast.web.downloads import download
from beatcast.web.identity import SignedIn

router = APIRouter(prefix="/forecasts")


class Publication(Strict):
    published: bool


@router.get("")
def list_forecasts(gate: SignedIn) -> list[forecasts.ForecastEntry]:
    return forecasts.list_forecasts(gate)


@router.post("")
def request_forecast(gate: SignedIn, body: ForecastRequest) -> forecasts.Requested:
    return forecasts.request_forecast(gate, body)


@router.get("/{forecast_id}")
def get_forecast(gate: SignedIn, forecast_id: Id) -> forecasts.ForecastDetail:
    return forecasts.forecast_detail(gate, forecast_id)


@router.get("/{forecast_id}/cells")
def cells_above_average(gate: SignedIn, forecast_id: Id) -> list[Cell]:
    return forecasts.drawn_cells(gate, forecast_id)


@router.get("/{forecast_id}/cells.csv")
def export_all_cells(gate: SignedIn, forecast_id: Id) -> Response:
    return download(forecasts.export_cells(gate, forecast_id), "forecast.csv")


@router.get("/{forecast_id}/hotspots.geojson")
def export_hotspots(gate: SignedIn, forecast_id: Id) -> Response:
    content = json.dumps(forecasts.export_hotspots(gate, forecast_id))
    return download(content, "hotspots.geojson", "application/geo+json")


@router.put("/{forecast_id}/published", status_code=204)
def publish_or_withdraw(gate: SignedIn, forecast_id: Id, body: Publication) -> None:
    forecasts.set_published(gate, forecast_id, body.published)
