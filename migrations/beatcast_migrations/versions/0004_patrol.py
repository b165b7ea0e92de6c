"""Patrol plans."""

from alembic import op

revision = "0004"
down_revision = "0003"

SCHEMA = """
CREATE TABLE patrol_rules (
    id SERIAL PRIMARY KEY,
    content JSONB NOT NULL
);
CREATE TABLE patrol_plans (
    id SERIAL PRIMARY KEY,
    district TEXT,
    day DATE NOT NULL,
    shift TEXT NOT NULL,
    starts TIMESTAMP WITH TIME ZONE NOT NULL,
    ends TIMESTAMP WITH TIME ZONE NOT NULL,
    begins TIMESTAMP WITH TIME ZONE NOT NULL,
    seed INTEGER NOT NULL,
    wishes JSONB NOT NULL,
    outlook JSONB NOT NULL,
    version INTEGER NOT NULL,
    changed_by TEXT NOT NULL,
    changed_at TIMESTAMP WITH TIME ZONE NOT NULL,
    issued_at TIMESTAMP WITH TIME ZONE,
    replaced_from TIMESTAMP WITH TIME ZONE
);
CREATE INDEX patrol_plans_by_day ON patrol_plans (day);
CREATE TABLE patrol_vetoes (
    id SERIAL PRIMARY KEY,
    district TEXT,
    until DATE NOT NULL,
    mark JSONB NOT NULL
);
CREATE TABLE patrol_visits (
    id SERIAL PRIMARY KEY,
    plan_id INTEGER REFERENCES patrol_plans (id) ON DELETE CASCADE,
    day DATE NOT NULL,
    car INTEGER,
    start TIMESTAMP WITH TIME ZONE NOT NULL,
    minutes INTEGER NOT NULL,
    travel_minutes INTEGER NOT NULL,
    longitude DOUBLE PRECISION NOT NULL,
    latitude DOUBLE PRECISION NOT NULL,
    in_force BOOLEAN NOT NULL,
    delivered INTEGER,
    delivered_at TIMESTAMP WITH TIME ZONE
);
CREATE INDEX ix_patrol_visits_plan_id ON patrol_visits (plan_id);
CREATE INDEX ix_patrol_visits_day ON patrol_visits (day);
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
