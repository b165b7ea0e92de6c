"""Applies an import to the incidents in a few set-wide statements, and takes it back."""

# The statements are built from column names alone.
# ruff: noqa: S608

from dataclasses import dataclass
from datetime import date

import polars as pl
from sqlalchemy import text
from sqlalchemy.orm import Session

from beatcast.store.database import copy_in
from beatcast.store.incidents import Incident

RECORD = ", ".join(column.name for column in Incident.__table__.columns)
# Bulky fields go to the database batch by batch. The rest waits until the whole file is known.
PAYLOAD = ("premises", "mo", "address", "details")
FACTS = tuple(
    column.name
    for column in Incident.__table__.columns
    if column.name not in (*PAYLOAD, "point", "import_id")
)


@dataclass(frozen=True)
class Comparison:
    new: int
    changed: int
    unchanged: int
    # Among the unchanged: records whose stored version is newer by the file's own account.
    outdated: int
    shared_cases: int
    unrelated_cases: int


def begin(session: Session) -> None:
    for table, columns in (
        ("payload", f"0 AS line, {', '.join(PAYLOAD)}"),
        ("staged", f"0 AS line, 0::float8 AS longitude, 0::float8 AS latitude, {', '.join(FACTS)}"),
    ):
        session.execute(
            text(f"""
            CREATE TEMP TABLE {table} ON COMMIT DROP AS
            SELECT {columns} FROM incidents WITH NO DATA""")
        )


def add_payload(session: Session, rows: pl.DataFrame) -> None:
    copy_in(session, "payload", rows.select("line", *PAYLOAD))


def details_of(session: Session, lines: list[int]) -> dict[int, bytes]:
    query = text("""
        SELECT line, details FROM payload JOIN unnest(CAST(:lines AS int[])) line USING (line)
        WHERE details IS NOT NULL""")
    return {row.line: row.details for row in session.execute(query, {"lines": lines})}


def replace_details(session: Session, details: dict[int, bytes]) -> None:
    statement = text("""
        UPDATE payload SET details = new.details
        FROM unnest(CAST(:lines AS int[]), CAST(:details AS bytea[])) new (line, details)
        WHERE payload.line = new.line""")
    session.execute(statement, {"lines": list(details), "details": list(details.values())})


def compare(session: Session, records: pl.DataFrame) -> Comparison:
    """Stage the records and judge each case against what is stored."""
    copy_in(session, "staged", records.select("line", "longitude", "latitude", *FACTS))
    session.execute(text("ANALYZE staged, payload"))
    session.execute(
        text("""
        CREATE TEMP TABLE shared_cases ON COMMIT DROP AS
        SELECT case_key,
            count(s.line) AS records,
            count(*) FILTER (WHERE s.digest = i.digest) AS same,
            count(*) FILTER (WHERE s.digest <> i.digest) AS differing,
            count(*) FILTER (WHERE i.digest IS NULL) AS added,
            count(*) FILTER (WHERE s.digest IS NULL) AS dropped,
            coalesce(max(s.updated) < max(i.updated), false) AS outdated,
            abs(min(s.day) - min(i.day)) > 1
                AND abs(min(s.longitude) - min(ST_X(i.point)))
                    + abs(min(s.latitude) - min(ST_Y(i.point))) > 0.003 AS unrelated
        FROM (SELECT * FROM staged WHERE case_key IN (SELECT case_key FROM incidents)) s
        FULL JOIN (SELECT * FROM incidents WHERE case_key IN (SELECT case_key FROM staged)) i
            USING (case_key, offence_id)
        GROUP BY case_key""")
    )
    # A record that takes the place of one with another offence was reclassified: a change.
    changed, unchanged, outdated, shared, unrelated = session.execute(
        text("""
        SELECT
            coalesce(sum(differing + least(added, dropped)) FILTER (WHERE NOT outdated), 0),
            coalesce(sum(CASE WHEN outdated THEN records ELSE same END), 0),
            coalesce(sum(records - same) FILTER (WHERE outdated), 0),
            count(*),
            count(*) FILTER (WHERE unrelated)
        FROM shared_cases""")
    ).one()
    new = records.height - int(changed) - int(unchanged)
    return Comparison(new, int(changed), int(unchanged), int(outdated), shared, unrelated)


def share_already_stored(session: Session) -> float:
    """Of a sample of the new cases, the share stored already under another identity."""
    query = text("""
        SELECT coalesce(avg(twin::int), 0) * (count(*) >= 10)::int FROM (
            SELECT EXISTS (
                SELECT FROM incidents i
                WHERE (i.day, i.x, i.y, i.offence_id) = (s.day, s.x, s.y, s.offence_id)
                    AND i.occurred = s.occurred AND coalesce(i.street_key = s.street_key, true)
                    AND NOT EXISTS (SELECT FROM shared_cases c WHERE c.case_key = i.case_key)
            ) AS twin
            FROM (
                SELECT * FROM staged
                WHERE x IS NOT NULL AND day <= (SELECT max(day) FROM incidents)
                    AND NOT EXISTS (SELECT FROM shared_cases c WHERE c.case_key = staged.case_key)
                ORDER BY case_key LIMIT 300) s) sample""")
    return float(session.execute(query).scalar_one())


def apply(session: Session, import_id: int) -> date | None:
    """Store the staged cases. Returns the earliest day from which a touched record was known."""
    session.execute(text("ANALYZE shared_cases"))
    replaced = session.scalar(
        text(f"""
        WITH old AS (
            DELETE FROM incidents WHERE case_key IN (
                SELECT case_key FROM shared_cases
                WHERE NOT outdated AND differing + added + dropped > 0)
            RETURNING *),
        kept AS (
            INSERT INTO incident_versions ({RECORD}, replaced_by)
            SELECT {RECORD}, :import_id FROM old)
        SELECT min(known_day) FROM old"""),
        {"import_id": import_id},
    )
    columns = ", ".join((*FACTS, *PAYLOAD))
    written = session.scalar(
        text(f"""
        WITH written AS (
            INSERT INTO incidents ({columns}, point, import_id)
            SELECT {columns}, ST_Point(longitude, latitude, 4326), :import_id
            FROM staged JOIN payload USING (line)
            WHERE NOT EXISTS (
                SELECT FROM shared_cases c WHERE c.case_key = staged.case_key
                    AND (outdated OR differing + added + dropped = 0))
            RETURNING known_day)
        SELECT min(known_day) FROM written"""),
        {"import_id": import_id},
    )
    return min(filter(None, (replaced, written)), default=None)


def take_back(session: Session, import_id: int) -> date | None:
    """Undo the newest import. Returns the earliest day from which a touched record was known."""
    removed = session.scalar(
        text("""
        WITH gone AS (DELETE FROM incidents WHERE import_id = :import_id RETURNING known_day)
        SELECT min(known_day) FROM gone"""),
        {"import_id": import_id},
    )
    restored = session.scalar(
        text(f"""
        WITH old AS (DELETE FROM incident_versions WHERE replaced_by = :import_id RETURNING *),
        back AS (INSERT INTO incidents ({RECORD}) SELECT {RECORD} FROM old)
        SELECT min(known_day) FROM old"""),
        {"import_id": import_id},
    )
    return min(filter(None, (removed, restored)), default=None)
