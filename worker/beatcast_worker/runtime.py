"""The Celery app, and the installation that its tasks work on."""

from functools import cache

from beatcast import jobs
from beatcast.settings import Settings
from beatcast.store.installation import Installation

app = jobs.celery_app(Settings().broker_url)
app.conf.imports = (
    "beatcast_worker.app",
    "beatcast_worker.tasks.classify",
    "beatcast_worker.tasks.patrol",
)


@cache
def installation() -> Installation:
    """Opened in each child, after the fork."""
    return Installation.open(Settings())
