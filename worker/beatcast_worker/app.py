"""The Celery tasks and their schedule."""

from functools import cache
from typing import Any

from sqlalchemy.orm import Session

from beatcast import jobs
from beatcast.accounts import lockout, logins
from beatcast.domain import Caller, ImportOptions, JobKind, Progress, Role
from beatcast.ingest.feeds.schedule import SCHEDULER, due_feeds
from beatcast.settings import Settings
from beatcast.store import backtests, forecasts, uploads
from beatcast.store import jobs as stored_jobs
from beatcast.store.installation import Installation
from beatcast.store.jobs import Job
from beatcast.targets import ForecastOrder
from beatcast_worker.execution import execute
from beatcast_worker.tasks.backtest import run_trial
from beatcast_worker.tasks.feeds import run_feed
from beatcast_worker.tasks.forecast import make_forecast
from beatcast_worker.tasks.imports import import_upload, queue_fresh_forecast

app = jobs.celery_app(Settings().broker_url)
app.conf.beat_schedule = {"tick": {"task": "tick", "schedule": 10, "options": {"expires": 10}}}


@cache
def installation() -> Installation:
    """Opened in each child, after the fork."""
    return Installation.open(Settings())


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


@app.task(name=JobKind.FEED.value)
def feed_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        batches = run_feed(session, installation().vault, job.params["feed"], progress)
        following = queue_fresh_forecast(session, job.made_by) if batches else None
        return {"batches": batches, "next_job": following and following.id}

    execute(installation(), job_id, work)


@app.task(name="tick")
def tick() -> None:
    settings = installation().settings
    with installation().session() as session:
        lost = stored_jobs.revive_silent(session)
        for subject in (uploads, logins, lockout, backtests, stored_jobs):
            subject.delete_expired(session)
        forecasts.delete_old_drafts(session)
        session.commit()
        jobs.send(settings, lost)
        for feed in due_feeds(session):
            jobs.submit(session, settings, JobKind.FEED, {"feed": feed.id}, SCHEDULER)
