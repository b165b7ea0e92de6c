"""Makes and stores one forecast."""

from datetime import date

import numpy as np
import polars as pl
import shapely
from sqlalchemy.orm import Session

from beatcast.analysis.area import with_border
from beatcast.analysis.grid import Grid
from beatcast.analysis.projection import Projection
from beatcast.domain import LayerKind, Progress
from beatcast.errors import Refusal
from beatcast.store import counts
from beatcast.store.agency import Agency, get_agency, lock_agency
from beatcast.store.forecasts import Forecast, save_forecast
from beatcast.store.incidents import Selection
from beatcast.store.layers import shapes_of
from beatcast.store.offences import all_offences
from beatcast.targets import ForecastOrder
from beatcast_worker.forecasting import methods
from beatcast_worker.forecasting.backtest import Problem, run
from beatcast_worker.forecasting.history import Events

UNIX_EPOCH = date(1970, 1, 1).toordinal()


def make_forecast(
    session: Session, order: ForecastOrder, made_by: str, progress: Progress
) -> Forecast:
    progress(0.05, "Loading the incidents")
    agency = get_agency(session)
    version, srid = agency.data_version, agency.srid
    problem, unlocated_share = load_problem(session, agency, order)
    method = methods.DEFAULT if order.method == "auto" else order.method
    (period,) = run(problem, methods.load(method), [order.as_of], progress)
    # A case sealed meanwhile must not come back inside this forecast.
    if lock_agency(session).data_version != version:
        return make_forecast(session, order, made_by, progress)
    notes = period.notes
    if unlocated_share >= 0.02:
        notes.append(
            f"{unlocated_share:.0%} of these incidents have no place, and are not forecast."
        )
    forecast = Forecast(
        **order.model_dump(exclude={"as_of", "coverage", "boxes"}),
        made_by=made_by,
        request_key=order.key(),
        origin=order.as_of,
        chosen_method=method,
        coverage=100 * period.boxes.height * order.cell**2 / problem.area,
        srid=srid,
        factor_names=period.cells.drop("west", "south", "expected").columns,
        notes=notes,
    )
    save_forecast(session, forecast, period.cells, period.boxes)
    return forecast


def load_problem(session: Session, agency: Agency, order: ForecastOrder) -> tuple[Problem, float]:
    """Also the share of the target's incidents that have no place."""
    area = agency.outline
    if order.districts is not None:
        districts = shapes_of(session, LayerKind.DISTRICTS)
        area = shapely.union_all([d.geometry for d in districts if d.name in order.districts])
    if area is None or area.is_empty or agency.srid is None:
        raise Refusal("No incident has a place on the map yet, so there is nothing to forecast.")
    area = Projection(agency.srid).shape_in_metres(area)
    inputs = {offence.id for offence in all_offences(session) if offence.group.feeds_forecasts}
    rows = counts.events(session, Selection([*inputs, *order.offence_ids], order.districts))
    is_target, located = pl.col("offence_id").is_in(order.offence_ids), pl.col("x").is_not_null()
    earlier = rows.filter(is_target, pl.col("known_day") < order.as_of)
    problem = Problem(
        name=order.offence or "any offence",
        grid=Grid(with_border(area), order.cell),
        target=_events(rows.filter(is_target, located)),
        others=_events(rows.filter(~is_target, located)),
        by_month=earlier["month_only"].sum() > earlier.height / 2,
        area=area.area,
        days=order.days,
        boxes=order.boxes or max(1, round(order.coverage / 100 * area.area / order.cell**2)),
        placement=order.placement,
    )
    return problem, earlier["x"].null_count() / max(earlier.height, 1)


def _events(rows: pl.DataFrame) -> Events:
    x, y, day, known = (rows[name].cast(int).to_numpy() for name in ("x", "y", "day", "known_day"))
    # Piled on the first of the month, such incidents would look like a rhythm.
    spread = np.where(rows["month_only"].to_numpy(), (x * 7 + y * 13) % 28, 0)
    return Events(x, y, day + spread + UNIX_EPOCH, known + UNIX_EPOCH)
