"""Background jobs. A caller sees their own, and results hold only ids."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from beatcast.disclosure.gate import Gate
from beatcast.disclosure.policy import Permission
from beatcast.domain import JobKind, JobState
from beatcast.errors import NotFound
from beatcast.store import jobs
from beatcast.store.jobs import Job


class JobStatus(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    kind: JobKind
    state: JobState
    progress: float
    step: str
    result: dict[str, Any] | None
    error: str | None


def job_status(gate: Gate, job_id: int) -> JobStatus:
    job = gate.open(Permission.RUN_FORECASTS).get(Job, job_id)
    if job is None or not _is_visible(gate, job):
        raise NotFound("There is no such job among yours.")
    return JobStatus.model_validate(job)


def active_jobs(gate: Gate) -> list[JobStatus]:
    active = jobs.active_jobs(gate.open(Permission.RUN_FORECASTS))
    return [JobStatus.model_validate(job) for job in active if _is_visible(gate, job)]


def cancel_job(gate: Gate, job_id: int) -> None:
    jobs.cancel(gate.open(Permission.RUN_FORECASTS), job_status(gate, job_id).id)


def _is_visible(gate: Gate, job: Job) -> bool:
    is_modelling = job.kind in (JobKind.FORECAST, JobKind.BACKTEST)
    return (is_modelling and job.made_by == gate.caller.name) or gate.may(Permission.MANAGE_DATA)
