"""The Celery app, and the installation that its tasks work on."""

from functools import cache

from beatcast import jobs
from beatcast.settings import Settings
from beatcast.store.installation import Installation

app = jobs.celery_app(Settings().broker_url)
# A chord counts its finished tasks in a result backend. Their results stay in PostgreSQL.
app.conf.update(result_backend=app.conf.broker_url, result_expires=3600)
app.conf.imports = (
    "beatcast_worker.app",
    "beatcast_worker.tasks.classify",
    "beatcast_worker.tasks.patrol",
)


@cache
def installation() -> Installation:
    """Opened in each child, after the fork."""
    return Installation.open(Settings())
