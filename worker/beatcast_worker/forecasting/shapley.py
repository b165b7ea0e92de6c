"""Exact Shapley values of the families of inputs, for a model that is no sum of its tokens."""

from collections.abc import Callable
from itertools import combinations
from math import comb

import numpy as np

from beatcast_worker.forecasting.contract import Matrix
from beatcast_worker.forecasting.features import Rows
from beatcast_worker.forecasting.sources import Family


def shapley_parts(rates: Callable[[Rows], Matrix], rows: Rows, plain: Matrix) -> Matrix:
    """A column per token. A family that is left out has no incident or place anywhere near.

    The constant token gets the rate with all left out. A family's value is shared among its tokens
    as they share it in `plain`.
    """
    families = [family for family in Family if family in rows.layout.tokens]
    count = len(families)
    rate_without = {
        frozenset(absent): rates(rows.without(absent))
        for size in range(count + 1)
        for absent in combinations(families, size)
    }
    parts = np.zeros_like(plain)
    parts[:, 0] = rate_without[frozenset(families)]
    for family in families:
        value = sum(
            (rate - rate_without[absent | {family}]) / (count * comb(count - 1, len(absent)))
            for absent, rate in rate_without.items()
            if family not in absent
        )
        own = np.equal(np.array(rows.layout.tokens), np.array(family))
        shares = plain[:, own] + np.float32(1e-30)
        parts[:, own] = shares / shares.sum(axis=1, keepdims=True) * np.reshape(value, (-1, 1))
    return parts
