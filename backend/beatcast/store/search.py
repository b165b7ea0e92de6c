"""Finding the features of the agency's layers by name."""

import json
import re
from math import dist
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session, aliased

from beatcast.domain import LayerKind
from beatcast.store.layers import Feature, Layer

SPELLINGS = (
    "st street saint", "ave avenue av", "rd road", "blvd boulevard", "dr drive", "pl place",
    "ln lane", "ct court", "pkwy parkway", "hwy highway", "ter terrace", "cir circle", "sq square",
    "aly alley", "mt mount", "ft fort", "n north", "s south", "e east", "w west", "nw northwest",
    "ne northeast", "sw southwest", "se southeast",
)  # fmt: skip
ROADS = (LayerKind.STREETS, LayerKind.MAJOR_ROADS)
# About 15 m. Lines of two layers seldom meet exactly.
TOUCHING_DEGREES = 0.00015


class Match(NamedTuple):
    name: str
    layer: str
    geometry: dict[str, Any]


def _has_words(name: Any, text: str) -> list[ColumnElement[bool]]:
    """Words may come in any order, abbreviated or not. A longer one may be unfinished."""
    patterns = []
    for word in re.findall(r"[^\W_]+", text.lower()):
        same = next((group for group in SPELLINGS if word in group.split()), word)
        ending = "(st|nd|rd|th)?\\M" if word.isdigit() else "\\M" if len(word) < 3 else ""
        patterns.append(rf"\m({word}{ending}|({same.replace(' ', '|')})\M)")
    return [name.regexp_match(pattern, "i") for pattern in patterns or ["^$"]]


def named(session: Session, text: str, most: int) -> list[Match]:
    """The pieces of a street are one match. Places of one name are a match each."""
    is_road = Layer.kind.in_(ROADS)
    layer = func.coalesce(func.min(Layer.name).filter(~is_road), "street")
    shape = func.ST_Collect(func.ST_Simplify(Feature.shape, 0.00002, True))
    query = (
        select(Feature.name, layer, func.ST_AsGeoJSON(func.ST_CollectionExtract(shape), 6))
        .join(Layer)
        .where(Layer.kind != LayerKind.BOUNDARY, *_has_words(Feature.name, text))
        .group_by(Feature.name, case((is_road, 0), else_=Feature.id))
        .order_by(func.length(Feature.name), Feature.name)
    )
    rows = session.execute(query.limit(most))
    return [Match(name or "", layer, json.loads(shape)) for name, layer, shape in rows]


def crossings(session: Session, first: str, second: str, most: int) -> list[Match]:
    a, b = aliased(Feature), aliased(Feature)
    roads = select(Layer.id).where(Layer.kind.in_(ROADS))
    where = func.min(func.ST_AsGeoJSON(func.ST_ClosestPoint(a.shape, b.shape), 5))
    query = (
        select(a.name, b.name, where)
        .join(b, func.ST_DWithin(a.shape, b.shape, TOUCHING_DEGREES) & (a.name != b.name))
        .where(a.layer_id.in_(roads), *_has_words(a.name, first))
        .where(b.layer_id.in_(roads), *_has_words(b.name, second))
        .group_by(a.name, b.name)
        .order_by(func.length(a.name) + func.length(b.name), a.name, b.name)
    )
    found: list[Match] = []
    # Two layers can give one crossing under several names. The fullest comes last, and stays.
    for one, other, text in session.execute(query.limit(4 * most)):
        point = json.loads(text)
        found = [m for m in found if dist(m.geometry["coordinates"], point["coordinates"]) > 0.0004]
        found.append(Match(f"{one} & {other}", "crossing", point))
    return found[:most]
