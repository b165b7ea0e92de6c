"""The first schema."""

from alembic import op

revision = "0001"
down_revision = None

SCHEMA = """
CREATE EXTENSION IF NOT EXISTS postgis;

CREATE TABLE agency (
    id SERIAL NOT NULL,
    timezone TEXT NOT NULL,
    srid INTEGER,
    area geometry(GEOMETRY,4326),
    area_is_provisional BOOLEAN NOT NULL,
    first_day DATE,
    last_day DATE,
    missing_days DATE[] NOT NULL,
    by_month BOOLEAN NOT NULL,
    data_version INTEGER NOT NULL,
    simulated_from DATE,
    tiles_url TEXT,
    tiles_credit TEXT,
    PRIMARY KEY (id)
);

CREATE TABLE audit (
    id BIGSERIAL NOT NULL,
    at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    actor TEXT NOT NULL,
    address TEXT,
    action VARCHAR(20) NOT NULL,
    summary TEXT NOT NULL,
    cases TEXT[] NOT NULL,
    case_count INTEGER NOT NULL,
    only_case TEXT,
    PRIMARY KEY (id)
);
CREATE INDEX audit_by_case ON audit USING gin (cases);
CREATE INDEX ix_audit_at ON audit (at);

CREATE TABLE backtests (
    id SERIAL NOT NULL,
    made_by TEXT NOT NULL,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    forecast_order JSONB NOT NULL,
    periods INTEGER NOT NULL,
    last_day DATE NOT NULL,
    srid INTEGER NOT NULL,
    outdated BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE calendar_events (
    day DATE NOT NULL,
    name TEXT NOT NULL,
    longitude DOUBLE PRECISION,
    latitude DOUBLE PRECISION,
    PRIMARY KEY (day, name)
);

CREATE TABLE failed_logins (
    name_key BYTEA NOT NULL,
    count INTEGER NOT NULL,
    last_at TIMESTAMP WITH TIME ZONE NOT NULL,
    PRIMARY KEY (name_key)
);

CREATE TABLE feeds (
    id SERIAL NOT NULL,
    name TEXT NOT NULL,
    kind VARCHAR(20) NOT NULL,
    address TEXT NOT NULL,
    token BYTEA,
    options JSONB NOT NULL,
    hour INTEGER,
    paused BOOLEAN NOT NULL,
    cursor JSONB NOT NULL,
    tried_at TIMESTAMP WITH TIME ZONE,
    delivered_at TIMESTAMP WITH TIME ZONE,
    error TEXT,
    PRIMARY KEY (id)
);

CREATE TABLE forecasts (
    id SERIAL NOT NULL,
    made_by TEXT NOT NULL,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    request_key TEXT NOT NULL,
    offence TEXT,
    offence_ids INTEGER[] NOT NULL,
    districts TEXT[],
    origin DATE NOT NULL,
    days INTEGER NOT NULL,
    method TEXT NOT NULL,
    cell INTEGER NOT NULL,
    coverage DOUBLE PRECISION NOT NULL,
    placement TEXT NOT NULL,
    srid INTEGER NOT NULL,
    factor_names TEXT[] NOT NULL,
    findings TEXT[] NOT NULL,
    notes TEXT[] NOT NULL,
    published BOOLEAN NOT NULL,
    published_at TIMESTAMP WITH TIME ZONE,
    outdated BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX ix_forecasts_request_key ON forecasts (request_key);

CREATE TABLE imports (
    id SERIAL NOT NULL,
    file_name TEXT NOT NULL,
    made_by TEXT NOT NULL,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    header TEXT[] NOT NULL,
    signature TEXT NOT NULL,
    layout JSONB NOT NULL,
    counts JSONB NOT NULL,
    notes TEXT[] NOT NULL,
    undone BOOLEAN NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE incident_versions (
    case_key UUID NOT NULL,
    offence_id INTEGER NOT NULL,
    case_id TEXT,
    occurred TIMESTAMP WITH TIME ZONE NOT NULL,
    occurred_precision VARCHAR(20) NOT NULL,
    occurred_to TIMESTAMP WITH TIME ZONE,
    occurred_to_precision VARCHAR(20),
    reported TIMESTAMP WITH TIME ZONE,
    reported_precision VARCHAR(20),
    updated TIMESTAMP WITH TIME ZONE,
    day DATE NOT NULL,
    known_day DATE NOT NULL,
    point geometry(POINT,4326),
    x INTEGER,
    y INTEGER,
    unlocated VARCHAR(20),
    district TEXT,
    premises TEXT,
    mo TEXT,
    unfounded BOOLEAN NOT NULL,
    address BYTEA,
    street_key SMALLINT,
    details BYTEA,
    digest BIGINT NOT NULL,
    import_id INTEGER NOT NULL,
    replaced_by INTEGER NOT NULL,
    PRIMARY KEY (case_key, offence_id, replaced_by)
);

CREATE TABLE incidents (
    case_key UUID NOT NULL,
    offence_id INTEGER NOT NULL,
    case_id TEXT,
    occurred TIMESTAMP WITH TIME ZONE NOT NULL,
    occurred_precision VARCHAR(20) NOT NULL,
    occurred_to TIMESTAMP WITH TIME ZONE,
    occurred_to_precision VARCHAR(20),
    reported TIMESTAMP WITH TIME ZONE,
    reported_precision VARCHAR(20),
    updated TIMESTAMP WITH TIME ZONE,
    day DATE NOT NULL,
    known_day DATE NOT NULL,
    point geometry(POINT,4326),
    x INTEGER,
    y INTEGER,
    unlocated VARCHAR(20),
    district TEXT,
    premises TEXT,
    mo TEXT,
    unfounded BOOLEAN NOT NULL,
    address BYTEA,
    street_key SMALLINT,
    details BYTEA,
    digest BIGINT NOT NULL,
    import_id INTEGER NOT NULL,
    PRIMARY KEY (case_key, offence_id)
);
CREATE INDEX incidents_by_day ON incidents (day, x, y) INCLUDE (offence_id, unfounded);

CREATE TABLE jobs (
    id SERIAL NOT NULL,
    kind VARCHAR(20) NOT NULL,
    params JSONB NOT NULL,
    made_by TEXT NOT NULL,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    state VARCHAR(20) NOT NULL,
    progress DOUBLE PRECISION NOT NULL,
    step TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    heartbeat TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    result JSONB,
    error TEXT,
    PRIMARY KEY (id)
);
CREATE INDEX ix_jobs_state ON jobs (state);

CREATE TABLE keyring (
    id SERIAL NOT NULL,
    digest_key BYTEA NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE layers (
    id SERIAL NOT NULL,
    name TEXT NOT NULL,
    kind VARCHAR(20) NOT NULL,
    features INTEGER NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (name)
);

CREATE TABLE marked_points (
    longitude DOUBLE PRECISION NOT NULL,
    latitude DOUBLE PRECISION NOT NULL,
    is_default BOOLEAN NOT NULL,
    import_id INTEGER,
    PRIMARY KEY (longitude, latitude)
);

CREATE TABLE offence_groups (
    id SERIAL NOT NULL,
    name TEXT NOT NULL,
    sensitive BOOLEAN NOT NULL,
    police_initiated BOOLEAN NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (name)
);

CREATE TABLE sealed_cases (
    case_key UUID NOT NULL,
    PRIMARY KEY (case_key)
);

CREATE TABLE users (
    id SERIAL NOT NULL,
    name TEXT NOT NULL,
    role VARCHAR(20) NOT NULL,
    districts TEXT[],
    password_hash TEXT,
    disabled BOOLEAN NOT NULL,
    totp_secret BYTEA,
    totp_step INTEGER,
    recovery_hashes TEXT[] NOT NULL,
    signed_in_at TIMESTAMP WITH TIME ZONE,
    PRIMARY KEY (id)
);
CREATE UNIQUE INDEX users_by_name ON users (lower(name));

CREATE TABLE weather (
    day DATE NOT NULL,
    high_celsius DOUBLE PRECISION,
    low_celsius DOUBLE PRECISION,
    rain_mm DOUBLE PRECISION,
    PRIMARY KEY (day)
);

CREATE TABLE api_tokens (
    user_id INTEGER NOT NULL,
    label TEXT NOT NULL,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    id SERIAL NOT NULL,
    secret_hash TEXT NOT NULL,
    expires_at TIMESTAMP WITH TIME ZONE NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE,
    UNIQUE (secret_hash)
);

CREATE TABLE features (
    id SERIAL NOT NULL,
    layer_id INTEGER NOT NULL,
    name TEXT,
    population DOUBLE PRECISION,
    shape geometry(GEOMETRY,4326) NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(layer_id) REFERENCES layers (id) ON DELETE CASCADE
);
CREATE INDEX idx_features_shape ON features USING gist (shape);
CREATE INDEX ix_features_layer_id ON features (layer_id);

CREATE TABLE forecast_cells (
    forecast_id INTEGER NOT NULL,
    x DOUBLE PRECISION NOT NULL,
    y DOUBLE PRECISION NOT NULL,
    angle DOUBLE PRECISION NOT NULL,
    expected DOUBLE PRECISION NOT NULL,
    factors REAL[],
    PRIMARY KEY (forecast_id, x, y),
    FOREIGN KEY(forecast_id) REFERENCES forecasts (id) ON DELETE CASCADE
);

CREATE TABLE hotspots (
    forecast_id INTEGER NOT NULL,
    x DOUBLE PRECISION NOT NULL,
    y DOUBLE PRECISION NOT NULL,
    angle DOUBLE PRECISION NOT NULL,
    expected DOUBLE PRECISION NOT NULL,
    factors REAL[],
    PRIMARY KEY (forecast_id, x, y),
    FOREIGN KEY(forecast_id) REFERENCES forecasts (id) ON DELETE CASCADE
);

CREATE TABLE invitations (
    user_id INTEGER,
    id SERIAL NOT NULL,
    secret_hash TEXT NOT NULL,
    expires_at TIMESTAMP WITH TIME ZONE NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE,
    UNIQUE (secret_hash)
);

CREATE TABLE logins (
    user_id INTEGER NOT NULL,
    seen_at TIMESTAMP WITH TIME ZONE NOT NULL,
    preview_role VARCHAR(20),
    id SERIAL NOT NULL,
    secret_hash TEXT NOT NULL,
    expires_at TIMESTAMP WITH TIME ZONE NOT NULL,
    PRIMARY KEY (id),
    FOREIGN KEY(user_id) REFERENCES users (id) ON DELETE CASCADE,
    UNIQUE (secret_hash)
);

CREATE TABLE offences (
    id SERIAL NOT NULL,
    label TEXT NOT NULL,
    group_id INTEGER NOT NULL,
    records INTEGER NOT NULL,
    PRIMARY KEY (id),
    UNIQUE (label),
    FOREIGN KEY(group_id) REFERENCES offence_groups (id)
);

CREATE TABLE rejected_rows (
    import_id INTEGER NOT NULL,
    line INTEGER NOT NULL,
    reason TEXT NOT NULL,
    content BYTEA,
    case_key UUID,
    PRIMARY KEY (import_id, line),
    FOREIGN KEY(import_id) REFERENCES imports (id)
);

CREATE TABLE trials (
    id SERIAL NOT NULL,
    backtest_id INTEGER NOT NULL,
    method TEXT NOT NULL,
    cell INTEGER NOT NULL,
    job_id INTEGER,
    error TEXT,
    scores JSONB,
    errors BYTEA,
    seconds DOUBLE PRECISION,
    area_km2 DOUBLE PRECISION,
    learned_from INTEGER,
    PRIMARY KEY (id),
    FOREIGN KEY(backtest_id) REFERENCES backtests (id) ON DELETE CASCADE,
    FOREIGN KEY(job_id) REFERENCES jobs (id)
);

CREATE TABLE uploads (
    id SERIAL NOT NULL,
    name TEXT NOT NULL,
    size BIGINT NOT NULL,
    made_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    feed_id INTEGER,
    held_because TEXT,
    PRIMARY KEY (id),
    FOREIGN KEY(feed_id) REFERENCES feeds (id) ON DELETE CASCADE
);

CREATE TABLE replays (
    trial_id INTEGER NOT NULL,
    origin DATE NOT NULL,
    cells BYTEA NOT NULL,
    boxes BYTEA NOT NULL,
    PRIMARY KEY (trial_id, origin),
    FOREIGN KEY(trial_id) REFERENCES trials (id) ON DELETE CASCADE
);

CREATE TABLE upload_chunks (
    upload_id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (upload_id, position),
    FOREIGN KEY(upload_id) REFERENCES uploads (id) ON DELETE CASCADE
);

-- Ciphertext does not compress.
ALTER TABLE upload_chunks ALTER content SET STORAGE EXTERNAL;

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'The audit log is append-only.';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
ALTER TABLE audit ENABLE ALWAYS TRIGGER append_only;
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
