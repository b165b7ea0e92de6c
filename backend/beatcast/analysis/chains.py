"""Chains: incidents joined, step by step, by being close in place and time."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from beatcast.analysis.arrays import Ints
from beatcast.analysis.knox import ClosePairs


def chains(pairs: ClosePairs, incidents: int, metres: float, days: int) -> tuple[Ints, Ints]:
    """Each incident's chain, and the shortest set of pairs that holds every chain together."""
    linked = (pairs.metres <= metres) & (pairs.days <= days)
    # To the graph, a length of zero would be no link.
    lengths, ends = pairs.metres[linked] + 1, (pairs.first[linked], pairs.second[linked])
    tree = minimum_spanning_tree(sparse.csr_array((lengths, ends), (incidents, incidents)))
    chain = connected_components(tree, directed=False)[1]
    return chain.astype(np.int64), np.column_stack(tree.nonzero()).astype(np.int64)
