"""Driving minutes between places: along the streets, or else by an allowance on the straight line.

The streets know no one-way rules, and a bridge counts as a junction with what it crosses.
"""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from shapely.geometry.base import BaseGeometry

from beatcast.analysis.arrays import Floats, Ints

DETOUR = 1.3
# For two networks that do not meet, such as the banks of a river whose bridge lies off the map.
DETOUR_IF_CUT_OFF = 2.0
PARKING_MINUTES = 1
FARTHEST_JUNCTION_METRES = 400
LEAST_JUNCTIONS = 8


def drive_minutes(places: Floats, streets: Sequence[BaseGeometry], km_per_hour: float) -> Ints:
    """Between all pairs of places. Places and streets are in metres."""
    metres = street_metres(places, streets)
    return np.ceil(PARKING_MINUTES + metres / (km_per_hour * 1000 / 60)).astype(np.int64)


def street_metres(places: Floats, streets: Sequence[BaseGeometry]) -> Floats:
    straight = cdist(places, places)
    metres = straight * DETOUR
    if not len(streets):
        return metres
    junctions, network = _network(streets)
    _, part = connected_components(network, directed=False)
    # A stray piece of street would trap the places beside it.
    usable = np.flatnonzero(np.bincount(part)[part] >= LEAST_JUNCTIONS)
    if not len(usable):
        return metres
    away, nearest = KDTree(junctions[usable]).query(places)
    served = np.flatnonzero(np.asarray(away) <= FARTHEST_JUNCTION_METRES)
    stops, pairs = usable[np.asarray(nearest)[served]], np.ix_(served, served)
    for some in np.array_split(np.arange(len(served)), len(served) // 100 + 1):
        along = dijkstra(network, indices=stops[some])[:, stops]
        metres[np.ix_(served[some], served)] = along
    is_cut_off = np.isinf(metres[pairs])
    metres[pairs] = np.where(is_cut_off, straight[pairs] * DETOUR_IF_CUT_OFF, metres[pairs])
    return np.maximum(metres, straight)


def _network(streets: Sequence[BaseGeometry]) -> tuple[Floats, sparse.csr_array]:
    """The junctions, and the metres between those that a street joins."""
    pieces = shapely.get_parts(shapely.union_all(streets))
    pieces = pieces[shapely.get_type_id(pieces) == shapely.GeometryType.LINESTRING]
    pieces = pieces[np.argsort(shapely.length(pieces))]
    ends = np.stack([shapely.get_coordinates(shapely.get_point(pieces, at)) for at in (0, -1)])
    found, links = np.unique(ends.round() @ (1, 1j), return_inverse=True)
    # Of two streets between the same junctions, the shorter counts.
    links, shortest = np.unique(np.sort(links.reshape(2, -1), axis=0), axis=1, return_index=True)
    lengths = shapely.length(pieces[shortest])
    one_way = sparse.csr_array((lengths, tuple(links)), shape=(len(found), len(found)))
    return np.column_stack([found.real, found.imag]), sparse.csr_array(one_way + one_way.T)
