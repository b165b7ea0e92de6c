"""The history of imports, and the rows that each rejected."""

from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import ForeignKey, func, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from beatcast.store.database import Base


class Import(Base):
    __tablename__ = "imports"

    id: Mapped[int] = mapped_column(primary_key=True)
    file_name: Mapped[str]
    made_by: Mapped[str]
    made_at: Mapped[datetime] = mapped_column(server_default=func.now())
    header: Mapped[list[str]]
    # Files with the same signature have the same columns, and are read by the same layout.
    signature: Mapped[str]
    layout: Mapped[dict[str, Any]]
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    notes: Mapped[list[str]] = mapped_column(default=list)
    undone: Mapped[bool] = mapped_column(default=False)


class RejectedRow(Base):
    __tablename__ = "rejected_rows"

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), primary_key=True)
    line: Mapped[int] = mapped_column(primary_key=True)
    reason: Mapped[str]
    content: Mapped[bytes | None] = mapped_column(info={"encrypted": True})
    case_key: Mapped[UUID | None]


def recent_imports(session: Session, limit: int) -> list[Import]:
    return list(session.scalars(select(Import).order_by(Import.id.desc()).limit(limit)))


def latest_import(session: Session, signature: str | None = None) -> Import | None:
    """The newest import that stands, of any layout or of the given one."""
    query = select(Import).where(~Import.undone).order_by(Import.id.desc()).limit(1)
    return session.scalar(query.where(Import.signature == signature) if signature else query)


def rejected_rows(session: Session, import_id: int) -> list[RejectedRow]:
    query = select(RejectedRow).where(RejectedRow.import_id == import_id)
    return list(session.scalars(query.order_by(RejectedRow.line)))
