"""A stamp for each month, which changes with any of its incidents."""

from alembic import op

revision = "0008"
down_revision = "0007"

SCHEMA = """
CREATE TABLE month_stamps (month DATE PRIMARY KEY, stamp BIGINT NOT NULL);

INSERT INTO month_stamps
SELECT month, random() * 1e15
FROM (SELECT DISTINCT date_trunc('month', day::timestamp) AS month FROM incidents) months;

CREATE OR REPLACE FUNCTION stamp_months() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO month_stamps
    SELECT month, random() * 1e15 FROM (
        SELECT DISTINCT date_trunc('month', day::timestamp) AS month
        FROM (SELECT DISTINCT day FROM changed) days) months
    ON CONFLICT (month) DO UPDATE SET stamp = excluded.stamp;
    RETURN NULL;
END $$;
CREATE TRIGGER inserted AFTER INSERT ON incidents REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stamp_months();
CREATE TRIGGER deleted AFTER DELETE ON incidents REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stamp_months();
CREATE TRIGGER updated_from AFTER UPDATE ON incidents REFERENCING OLD TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stamp_months();
CREATE TRIGGER updated_to AFTER UPDATE ON incidents REFERENCING NEW TABLE AS changed
    FOR EACH STATEMENT EXECUTE FUNCTION stamp_months();
"""


def upgrade() -> None:
    op.get_bind().exec_driver_sql(SCHEMA)
