"""The agency's own offence labels, and the groups they are mapped to."""

from sqlalchemy import ForeignKey, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from beatcast.store.database import Base


class OffenceGroup(Base):
    __tablename__ = "offence_groups"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    sensitive: Mapped[bool]
    police_initiated: Mapped[bool]

    @property
    def feeds_forecasts(self) -> bool:
        return not (self.sensitive or self.police_initiated)


class Offence(Base):
    __tablename__ = "offences"

    id: Mapped[int] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(unique=True)
    group_id: Mapped[int] = mapped_column(ForeignKey("offence_groups.id"))
    records: Mapped[int] = mapped_column(default=0)
    group: Mapped[OffenceGroup] = relationship(lazy="joined")


def all_offences(session: Session) -> list[Offence]:
    return list(session.scalars(select(Offence).order_by(Offence.label)))


def recorded_offences(session: Session) -> list[Offence]:
    return [offence for offence in all_offences(session) if offence.records]


def all_groups(session: Session) -> list[OffenceGroup]:
    return list(session.scalars(select(OffenceGroup).order_by(OffenceGroup.name)))
