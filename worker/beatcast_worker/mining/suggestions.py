"""Finds groups of cases that resemble each other more than chance explains."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components

from beatcast.analysis.arrays import Floats, Ints
from beatcast_worker.mining.linkage import Cases

# Each case is compared with this many of its offence, nearest in time.
NEIGHBOURS = 1200
BLOCK = 200
# The least mean score between the cases of a group.
THRESHOLD = 4.0
FEWEST_CASES = 3
# The strongest chance group varies from one shuffle to the next.
CHANCE_MARGIN = 1.5
# Aspects that belong together are shuffled together.
SHUFFLED = (("x", "y"), ("hour", "window"), ("premises",), ("mo", "narrative"))


class Group(NamedTuple):
    rows: Ints
    strength: float
    # The mean over its pairs, by aspect.
    evidence: Floats


def find_groups(reports: pl.DataFrame, weights: Floats, count: int) -> list[Group]:
    """The strongest groups among reports of one offence, which are in order of time."""
    cases = Cases(reports)
    if len(cases) < FEWEST_CASES:
        return []
    links = _links(cases, weights)
    found = []
    for rows in _joined(links):
        mean = links[rows][:, rows].sum() / (len(rows) * (len(rows) - 1))
        found.append(((len(rows) - 1) * (mean - THRESHOLD), rows))
    found.sort(key=lambda group: -group[0])
    return [Group(rows, float(it), _mean_evidence(cases, rows)) for it, rows in found[:count]]


def shuffled(reports: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The same places, hours and methods, dealt out afresh: what is left of a series is chance."""
    rng = np.random.default_rng(seed)
    return reports.with_columns(
        column for names in SHUFFLED for column in reports[rng.permutation(reports.height), names]
    )


def _around(first: int, last: int, count: int) -> slice:
    start = max(0, min((first + last - NEIGHBOURS) // 2, count - NEIGHBOURS))
    return slice(min(start, first), max(start + NEIGHBOURS, last))


def _links(cases: Cases, weights: Floats) -> sparse.csr_array:
    """The scores of each case's best partners, as the mean of both directions."""
    blocks = []
    for first in range(0, len(cases), BLOCK):
        asked = np.arange(first, min(first + BLOCK, len(cases)))
        among = _around(first, first + BLOCK, len(cases))
        scores = np.einsum("a,aij->ij", weights, cases.evidence(asked, among))
        scores[asked - first, asked - among.start] = 0
        row, column = np.nonzero(scores > THRESHOLD / 2)
        at = (row, column + among.start)
        blocks.append(sparse.csr_array((scores[row, column], at), (len(asked), len(cases))))
    links = sparse.vstack(blocks, "csr")
    return sparse.csr_array((links + links.T) / 2)


def _joined(links: sparse.csr_array) -> list[Ints]:
    """Average linkage: single links would chain a whole hot spot into one series."""
    groups = []
    labels = connected_components(links > THRESHOLD, directed=False)[1]
    for label in np.flatnonzero(np.bincount(labels) >= FEWEST_CASES):
        component = np.flatnonzero(labels == label)
        # A long chain is cut by time, to bound the square below.
        for rows in np.array_split(component, len(component) // 2000 + 1):
            scores = links[rows][:, rows].toarray()[np.triu_indices(len(rows), 1)]
            top = max(scores.max(), THRESHOLD)
            tree = hierarchy.linkage(top - scores, "average")
            parts = hierarchy.fcluster(tree, top - THRESHOLD, "distance")
            groups += [
                rows[parts == it] for it in np.flatnonzero(np.bincount(parts) >= FEWEST_CASES)
            ]
    return groups


def _mean_evidence(cases: Cases, rows: Ints) -> Floats:
    among = _around(rows[0], rows[-1] + 1, len(cases))
    pairs = cases.evidence(rows, among)[:, :, rows - among.start]
    return np.asarray(pairs[:, ~np.eye(len(rows), dtype=bool)].mean(axis=1))
