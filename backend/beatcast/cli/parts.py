"""The parts of the service as commands of their own, for a database and a broker given by URL."""

from contextlib import suppress

import click

from beatcast.cli.common import connected, opened, say
from beatcast.errors import Refusal
from beatcast.settings import Settings


def _ready_settings() -> Settings:
    from beatcast_migrations import revision_of, revisions

    settings = Settings()
    if not (settings.database_url and settings.broker_url):
        raise Refusal("Set BEATCAST_DATABASE_URL and BEATCAST_BROKER_URL, or use `beatcast up`.")
    with connected(settings) as engine, engine.connect() as connection:
        if revision_of(connection) != revisions()[0]:
            raise Refusal("The database is not ready for this release. Run `beatcast migrate`.")
    return settings


@click.command()
def migrate() -> None:
    """Create the database's tables, or back it up and bring it to this release."""
    with opened(create=True):
        say("The database is up to date.")


@click.command()
def web() -> None:
    """Run the web app alone."""
    from beatcast.services.supervisor import listen
    from beatcast.web.server import serve

    settings = _ready_settings()
    with suppress(KeyboardInterrupt):
        serve(settings, listen(settings.host, settings.port))


@click.command()
def worker() -> None:
    """Run a worker alone. Any number can, on any machines."""
    from beatcast_worker.processes import serve

    serve(_ready_settings(), work=True, schedule=False)


@click.command()
def scheduler() -> None:
    """Run the scheduler alone. It fetches feeds, and sends lost jobs again."""
    from beatcast_worker.processes import serve

    serve(_ready_settings(), work=False, schedule=True)


COMMANDS = (migrate, web, worker, scheduler)
