"""Runs one job: claims it, beats its heart, and records how it ended."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from beatcast.domain import JobState, Progress
from beatcast.errors import Refusal
from beatcast.jobs import send
from beatcast.store import jobs
from beatcast.store.installation import Installation
from beatcast.store.jobs import Job

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 2

Work = Callable[[Session, Job, Progress], dict[str, Any] | None]


class _NoLongerOurs(Exception):
    """The job was cancelled, or given to another worker."""


def execute(installation: Installation, job_id: int, work: Work) -> None:
    """The work and the job's end are one transaction, so neither is ever stored alone."""
    with installation.session() as session, session.begin():
        job = jobs.claim(session, job_id)
    if job is not None:
        attend(installation, job, work)


def attend(installation: Installation, job: Job, work: Work) -> None:
    """Does some or all of a claimed job. Work that gives no result leaves the job running."""

    def report(**values: Any) -> bool:
        with installation.session() as session, session.begin():
            return jobs.report(session, job.id, job.attempts, **values)

    def progress(share: float, step: str) -> None:
        if not report(progress=share, step=step):
            raise _NoLongerOurs

    def beat() -> None:
        while not finished.wait(HEARTBEAT_SECONDS):
            with suppress(OperationalError):
                report()

    facts = {"job": job.id, "kind": job.kind, "attempt": job.attempts}
    finished, started = threading.Event(), time.monotonic()
    threading.Thread(target=beat, daemon=True).start()
    try:
        with installation.session() as session:
            result = work(session, job, progress)
            end = (
                {} if result is None else {"state": JobState.DONE, "progress": 1, "result": result}
            )
            if jobs.report(session, job.id, job.attempts, **end):
                session.commit()
                if following := result and result.get("next_job"):
                    send(installation.settings, [session.get_one(Job, following)])
    except _NoLongerOurs:
        pass
    except Refusal as refusal:
        report(state=JobState.FAILED, error=str(refusal))
    except OperationalError:
        # The job falls silent, and is tried again.
        log.exception("A job lost the database", extra={"facts": facts})
    except Exception:
        log.exception("A job hit an unexpected error", extra={"facts": facts})
        report(
            state=JobState.FAILED, error="The job hit an unexpected error. See the worker's log."
        )
    finally:
        finished.set()
        seconds = round(time.monotonic() - started, 1)
        log.info("Worked on a job", extra={"facts": facts | {"seconds": seconds}})
