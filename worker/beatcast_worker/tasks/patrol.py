"""Makes one shift's patrol plan."""

from typing import Any

from sqlalchemy.orm import Session

from beatcast.domain import JobKind, Progress
from beatcast.patrol.orders import Order
from beatcast.patrol.planning import make_plan
from beatcast.store.jobs import Job
from beatcast_worker.execution import execute
from beatcast_worker.runtime import app, installation


@app.task(name=JobKind.PATROL.value)
def patrol_job(job_id: int) -> None:
    def work(session: Session, job: Job, progress: Progress) -> dict[str, Any]:
        order = Order.model_validate(job.params)
        return {"plan": make_plan(session, installation().vault, order, job.made_by, progress).id}

    execute(installation(), job_id, work)
