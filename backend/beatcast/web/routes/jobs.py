"""Background jobs."""

from fastapi import APIRouter

from beatcast.disclosure import jobs
from beatcast.domain import Id
from beatcast.web.identity import SignedIn

router = APIRouter(prefix="/jobs")


@router.get("")
def list_active_jobs(gate: SignedIn) -> list[jobs.JobStatus]:
    return jobs.active_jobs(gate)


@router.get("/{job_id}")
def get_job(gate: SignedIn, job_id: Id) -> jobs.JobStatus:
    return jobs.job_status(gate, job_id)


@router.post("/{job_id}/cancel", status_code=204)
def cancel_job(gate: SignedIn, job_id: Id) -> None:
    jobs.cancel_job(gate, job_id)
