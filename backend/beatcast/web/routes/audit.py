"""The audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from beatcast.disclosure.admin import audit
from beatcast.domain import Id
from beatcast.web.downloads import download
from beatcast.web.identity import SignedIn

router = APIRouter(prefix="/audit")


@router.post("/search")
def search_audit_log(gate: SignedIn, body: audit.AuditSearch) -> list[audit.AuditEntry]:
    """Newest first, 100 at a time."""
    return audit.search(gate, body)


@router.get("/{event_id}/cases")
def list_cases_of_entry(
    gate: SignedIn, event_id: Id, offset: Annotated[int, Query(ge=0, le=100_000_000)] = 0
) -> list[str]:
    """500 at a time."""
    return audit.cases_of(gate, event_id, offset)


@router.post("/export")
def export_audit_log(gate: SignedIn, body: audit.AuditSearch) -> Response:
    return download(audit.export(gate, body), "audit.csv")
