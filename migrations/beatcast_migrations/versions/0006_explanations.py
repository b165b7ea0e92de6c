"""The weights that split a forecast over its incidents."""

from alembic import op

revision = "0006"
down_revision = "0005"

SCHEMA = """
CREATE TABLE token_sets (
    forecast_id INTEGER PRIMARY KEY REFERENCES forecasts (id) ON DELETE CASCADE,
    first_day DATE NOT NULL,
    last_day DATE NOT NULL,
    tokens JSONB NOT NULL
);

CREATE TABLE cell_weights (
    forecast_id INTEGER NOT NULL REFERENCES token_sets (forecast_id) ON DELETE CASCADE,
    x DOUBLE PRECISION NOT NULL,
    y DOUBLE PRECISION NOT NULL,
    units BYTEA NOT NULL,
    PRIMARY KEY (forecast_id, x, y)
);

-- Earlier forecasts have factors of another kind.
UPDATE forecasts SET factor_names = '{}', outdated = true;
UPDATE forecast_cells SET factors = NULL;
UPDATE hotspots SET factors = NULL;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
