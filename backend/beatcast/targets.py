"""Turns a request for a forecast into an exact order."""

import hashlib
from collections.abc import Sequence
from datetime import date, timedelta

from sqlalchemy.orm import Session

from beatcast.domain import ForecastRequest, fold
from beatcast.errors import NotFound, Refusal
from beatcast.store.agency import data_span, get_agency
from beatcast.store.offences import Offence


class ForecastOrder(ForecastRequest):
    as_of: date
    offence_ids: list[int]
    districts: list[str] | None

    def key(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def offences_named(name: str, offences: Sequence[Offence]) -> tuple[str, list[int]]:
    """The proper spelling of a group's or else a label's name, and the offences it covers."""
    if members := [offence for offence in offences if fold(offence.group.name) == fold(name)]:
        return members[0].group.name, sorted(offence.id for offence in members)
    for offence in offences:
        if fold(offence.label) == fold(name):
            return offence.label, [offence.id]
    commonest = sorted(offences, key=lambda offence: -offence.records)[:20]
    names = ", ".join(sorted({offence.group.name for offence in commonest}))
    more = ", …" if len(offences) > 20 else "."
    raise NotFound(f"There is no offence named “{name}”. The offences are: {names}{more}")


def default_request(session: Session) -> ForecastRequest:
    return ForecastRequest(days=28 if get_agency(session).by_month else 7)


def order_forecast(
    session: Session,
    request: ForecastRequest,
    offences: Sequence[Offence],
    districts: Sequence[str] | None,
) -> ForecastOrder:
    last_day = data_span(session).last
    if request.offence:
        name, ids = offences_named(request.offence, offences)
    else:
        name, ids = None, sorted(o.id for o in offences if o.group.feeds_forecasts)
    if not ids:
        raise Refusal("Every offence is sensitive or police-initiated. Name the one to forecast.")
    resolved = {"offence": name, "as_of": request.as_of or last_day + timedelta(days=1)}
    return ForecastOrder(
        **request.model_dump() | resolved,
        offence_ids=ids,
        districts=None if districts is None else sorted(districts),
    )
