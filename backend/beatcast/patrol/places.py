"""A place is a square of the fixed grid: the finest that a supervisor may see incidents in."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry
from sqlalchemy.orm import Session

from beatcast.analysis.arrays import Flags, Floats, Ints
from beatcast.analysis.projection import Projection
from beatcast.analysis.squares import Squares
from beatcast.domain import CELL_METRES, LayerKind
from beatcast.errors import NotFound, Refusal
from beatcast.store.agency import get_agency
from beatcast.store.layers import place_names, shapes_of

Position = tuple[float, float]
ROWS = 1_000_000
SIDES = ("east", "NE", "north", "NW", "west", "SW", "south", "SE")


def key_of(x: ArrayLike, y: ArrayLike) -> Ints:
    """One number for the square that holds each point."""
    column, row = ((np.asarray(v) // CELL_METRES).astype(np.int64) for v in (x, y))
    return np.asarray(column * ROWS + row)


def centres_of(keys: ArrayLike) -> Floats:
    return np.asarray((np.column_stack(np.divmod(keys, ROWS)) + 0.5) * CELL_METRES)


class Territory:
    """A district, or the whole area. Its places are the squares whose centres it holds."""

    def __init__(self, session: Session, district: str | None) -> None:
        agency = get_agency(session)
        outline = agency.outline
        if agency.srid is None or outline is None or agency.last_day is None:
            raise Refusal("No incident has a place on the map yet. Import an export first.")
        if district is not None:
            own = [
                d.geometry for d in shapes_of(session, LayerKind.DISTRICTS) if d.name == district
            ]
            if not own:
                raise NotFound(f"There is no district named “{district}”.")
            outline = shapely.union_all(shapely.make_valid(own))
        self._session, self.agency, self.last_day = session, agency, agency.last_day
        self.name, self.projection = district or "the area", Projection(agency.srid)
        self.outline = outline
        self.area: BaseGeometry = shapely.make_valid(self.projection.shape_in_metres(outline))

    def keys(self, positions: Sequence[Position]) -> Ints:
        metres = self.projection.to_metres(*np.reshape(positions, (-1, 2)).T)
        # Far from the projection's zone there are no finite metres.
        return key_of(*np.clip(np.nan_to_num(metres), 0, 1e8))

    def places_at(self, positions: Sequence[Position]) -> Ints:
        keys = self.keys(positions)
        if not self.holds(keys).all():
            raise Refusal(f"That place is outside {self.name}. Choose one inside it.")
        return keys

    def holds(self, keys: Ints) -> Flags:
        return np.asarray(shapely.intersects_xy(self.area, *centres_of(keys).T))

    def positions(self, keys: ArrayLike) -> list[Position]:
        return [(x, y) for x, y in self.projection.points(*centres_of(keys).T).tolist()]

    def rings(self, keys: Ints) -> list[list[Position]]:
        x, y = centres_of(keys).T
        corners = self.projection.rings(Squares(x, y, np.zeros(len(x)), CELL_METRES))
        return [[(x, y) for x, y in ring] for ring in corners.tolist()]

    def names(self, positions: Sequence[Position]) -> list[str]:
        """By their streets, or else by latitude and longitude. Namesakes get their side."""
        found = place_names(self._session, positions)
        names = [it or f"{y:.4f}, {x:.4f}" for it, (x, y) in zip(found, positions, strict=True)]
        centres, namesakes = centres_of(self.keys(positions)), defaultdict(list)
        for at, name in enumerate(names):
            namesakes[frozenset(name.split(" & "))].append(at)
        for group in namesakes.values():
            for at, (east, north) in zip(
                group, centres[group] - centres[group].mean(0), strict=True
            ):
                if east or north:
                    names[at] += f" ({SIDES[round(math.atan2(north, east) / (math.pi / 4))]} side)"
        return names
