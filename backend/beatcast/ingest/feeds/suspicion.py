"""Checks an unattended import against what the agency's data is usually like."""

from datetime import timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from beatcast.domain import ImportCounts, counted
from beatcast.errors import Refusal
from beatcast.store.agency import get_agency, lock_agency
from beatcast.store.imports import Import
from beatcast.store.incidents import Incident

USUAL_DAYS = 56


class Baseline:
    """Take it before the import."""

    def __init__(self, session: Session, feed_caller: str) -> None:
        agency = lock_agency(session)
        self._session, self._first_day, self._last_day = session, agency.first_day, agency.last_day
        # A held batch that an admin let in bears both their names.
        is_ours = Import.made_by.endswith(feed_caller, autoescape=True)
        earlier = select(Import).where(is_ours, ~Import.undone)
        self._previous = session.scalar(earlier.order_by(Import.id.desc()).limit(1))
        self._usual = self._usually_unlocated = 0
        if agency.last_day:
            start = agency.last_day - timedelta(days=USUAL_DAYS - 1)
            # The bound on `day` only lets the index serve.
            recent = Incident.known_day >= start, Incident.day >= start - timedelta(days=365)
            query = select(func.count(), func.count(Incident.unlocated)).where(*recent)
            self._usual, self._usually_unlocated = session.execute(query).one()

    def refuse_suspicious(self, entry: Import) -> None:
        counts = ImportCounts.model_validate(entry.counts)
        if counts.rejected > max(2, counts.rows / 10):
            raise Refusal(f"{counts.rejected:,} of its {counts.rows:,} rows would be rejected.")
        records = counts.new + counts.changed + counts.unchanged
        usual_share = self._usually_unlocated / max(self._usual, 1)
        if counts.unlocated > max(2, records * (usual_share + 0.2)):
            raise Refusal(
                f"{counts.unlocated:,} of its {records:,} records have no usable place, "
                f"against {usual_share:.0%} usually."
            )
        if self._previous and (lost := _roles(self._previous) - _roles(entry)):
            raise Refusal(f"It has lost the column for: {', '.join(sorted(lost))}.")
        self._refuse_too_few(counts.new)

    def _refuse_too_few(self, new: int) -> None:
        now_last = get_agency(self._session).last_day
        if not (self._first_day and self._last_day and now_last):
            return
        days = (now_last - self._last_day).days
        due = days * self._usual / min(USUAL_DAYS, (self._last_day - self._first_day).days + 1)
        if days > 0 and new < 0.65 * due and 2 * (due**0.5 - new**0.5) > 3:
            raise Refusal(
                f"It brings {counted(new, 'new record')} for {counted(days, 'more day')}, "
                f"where about {due:,.0f} are usual."
            )


def _roles(entry: Import) -> set[str]:
    vital = ("id", "offence", "occurred", "reported")
    return {role for role in vital if entry.layout["columns"].get(role)}
