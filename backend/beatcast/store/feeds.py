"""Sources that are fetched on a schedule."""

from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from beatcast.domain import FeedKind
from beatcast.errors import NotFound
from beatcast.store.database import Base


class Feed(Base):
    __tablename__ = "feeds"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    kind: Mapped[FeedKind]
    address: Mapped[str]
    token: Mapped[bytes | None] = mapped_column(info={"encrypted": True})
    options: Mapped[dict[str, Any]]
    # The local hour of the daily fetch, or null for every hour.
    hour: Mapped[int | None]
    paused: Mapped[bool] = mapped_column(default=False)
    # How far the source has been read, in terms of the source's kind.
    cursor: Mapped[dict[str, Any]] = mapped_column(default=dict)
    tried_at: Mapped[datetime | None]
    delivered_at: Mapped[datetime | None]
    error: Mapped[str | None]

    @property
    def author(self) -> str:
        """The name on its imports. No user's name has brackets."""
        return f"(feed {self.name})"


def all_feeds(session: Session) -> list[Feed]:
    return list(session.scalars(select(Feed).order_by(Feed.id)))


def get_feed(session: Session, feed_id: int) -> Feed:
    feed = session.get(Feed, feed_id)
    if feed is None:
        raise NotFound("There is no such feed.")
    return feed
