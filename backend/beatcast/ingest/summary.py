"""Brings what is derived from the incidents up to date after they change."""

from datetime import date

import numpy as np
from sqlalchemy.orm import Session

from beatcast.analysis.coverage import covered_span, reporting_days
from beatcast.domain import Precision
from beatcast.store import analyses
from beatcast.store.agency import Agency
from beatcast.store.counts import count_by, count_by_report_day
from beatcast.store.forecasts import mark_outdated
from beatcast.store.incidents import Incident, Selection
from beatcast.store.offences import all_offences


def incidents_changed(session: Session, agency: Agency, since: date | None) -> None:
    """`since` is the earliest day from which a changed record was known."""
    if since is None:
        return
    agency.data_version += 1
    mark_outdated(session, since)
    analyses.delete_all(session)
    offences = all_offences(session)
    everything = Selection([offence.id for offence in offences], districts=None)
    records = count_by(session, everything, Incident.offence_id)
    for offence in offences:
        offence.records = records.get(offence.id, 0)
    daily = sorted(count_by_report_day(session, everything, agency.timezone).items())
    agency.first_day, agency.last_day, agency.missing_days = None, None, []
    if not daily:
        return
    days, counts = np.array([(day.toordinal(), count) for day, count in daily]).T
    first, last = covered_span(days, counts)
    precisions = count_by(session, everything, Incident.occurred_precision)
    agency.by_month = bool(precisions.get(Precision.MONTH, 0) > counts.sum() / 2)
    agency.first_day = date.fromordinal(first)
    if agency.by_month:
        agency.first_day = agency.first_day.replace(day=1)
    else:
        reporting = reporting_days(np.bincount(days, counts)[first : last + 1].astype(int))
        heard = first + int(np.flatnonzero(reporting)[-1])
        # One thin day may just have begun. After a silence, its records are strays.
        last = last if last - heard == 1 else heard
        silent = first + np.flatnonzero(~reporting[: heard - first])
        agency.missing_days = [date.fromordinal(day) for day in silent.tolist()]
    agency.last_day = min(date.fromordinal(last), agency.today())
