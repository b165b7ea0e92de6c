"""Feeds and their held batches. Only admins set where the server fetches from."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from beatcast import jobs
from beatcast.disclosure.gate import Gate
from beatcast.disclosure.jobs import JobStatus
from beatcast.disclosure.policy import Permission
from beatcast.domain import FeedKind, ImportOptions, JobKind, Strict, Text
from beatcast.errors import Refusal
from beatcast.ingest.feeds.addresses import checked_address
from beatcast.ingest.feeds.schedule import SCHEDULER
from beatcast.store.agency import get_agency
from beatcast.store.audit import Action
from beatcast.store.feeds import Feed, all_feeds, get_feed
from beatcast.store.uploads import held_uploads


class FeedSettings(Strict):
    name: Text = Field(min_length=1)
    kind: FeedKind
    address: Text
    token: str | None = Field(None, pattern=r"^[!-~]{0,2000}$", description="Null keeps the old.")
    hour: int | None = Field(4, ge=0, le=23, description="Null fetches all day.")
    paused: bool = False
    options: ImportOptions = ImportOptions()


class HeldBatch(BaseModel):
    upload: int
    name: str
    reason: str | None


class FeedEntry(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: int
    name: str
    kind: FeedKind
    address: str
    hour: int | None
    paused: bool
    options: ImportOptions
    tried_at: datetime | None
    delivered_at: datetime | None
    error: str | None
    held: HeldBatch | None = None


def list_feeds(gate: Gate) -> list[FeedEntry]:
    session = gate.open(Permission.MANAGE_DATA)
    held = {
        upload.feed_id: HeldBatch(upload=upload.id, name=upload.name, reason=upload.held_because)
        for upload in held_uploads(session)
    }
    entries = map(FeedEntry.model_validate, all_feeds(session))
    return [entry.model_copy(update={"held": held.get(entry.id)}) for entry in entries]


def save_feed(gate: Gate, feed_id: int | None, wanted: FeedSettings) -> FeedEntry:
    session = gate.open(Permission.MANAGE_DATA)
    get_agency(session)
    feed = get_feed(session, feed_id) if feed_id else Feed()
    if any(other.name == wanted.name and other is not feed for other in all_feeds(session)):
        raise Refusal(f"There is already a feed named {wanted.name}.")
    address = checked_address(wanted.kind, wanted.address)
    if address != feed.address:
        # A token was given for the old address, and must not travel to the new one.
        feed.cursor, feed.token, feed.tried_at, feed.error = {}, None, None, None
    if wanted.token is not None:
        feed.token = gate.vault.encrypt(wanted.token.encode()) if wanted.token else None
    feed.name, feed.kind, feed.address = wanted.name, wanted.kind, address
    feed.hour, feed.paused, feed.options = wanted.hour, wanted.paused, wanted.options.model_dump()
    session.add(feed)
    gate.audit(Action.SETTINGS, f"Set the feed {feed.name} to {address}{', paused' * feed.paused}")
    return FeedEntry.model_validate(feed)


def remove_feed(gate: Gate, feed_id: int) -> None:
    session = gate.open(Permission.MANAGE_DATA)
    feed = get_feed(session, feed_id)
    session.delete(feed)
    gate.audit(Action.SETTINGS, f"Removed the feed {feed.name}")


def fetch_now(gate: Gate, feed_id: int) -> JobStatus:
    session = gate.open(Permission.MANAGE_DATA)
    # Under the scheduler's name, so that its own fetch of this feed is the same job.
    params = {"feed": get_feed(session, feed_id).id}
    return JobStatus.model_validate(
        jobs.submit(session, gate.settings, JobKind.FEED, params, SCHEDULER)
    )
