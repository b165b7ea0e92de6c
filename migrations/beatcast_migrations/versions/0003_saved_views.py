"""Saved views of the map."""

from alembic import op

revision = "0003"
down_revision = "0002"

SCHEMA = """
SELECT 1;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
