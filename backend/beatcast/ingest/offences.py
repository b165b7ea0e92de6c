"""Registers offence labels, and presets their marks."""

import re
from collections.abc import Iterable
from datetime import date

from sqlalchemy.orm import Session

from beatcast.domain import Caller, fold
from beatcast.errors import NotFound, Refusal
from beatcast.store import audit
from beatcast.store.forecasts import mark_outdated
from beatcast.store.offences import (
    Offence,
    OffenceGroup,
    all_groups,
    all_offences,
    recorded_offences,
)

MAX_LABELS = 5000

SENSITIVE = re.compile(
    r"sex|\brape|sodom|incest|molest|indecen|lewd|fondl|obscen|porn|voyeur|peeping|copulation"
    r"|\bcsc\b|domestic|\bdv\b|\bdom\b|family|intimate|spous|partner|stalk|human traffick"
    r"|child|\bchld\b|juvenile|\bminors?\b(?! (injur|damage|accident|crash))|infant"
    r"|(protect\w*|restraining|contact) order|order of protection|vergewalt|violaci[oó]n"
)
POLICE_INITIATED = re.compile(
    r"drug(?! ?store)|narcotic|marijuana|cannabis|cocaine|heroin|controlled sub|paraphernalia"
    r"|(?<!bus )\bstops?\b|warrant|\bdui\b|\bdwi\b|\bowi\b|under the influence|prostitut|loiter"
    r"|liquor law|gambling|curfew|field (contact|interview)|traffic (viol|enforce)"
    r"|weapons? (law|viol|offen|poss)|poss\w* of (a )?(weapon|firearm)|concealed carry"
)


def label_key(label: str) -> str:
    return fold(label).rstrip(".")


class Labels:
    """The ids of offence labels. A new label gets a group of its own."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._ids = {label_key(offence.label): offence.id for offence in all_offences(session)}
        self._earlier = {label_key(offence.label) for offence in recorded_offences(session)}
        self._groups = {label_key(group.name): group for group in all_groups(session)}

    def ids(self, labels: Iterable[str]) -> dict[str, int]:
        return {label: self._ids.get(label_key(label)) or self._add(label) for label in labels}

    def news_of(self, labels: Iterable[str]) -> list[str]:
        """A note on the labels that no earlier import had. A first import needs none."""
        new = sorted({label for label in labels if label_key(label) not in self._earlier})
        if not (new and self._earlier):
            return []
        listed = ", ".join(new[:10]) + ", …" * (len(new) > 10)
        return [f"New offences: {listed}. Check their groups and marks under Data › Offences."]

    def _add(self, label: str) -> int:
        if len(self._ids) >= MAX_LABELS:
            raise Refusal(
                f"There are more than {MAX_LABELS:,} different offences. "
                "Is the offence column free text? Choose the column that holds the category."
            )
        group = self._groups.get(label_key(label)) or preset_group(label)
        offence = Offence(label=label, group=group)
        self._session.add(offence)
        self._session.flush()
        self._ids[label_key(label)] = offence.id
        return offence.id


def preset_group(name: str) -> OffenceGroup:
    words = fold(name).replace("_", " ")
    return OffenceGroup(
        name=name,
        sensitive=bool(SENSITIVE.search(words)),
        police_initiated=bool(POLICE_INITIATED.search(words)),
    )


def move_to_group(session: Session, by: Caller, offence_id: int, name: str) -> None:
    """A new group takes the marks of the old, and a sensitive label never loses its mark."""
    offence = session.get(Offence, offence_id)
    name = " ".join(name.split())
    if offence is None or not name:
        raise NotFound("There is no such offence or group.")
    old = offence.group
    group = next((g for g in all_groups(session) if label_key(g.name) == label_key(name)), None)
    if group and old.sensitive and not group.sensitive:
        raise Refusal(
            f"{offence.label} is sensitive and {group.name} is not. "
            "Mark the group as sensitive first, or take the mark off the offence."
        )
    offence.group = group or OffenceGroup(
        name=name, sensitive=old.sensitive, police_initiated=old.police_initiated
    )
    session.flush()
    _outdate_forecasts(session, old.feeds_forecasts, offence.group)
    if not any(other.group is old for other in all_offences(session)):
        session.delete(old)
    audit.record(session, by, audit.Action.SETTINGS, f"Moved {offence.label} to the group {name}")


def mark_group(
    session: Session, by: Caller, group_id: int, *, sensitive: bool, police_initiated: bool
) -> None:
    group = session.get(OffenceGroup, group_id)
    if group is None:
        raise NotFound("There is no such group.")
    fed_forecasts = group.feeds_forecasts
    group.sensitive, group.police_initiated = sensitive, police_initiated
    _outdate_forecasts(session, fed_forecasts, group)
    marks = ["sensitive"] * sensitive + ["police-initiated"] * police_initiated
    summary = f"Marked {group.name} as {' and '.join(marks) or 'ordinary'}"
    audit.record(session, by, audit.Action.SETTINGS, summary)


def _outdate_forecasts(session: Session, fed_forecasts: bool, group: OffenceGroup) -> None:
    """Every forecast takes the other ordinary offences as inputs."""
    if group.feeds_forecasts != fed_forecasts:
        mark_outdated(session, date.min)
