"""The weighted displacement difference of Wheeler and Ratcliffe."""

import math
from collections.abc import Sequence
from typing import NamedTuple

Z_95 = 1.959964

# Incidents before and during.
Counts = tuple[int, int]


class Difference(NamedTuple):
    estimate: float
    error: float

    @property
    def z(self) -> float:
        return self.estimate / self.error if self.error else 0


def weighted_displacement(
    treated: Sequence[Counts], control: Sequence[Counts], scale: float = 1
) -> Difference:
    """The change in the treated area and its buffer, less that in the control area and its own.

    `scale` is the length of the later period over that of the earlier.
    """

    def change(areas: Sequence[Counts]) -> float:
        return sum(during - before * scale for before, during in areas)

    variance = sum(during + before * scale**2 for before, during in (*treated, *control))
    return Difference(change(treated) - change(control), math.sqrt(variance))
