"""Makes and stores one forecast."""

from sqlalchemy.orm import Session

from beatcast.domain import Progress
from beatcast.store.agency import get_agency, lock_agency
from beatcast.store.forecasts import Forecast, save_forecast
from beatcast.targets import ForecastOrder
from beatcast_worker.forecasting import methods
from beatcast_worker.forecasting.backtest import run
from beatcast_worker.tasks.problems import load_problem


def make_forecast(
    session: Session, order: ForecastOrder, made_by: str, progress: Progress
) -> Forecast:
    progress(0.05, "Loading the incidents")
    agency = get_agency(session)
    version, srid = agency.data_version, agency.srid
    problem, unlocated_share = load_problem(session, agency, order)
    (period,) = run(problem, methods.load(order.method), [order.as_of], progress)
    # A case sealed meanwhile must not come back inside this forecast.
    if lock_agency(session).data_version != version:
        return make_forecast(session, order, made_by, progress)
    notes = period.caveats()
    if unlocated_share >= 0.02:
        notes.append(
            f"{unlocated_share:.0%} of these incidents have no place, and are not forecast."
        )
    forecast = Forecast(
        **order.model_dump(exclude={"as_of", "coverage", "boxes"}),
        made_by=made_by,
        request_key=order.key(),
        origin=order.as_of,
        coverage=100 * len(period.boxes) * order.cell**2 / problem.area.area,
        srid=srid,
        factor_names=list(period.prediction.contributions),
        findings=list(period.prediction.findings),
        notes=notes,
    )
    save_forecast(session, forecast, period.cell_table(), period.box_table())
    return forecast
