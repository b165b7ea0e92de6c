"""Checks a feed's address, and brings it into the form that is fetched."""

import re
from pathlib import Path

from beatcast.domain import FeedKind
from beatcast.errors import Refusal

SITE = r"https?://[A-Za-z0-9.-]+(?::\d{1,5})?"


def checked_address(kind: FeedKind, address: str) -> str:
    address = address.strip()
    if kind is FeedKind.FOLDER:
        # Only a worker can tell whether it exists: the server may see other files.
        if not Path(address).is_absolute():
            raise Refusal("Give the folder's full path on the worker's machine.")
        return address
    if kind is FeedKind.SOCRATA:
        # People paste the dataset's page as often as its API address.
        match = re.fullmatch(
            rf"({SITE})/(?:[^?#]*/)?([a-z0-9]{{4}}-[a-z0-9]{{4}})([./][\w./]*)?", address
        )
        if match is None:
            raise Refusal("A Socrata address looks like https://HOST/resource/abcd-1234.json.")
        return f"{match[1]}/resource/{match[2]}.json"
    match = re.fullmatch(rf"({SITE}/[^?#\s]*(?:Feature|Map)Server/\d+)(/|/query(\?.*)?)?", address)
    if match is None:
        raise Refusal("An ArcGIS address ends in the layer's number, like …/FeatureServer/0.")
    return match[1]
