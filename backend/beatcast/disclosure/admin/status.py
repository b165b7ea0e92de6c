"""How the installation is doing, for admins and for health checks."""

from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from pydantic import BaseModel, ConfigDict
from sqlalchemy import func, or_, select

from beatcast import jobs
from beatcast.disclosure.gate import Gate
from beatcast.disclosure.jobs import JobStatus
from beatcast.disclosure.overview import overview
from beatcast.disclosure.policy import Permission
from beatcast.domain import JobState
from beatcast.errors import Unavailable
from beatcast.store import operations
from beatcast.store.feeds import all_feeds
from beatcast.store.installation import Installation
from beatcast.store.jobs import ACTIVE, Job
from beatcast.store.uploads import held_uploads

BACKUP_IS_OLD = timedelta(days=2)
LISTED_JOBS = 100


class Stored(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Worker(Stored):
    name: str
    slots: int
    started_at: datetime


class LastBackup(Stored):
    made_at: datetime
    bytes: int


class QueueEntry(JobStatus):
    made_by: str
    made_at: datetime
    attempts: int


class FeedHealth(BaseModel):
    name: str
    paused: bool
    failed: bool
    held: bool
    delivered_at: datetime | None


class Status(BaseModel):
    """`jobs` are those waiting, running, or failed in the last day."""

    release: str
    problems: list[str] = []
    broker_answers: bool
    workers: list[Worker]
    schedulers: int
    jobs: list[QueueEntry]
    job_counts: dict[JobState, int]
    feeds: list[FeedHealth]
    days_behind: int | None
    database_bytes: int
    last_backup: LastBackup | None


def status(gate: Gate) -> Status:
    session = gate.open(Permission.MANAGE_DATA)
    failed_lately = (Job.state == JobState.FAILED) & (
        Job.heartbeat > func.now() - timedelta(days=1)
    )
    of_note = or_(Job.state.in_(ACTIVE), failed_lately)
    counts = session.execute(select(Job.state, func.count()).where(of_note).group_by(Job.state))
    newest = select(Job).where(of_note).order_by(Job.state.desc(), Job.id.desc()).limit(LISTED_JOBS)
    processes, backup = operations.living(session), operations.last_backup(session)
    held, view = {upload.feed_id for upload in held_uploads(session)}, overview(gate)
    found = Status(
        release=version("beatcast"),
        broker_answers=jobs.broker_answers(gate.settings),
        workers=[Worker.model_validate(process) for process in processes if process.slots],
        schedulers=sum(not process.slots for process in processes),
        jobs=[QueueEntry.model_validate(job) for job in session.scalars(newest)],
        job_counts=dict.fromkeys((*ACTIVE, JobState.FAILED), 0) | dict(list(counts)),
        feeds=[
            FeedHealth(
                name=it.name,
                paused=it.paused,
                failed=bool(it.error),
                held=it.id in held,
                delivered_at=it.delivered_at,
            )
            for it in all_feeds(session)
        ],
        days_behind=view.days_behind,
        database_bytes=session.scalar(select(func.pg_database_size(func.current_database()))),
        last_backup=backup and LastBackup.model_validate(backup),
    )
    found.problems = _problems(found) + view.warnings
    return found


def check_readiness(installation: Installation) -> None:
    """Told without a login, so it says no more than whether requests can be served."""
    with installation.session() as session:
        session.execute(select(1))
    if not jobs.broker_answers(installation.settings):
        raise Unavailable("The broker cannot be reached.")


def _problems(status: Status) -> list[str]:
    backup = status.last_backup
    checks = {
        "The broker cannot be reached. Jobs wait until it is back.": not status.broker_answers,
        "No worker is running, so imports and forecasts wait.": not status.workers,
        "No scheduler is running, so feeds and lost jobs wait.": not status.schedulers,
        "There is no backup yet.": backup is None,
        "The last backup is over two days old.": backup
        and datetime.now(UTC) - backup.made_at > BACKUP_IS_OLD,
    }
    return [problem for problem, holds in checks.items() if holds]
