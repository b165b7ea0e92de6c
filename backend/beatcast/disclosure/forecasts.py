"""Forecasts: which a caller may see, and how much of each."""

from datetime import date, datetime

import numpy as np
import polars as pl
import shapely
from pydantic import BaseModel, ConfigDict
from sqlalchemy import select

from beatcast import jobs
from beatcast.analysis.projection import Projection
from beatcast.disclosure.counts import Cell, Ring, as_cells
from beatcast.disclosure.gate import Gate
from beatcast.disclosure.jobs import JobStatus
from beatcast.disclosure.policy import Permission
from beatcast.disclosure.spreadsheet import safe_csv
from beatcast.domain import CELL_METRES, ForecastRequest, JobKind, LayerKind
from beatcast.errors import Forbidden, NotFound, Refusal
from beatcast.store.audit import Action
from beatcast.store.forecasts import (
    Forecast,
    ForecastCell,
    Hotspot,
    Square,
    find_current,
    squares_of,
)
from beatcast.store.layers import place_names, shapes_of
from beatcast.targets import ForecastOrder, order_forecast


class ForecastEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    offence: str | None
    origin: date
    days: int
    method: str
    chosen_method: str
    cell: int
    coverage: float
    placement: str
    made_at: datetime
    published: bool
    outdated: bool


class Box(BaseModel):
    rank: int
    name: str | None
    centre: list[float]
    ring: Ring
    expected: float
    probability: float


class ForecastDetail(ForecastEntry):
    """Totals cover the caller's area. `average` is the mean of its cells."""

    total: float
    average: float
    notes: list[str]
    boxes: list[Box]


class Requested(BaseModel):
    """The stored forecast that answers the request, or else the job that is making it."""

    forecast: int | None = None
    job: JobStatus | None = None


def order(gate: Gate, request: ForecastRequest) -> ForecastOrder:
    session = gate.open(Permission.RUN_FORECASTS)
    recorded = [offence for offence in gate.offences if offence.records]
    return order_forecast(session, request, recorded, gate.caller.districts)


def request_forecast(gate: Gate, request: ForecastRequest) -> Requested:
    session, wanted = gate.open(Permission.RUN_FORECASTS), order(gate, request)
    if stored := find_current(session, wanted.key()):
        return Requested(forecast=stored.id)
    params = wanted.model_dump(mode="json")
    job = jobs.submit(session, gate.settings, JobKind.FORECAST, params, gate.caller.name)
    return Requested(job=JobStatus.model_validate(job))


def list_forecasts(gate: Gate) -> list[ForecastEntry]:
    session = gate.open(Permission.PUBLISHED_FORECASTS)
    query = select(Forecast).order_by(Forecast.id.desc()).limit(1000)
    visible = [forecast for forecast in session.scalars(query) if _is_visible(gate, forecast)]
    return [ForecastEntry.model_validate(forecast) for forecast in visible[:100]]


def get_forecast(gate: Gate, forecast_id: int) -> Forecast:
    forecast = gate.open(Permission.PUBLISHED_FORECASTS).get(Forecast, forecast_id)
    if forecast is None or not _is_visible(gate, forecast):
        raise NotFound("There is no such forecast among those you may see.")
    return forecast


def squares(gate: Gate, forecast: Forecast, table: type[Square]) -> pl.DataFrame:
    """The forecast's cells or boxes whose centres are in the caller's area, highest first."""
    session = gate.open(Permission.PUBLISHED_FORECASTS)
    found = squares_of(session, table, forecast.id)
    longitude, latitude = (
        Projection(forecast.srid).centres(found["west"], found["south"], forecast.cell).T
    )
    found = found.with_columns(
        longitude=longitude, latitude=latitude, probability=-np.expm1(-found["expected"].to_numpy())
    )
    if _is_all_theirs(gate, forecast):
        return found
    districts = shapes_of(session, LayerKind.DISTRICTS)
    own = [d.geometry for d in districts if d.name in (gate.caller.districts or ())]
    return found.filter(shapely.intersects_xy(shapely.union_all(own), longitude, latitude))


def forecast_detail(gate: Gate, forecast_id: int) -> ForecastDetail:
    forecast = get_forecast(gate, forecast_id)
    cells, boxes = squares(gate, forecast, ForecastCell), squares(gate, forecast, Hotspot)
    rings = Projection(forecast.srid).rings(boxes["west"], boxes["south"], forecast.cell).tolist()
    centres = boxes.select("longitude", "latitude").rows()
    names = place_names(gate.open(Permission.BASE_MAP), centres)
    total = cells["expected"].sum()
    entry = ForecastEntry.model_validate(forecast)
    if not _is_all_theirs(gate, forecast):
        entry.coverage = 100 * boxes.height / max(cells.height, 1)
    return ForecastDetail(
        **dict(entry),
        total=total,
        average=total / max(cells.height, 1),
        notes=forecast.notes,
        boxes=[
            Box(rank=at + 1, name=names[at], centre=centres[at], ring=rings[at], **row)
            for at, row in enumerate(boxes.select("expected", "probability").to_dicts())
        ],
    )


def drawn_cells(gate: Gate, forecast_id: int) -> list[Cell]:
    """The cells at or above the average. The rest stay clear on the map."""
    forecast = get_forecast(gate, forecast_id)
    cells = squares(gate, forecast, ForecastCell)
    raised = cells.filter(pl.col("expected") >= pl.col("expected").mean(), pl.col("expected") > 0)
    return as_cells(raised, "expected", forecast.srid, forecast.cell)


def export_cells(gate: Gate, forecast_id: int) -> bytes:
    cells = squares(gate, get_forecast(gate, forecast_id), ForecastCell).sort("south", "west")
    gate.audit(Action.EXPORT, f"Exported the cells of forecast {forecast_id}")
    return safe_csv(cells.select("longitude", "latitude", "expected", "probability"))


def export_hotspots(gate: Gate, forecast_id: int) -> dict[str, object]:
    detail = forecast_detail(gate, forecast_id)
    gate.audit(Action.EXPORT, f"Exported the hotspots of forecast {forecast_id}")
    about = {"method": detail.method, "origin": detail.origin.isoformat()}
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [box.ring]},
            "properties": about | box.model_dump(exclude={"ring", "centre"}),
        }
        for box in detail.boxes
    ]
    return {"type": "FeatureCollection", "features": features}


def set_published(gate: Gate, forecast_id: int, published: bool) -> None:
    gate.open(Permission.RUN_FORECASTS)
    forecast = get_forecast(gate, forecast_id)
    if not _is_all_theirs(gate, forecast):
        raise Forbidden("This forecast reaches beyond your districts.")
    if published and any(o.group.sensitive for o in gate.offences if o.id in forecast.offence_ids):
        raise Refusal(
            "A forecast of a sensitive offence cannot be published: it points to victims."
        )
    if published and forecast.cell < CELL_METRES:
        raise Refusal(f"Only cells of {CELL_METRES} m or more can be published, to mask addresses.")
    forecast.published = published
    gate.audit(Action.PUBLISH, f"{'Published' if published else 'Withdrew'} forecast {forecast_id}")


def _is_all_theirs(gate: Gate, forecast: Forecast) -> bool:
    limit = gate.caller.districts
    return limit is None or (forecast.districts is not None and set(forecast.districts) <= {*limit})


def _is_visible(gate: Gate, forecast: Forecast) -> bool:
    if not gate.labels.keys() >= set(forecast.offence_ids):
        return False
    if gate.may(Permission.RUN_FORECASTS) and _is_all_theirs(gate, forecast):
        return True
    limit, scope = gate.caller.districts, forecast.districts
    return forecast.published and (limit is None or scope is None or not {*limit}.isdisjoint(scope))
