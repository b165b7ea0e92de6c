"""Chains: incidents joined, step by step, by being close in place and time."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from beatcast.analysis.arrays import Ints
from beatcast.analysis.knox import ClosePairs


def chains(pairs: ClosePairs, incidents: int, metres: float, days: int) -> tuple[Ints, Ints]:
    """Each incident's chain, and the nearest earlier incident that it follows, or else -1."""
    linked = (pairs.metres <= metres) & (pairs.days <= days)
    first, second = pairs.first[linked], pairs.second[linked]
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), (incidents, incidents))
    chain = connected_components(graph, directed=False)[1].astype(np.int64)
    nearest_first = np.lexsort((pairs.days[linked], pairs.metres[linked]))
    followers, at = np.unique(second[nearest_first], return_index=True)
    follows = np.full(incidents, -1)
    follows[followers] = first[nearest_first][at]
    return chain, follows
