"""Saved series, the weights they teach, and the classifier's partial counts."""

from alembic import op

revision = "0005"
down_revision = "0004"

SCHEMA = """
CREATE TABLE series (
    id SERIAL PRIMARY KEY,
    name TEXT NOT NULL,
    notes BYTEA,
    changed_by TEXT NOT NULL,
    changed_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    revision INTEGER NOT NULL
);
CREATE TABLE series_cases (
    series_id INTEGER NOT NULL REFERENCES series (id) ON DELETE CASCADE,
    case_key UUID NOT NULL,
    dropped BOOLEAN NOT NULL,
    PRIMARY KEY (series_id, case_key)
);
CREATE TABLE link_weights (
    scope TEXT PRIMARY KEY,
    weights JSONB NOT NULL
);
CREATE TABLE partial_counts (
    id SERIAL PRIMARY KEY,
    job_id INTEGER NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    data_version INTEGER NOT NULL,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    counts BYTEA
);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
