"""Turns what is new at a feed's source into uploads."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from beatcast.domain import FeedKind, Progress
from beatcast.errors import Refusal
from beatcast.ingest.feeds import arcgis, socrata
from beatcast.ingest.files.container import TABLE_SUFFIXES
from beatcast.store.feeds import Feed
from beatcast.store.uploads import CHUNK_BYTES, Upload, UploadWriter
from beatcast.store.vault import Vault

# A file this fresh may still be being written.
SETTLE_SECONDS = 30
SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".gz", ".zip")

Batch = tuple[Upload, dict[str, Any]]


def batches_of(session: Session, vault: Vault, feed: Feed, progress: Progress) -> Iterator[Batch]:
    """Each comes with the cursor that the feed has once the batch is dealt with."""
    if feed.kind is FeedKind.FOLDER:
        return _from_folder(session, vault, feed)
    return _from_portal(session, vault, feed, progress)


def _from_portal(session: Session, vault: Vault, feed: Feed, progress: Progress) -> Iterator[Batch]:
    source = socrata if feed.kind is FeedKind.SOCRATA else arcgis
    token = vault.decrypt(feed.token).decode() if feed.token else None
    cursor, writer = dict(feed.cursor), None
    for count, row in enumerate(source.changed_rows(feed.address, token, cursor)):
        if count % 2000 == 0:
            progress(0, f"Fetching: {count:,} rows so far")
        writer = writer or UploadWriter(session, vault, f"{feed.name} (fetched)")
        writer.write(json.dumps(row).encode() + b"\n")
    if writer:
        yield writer.finish(), cursor


def _from_folder(session: Session, vault: Vault, feed: Feed) -> Iterator[Batch]:
    """Oldest first. The files are left where they are."""
    try:
        if not Path(feed.address).is_dir():
            raise Refusal(
                f"There is no folder {feed.address} on the worker's machine. "
                "Check its spelling, and that its drive is mounted there."
            )
        files = {
            path: path.stat()
            for path in Path(feed.address).iterdir()
            if path.suffix.lower() in SUFFIXES and path.name[0] not in ".~" and path.is_file()
        }
        seen = {path.name: feed.cursor[path.name] for path in files if path.name in feed.cursor}
        for path, status in sorted(files.items(), key=lambda entry: (entry[1].st_mtime, entry[0])):
            version = f"{status.st_size} {status.st_mtime_ns}"
            if (
                seen.get(path.name) == version
                or abs(time.time() - status.st_mtime) < SETTLE_SECONDS
            ):
                continue
            writer = UploadWriter(session, vault, path.name)
            with path.open("rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    writer.write(chunk)
            seen = seen | {path.name: version}
            yield writer.finish(), seen
    except OSError as error:
        raise Refusal(f"The worker cannot read {error.filename}: {error.strerror}.") from None
