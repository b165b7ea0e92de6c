"""The audit log."""

from fastapi import APIRouter, Response

from beatcast.disclosure import audit
from beatcast.web.downloads import download
from beatcast.web.identity import SignedIn

router = APIRouter(prefix="/audit")


@router.post("/search")
def search_audit_log(gate: SignedIn, body: audit.AuditSearch) -> list[audit.AuditEntry]:
    """Newest first, 100 at a time."""
    return audit.search(gate, body)


@router.post("/export")
def export_audit_log(gate: SignedIn, body: audit.AuditSearch) -> Response:
    return download(audit.export(gate, body), "audit.csv")
