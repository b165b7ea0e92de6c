"""Saved series."""

from alembic import op

revision = "0005"
down_revision = "0004"

SCHEMA = """
SELECT 1;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
