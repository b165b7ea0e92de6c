"""Incident exports. Each holds what its role sees on screen, and no more."""

import polars as pl

from beatcast.disclosure import areas
from beatcast.disclosure.gate import Gate, IncidentFilter
from beatcast.disclosure.masking import masked
from beatcast.disclosure.policy import Permission
from beatcast.disclosure.spreadsheet import safe_csv
from beatcast.domain import Role
from beatcast.ingest.reading.times import as_text
from beatcast.store.agency import get_agency
from beatcast.store.audit import Action
from beatcast.store.counts import export_rows


class ExportRequest(IncidentFilter):
    as_role: Role | None = None


def export_incidents(gate: Gate, request: ExportRequest) -> bytes:
    gate = gate.as_role(request.as_role)
    what = f"{request.offence or 'all offences'}, as the {gate.caller.role} role sees them"
    if not gate.may(Permission.MASKED_RECORDS):
        table = areas.monthly_table(gate, request)
        gate.audit(Action.EXPORT, f"Exported counts by district and month of {what}")
        return safe_csv(table)
    session = gate.open(Permission.MASKED_RECORDS)
    zone = get_agency(session).timezone
    rows = export_rows(session, gate.select(request))
    rows = rows.with_columns(
        offence=pl.col("offence_id").replace_strict(gate.labels, return_dtype=pl.String)
    )
    if gate.may(Permission.EXACT_RECORDS):
        occurred = as_text(pl.col("occurred"), pl.col("precision"), zone)
        table = rows.sort("occurred", "id", "offence", "longitude", "latitude").select(
            "id", "offence", occurred.alias("occurred"), "longitude", "latitude"
        )
    else:
        # Sorted after masking, so that the order gives nothing away.
        table = masked(session, rows).sort("occurred", "offence", "longitude", "latitude")
    gate.audit(Action.EXPORT, f"Exported {table.height:,} records of {what}", rows["id"].to_list())
    return safe_csv(table)
