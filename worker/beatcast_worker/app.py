"""The Celery tasks."""

from typing import Any

from sqlalchemy.orm import Session

from beatcast.domain import Caller, ImportOptions, JobKind, Progress, Role
from beatcast.store import uploads
from beatcast.store.jobs import Job
from beatcast.targets import ForecastOrder
from beatcast_worker.execution import execute
from beatcast_worker.runtime import app, installation
from beatcast_worker.tasks import hot_spots, patterns, trends
from beatcast_worker.tasks.analyses import run_analysis
from beatcast_worker.tasks.backtest import run_trial
from beatcast_worker.tasks.feeds import run_feed
from beatcast_worker.tasks.forecast import make_forecast
from beatcast_worker.tasks.imports import import_upload, queue_fresh_forecast

ANALYSES = hot_spots.ANALYSES | trends.ANALYSES | patterns.ANALYSES


@app.task(name=JobKind.IMPORT.value)
def import_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        by = Caller(job.made_by, Role.ADMIN, Role.ADMIN, address=job.params["address"])
        upload = uploads.get_upload(session, job.params["upload"])
        options = ImportOptions.model_validate(job.params["options"])
        entry = import_upload(session, installation().vault, by, upload, options, progress)
        following = queue_fresh_forecast(session, job.made_by)
        return {"import": entry.id, "next_job": following and following.id}

    execute(installation(), job_id, work)


@app.task(name=JobKind.FORECAST.value)
def forecast_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        order = ForecastOrder.model_validate(job.params)
        return {"forecast": make_forecast(session, order, job.made_by, progress).id}

    execute(installation(), job_id, work)


@app.task(name=JobKind.BACKTEST.value)
def backtest_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        run_trial(session, job.params["trial"], progress)
        return {}

    execute(installation(), job_id, work)


@app.task(name=JobKind.ANALYSIS.value)
def analysis_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        analyse = ANALYSES[job.params["name"]]
        run_analysis(session, installation().vault, analyse, job.params, progress)
        return {}

    execute(installation(), job_id, work)


@app.task(name=JobKind.FEED.value)
def feed_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        batches = run_feed(session, installation().vault, job.params["feed"], progress)
        following = queue_fresh_forecast(session, job.made_by) if batches else None
        return {"batches": batches, "next_job": following and following.id}

    execute(installation(), job_id, work)
