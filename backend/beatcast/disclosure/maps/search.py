"""Search by street or place, in the agency's own layers alone."""

import re
from typing import Any

from pydantic import BaseModel, Field

from beatcast.disclosure.gate import Gate
from beatcast.disclosure.policy import Permission
from beatcast.domain import Strict
from beatcast.store import search

MOST_MATCHES = 8
DEGREES = r"(-?[0-9]{1,3}\.[0-9]+)"


class Search(Strict):
    text: str = Field(
        min_length=2,
        max_length=100,
        description="A name, two streets with & between them, or a latitude and a longitude.",
    )


class Found(BaseModel):
    name: str
    layer: str
    geometry: dict[str, Any]


def find(gate: Gate, wanted: Search) -> list[Found]:
    session, text = gate.open(Permission.BASE_MAP), wanted.text.strip()
    if pair := re.fullmatch(rf"{DEGREES}[ ,]+{DEGREES}", text):
        latitude, longitude = map(float, pair.groups())
        point = {"type": "Point", "coordinates": [longitude, latitude]}
        is_on_earth = abs(latitude) < 85 and abs(longitude) <= 180
        return [Found(name=text, layer="coordinates", geometry=point)] * is_on_earth
    matches = []
    if len(streets := re.split(r"\s*[&/@]\s*| and | at ", text, flags=re.IGNORECASE)) == 2:
        matches = search.crossings(session, streets[0], streets[1], MOST_MATCHES)
    matches = matches or search.named(session, text, MOST_MATCHES)
    # Layers have no house numbers, so an address finds its street.
    if not matches and (address := re.match(r"(?i)[0-9-]+ (?:block (?:of )?)?(.+)", text)):
        matches = search.named(session, address[1], MOST_MATCHES)
    return [Found(**match._asdict()) for match in matches]
