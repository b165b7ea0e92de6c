"""Running processes, and backups."""

from alembic import op

revision = "0007"
down_revision = "0006"

SCHEMA = """
CREATE TABLE processes (
    name TEXT PRIMARY KEY,
    slots INTEGER NOT NULL,
    started_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    heartbeat TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL
);

CREATE TABLE backups (
    made_at TIMESTAMP WITH TIME ZONE PRIMARY KEY,
    bytes BIGINT NOT NULL
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
