"""Runs a worker: python -m beatcast_worker [--scheduler]. One worker should have the scheduler."""

import sys

from beatcast.settings import Settings
from beatcast_worker.app import app

if __name__ == "__main__":
    flags = [f"--concurrency={Settings().workers}", "--loglevel=WARNING"]
    flags += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    if "--scheduler" in sys.argv:
        # This scheduler keeps no file: what is due is in the database.
        flags += ["--beat", "--scheduler=celery.beat:Scheduler"]
    app.worker_main(["--quiet", "worker", *flags])
