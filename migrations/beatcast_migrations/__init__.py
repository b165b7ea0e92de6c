"""Brings a database to the schema of this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from beatcast.errors import Refusal


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "beatcast_migrations:")
    return config


def migrate(connection: Connection) -> None:
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("migrations"))))
    config = alembic_config(connection)
    scripts = ScriptDirectory.from_config(config)
    current = MigrationContext.configure(connection).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise Refusal("The database was made by a newer Beatcast. Upgrade this one.")
    if current != scripts.get_current_head():
        command.upgrade(config, "head")
