"""Runs a worker: python -m beatcast_worker [--scheduler]. One worker should have the scheduler."""

import os
import sys

from beatcast.settings import Settings


def main() -> None:
    workers = Settings().workers
    # Set before the numeric libraries load. Threads that outnumber the cores slow every job.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // workers)))
    from beatcast_worker.runtime import app

    flags = [f"--concurrency={workers}", "--loglevel=WARNING"]
    flags += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    if "--scheduler" in sys.argv:
        # This scheduler keeps no file: what is due is in the database.
        flags += ["--beat", "--scheduler=celery.beat:Scheduler"]
    app.worker_main(["--quiet", "worker", *flags])


if __name__ == "__main__":
    main()
