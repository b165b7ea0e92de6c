"""An ArcGIS layer: https://HOST/.../FeatureServer/0"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from beatcast.errors import Refusal
from beatcast.ingest.feeds.http import Portal

PAGE_FEATURES = 2000
# A layer may compare dates in its own zone, and no zone is a day from UTC.
OVERLAP = timedelta(days=1)


def changed_rows(
    address: str, token: str | None, cursor: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """The features changed since the cursor, which is advanced in place.

    A layer that does not track edits is read whole each time: its ids tell nothing of changes.
    """
    portal = Portal({"X-Esri-Authorization": f"Bearer {token}"} if token else {})
    layer = portal.ask(address, {"f": "json"})
    if not (isinstance(layer, dict) and layer.get("fields")):
        raise Refusal("The address is not that of a layer. It should end like /FeatureServer/0.")
    last_edit = (layer.get("editingInfo") or {}).get("lastEditDate")
    if last_edit and last_edit == cursor.get("last_edit"):
        return
    edited = (layer.get("editFieldsInfo") or {}).get("editDateField")
    where = "1=1"
    if edited and re.fullmatch(r"\w+", edited) and cursor.get("edited"):
        since = datetime.fromtimestamp(cursor["edited"] / 1000, UTC) - OVERLAP
        where = f"{edited} >= TIMESTAMP '{since:%Y-%m-%d %H:%M:%S}'"
    # Asking by id works on servers without paging, and is not upset by edits meanwhile.
    found = portal.ask(f"{address}/query", {"f": "json", "where": where, "returnIdsOnly": "true"})
    ids = sorted(found.get("objectIds") or [])
    size = min(PAGE_FEATURES, layer.get("maxRecordCount") or 1000)
    newest = cursor.get("edited", 0)
    for start in range(0, len(ids), size):
        for feature in _features(portal, address, ids[start : start + size]):
            newest = max(newest, feature["attributes"].get(edited) or 0)
            yield feature
    cursor.update(edited=newest, last_edit=last_edit)


def _features(portal: Portal, address: str, ids: list[int]) -> list[dict[str, Any]]:
    query = {"f": "json", "objectIds": ",".join(map(str, ids)), "outFields": "*", "outSR": 4326}
    page = portal.ask(f"{address}/query", query, post=True)
    features: list[dict[str, Any]] = page.get("features", [])
    if page.get("exceededTransferLimit") and len(features) < len(ids):
        if len(ids) == 1:
            raise Refusal("The service will not send even one feature at a time.")
        half = len(ids) // 2
        return _features(portal, address, ids[:half]) + _features(portal, address, ids[half:])
    return features
