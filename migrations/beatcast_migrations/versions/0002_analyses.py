"""Results of slow analyses."""

from alembic import op

revision = "0002"
down_revision = "0001"

SCHEMA = """
CREATE TABLE analyses (
    key TEXT PRIMARY KEY,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    content BYTEA NOT NULL
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
