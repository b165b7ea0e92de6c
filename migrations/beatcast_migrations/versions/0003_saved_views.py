"""Saved views of the map, and finding what the latest imports brought."""

from alembic import op

revision = "0003"
down_revision = "0002"

SCHEMA = """
CREATE TABLE saved_views (
    id SERIAL PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    query TEXT NOT NULL,
    UNIQUE (user_id, name)
);
CREATE INDEX incidents_by_import ON incidents USING brin (import_id);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
