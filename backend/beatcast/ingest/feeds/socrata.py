"""A Socrata dataset, through SODA 2.1: https://HOST/resource/abcd-1234.json"""

import re
from collections.abc import Iterator
from typing import Any

from beatcast.errors import Refusal
from beatcast.ingest.feeds.http import Portal

PAGE_ROWS = 10_000
STAMP = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z?")


def changed_rows(
    address: str, token: str | None, cursor: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """The rows changed since the cursor, which is advanced in place."""
    portal = Portal({"X-App-Token": token} if token else {})

    def ask(params: dict[str, Any]) -> list[dict[str, Any]]:
        rows = portal.ask(address, params)
        if not (isinstance(rows, list) and all(isinstance(row, dict) for row in rows)):
            raise Refusal("The address is not that of a Socrata dataset's JSON.")
        return rows

    def newest_change() -> str:
        rows = ask({"$select": ":updated_at", "$order": ":updated_at DESC", "$limit": 1})
        stamp = str(rows[0].get(":updated_at")) if rows else ""
        if rows and not STAMP.fullmatch(stamp):
            raise Refusal("The dataset gives no :updated_at. Use its SODA 2.1 address.")
        return stamp

    newest = newest_change()
    if not newest or newest == cursor.get("updated_at"):
        return
    # Without an order, pages may overlap and leave rows out.
    query: dict[str, Any] = {"$order": ":id", "$limit": PAGE_ROWS}
    if since := cursor.get("updated_at"):
        query["$where"] = f":updated_at > '{since}'"
    offset = 0
    while page := ask(query | {"$offset": offset}):
        offset += len(page)
        for row in page:
            yield {name: value for name, value in row.items() if not name.startswith(":")}
    # A change during the paging shifts the pages, so the same span is read again next time.
    if newest_change() == newest:
        cursor["updated_at"] = newest
