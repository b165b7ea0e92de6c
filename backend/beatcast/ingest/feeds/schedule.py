"""Which feeds are due."""

from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from beatcast.domain import FeedKind
from beatcast.store.agency import find_agency
from beatcast.store.feeds import Feed, all_feeds
from beatcast.store.uploads import held_uploads

SCHEDULER = "(scheduler)"
RETRY_AFTER = timedelta(hours=1)
WATCH_EVERY = timedelta(minutes=1)


def due_feeds(session: Session) -> list[Feed]:
    agency = find_agency(session)
    if agency is None:
        return []
    now = datetime.now(agency.zone)
    waiting = {upload.feed_id for upload in held_uploads(session)}
    return [feed for feed in all_feeds(session) if feed.id not in waiting and is_due(feed, now)]


def is_due(feed: Feed, now: datetime) -> bool:
    """A fetch that was missed while Beatcast was down is made up for at once."""
    if feed.paused or feed.tried_at is None:
        return not feed.paused
    if feed.hour is None:
        return now - feed.tried_at >= (WATCH_EVERY if feed.kind is FeedKind.FOLDER else RETRY_AFTER)
    slot = now.replace(hour=feed.hour, minute=0, second=0, microsecond=0)
    slot -= timedelta(days=slot > now)
    return feed.tried_at < slot or (feed.error is not None and now - feed.tried_at >= RETRY_AFTER)
