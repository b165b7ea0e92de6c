"""Which days the data really covers. A mistyped year or a dead feed must not count as quiet."""

import numpy as np

from beatcast.analysis.arrays import Flags, Ints

WINDOW_DAYS = 28
STRAY_GAP_DAYS = 92
# A silence in which this many reports were due is a gap: chance gives one in 150,000.
DUE_IN_A_GAP = 12


def covered_span(days: Ints, counts: Ints) -> tuple[int, int]:
    """The first and last covered day, from sorted distinct days and their counts."""
    running = np.concatenate([[0], np.cumsum(counts)])
    ahead = running[np.searchsorted(days, days + WINDOW_DAYS)] - running[:-1]
    typical = np.quantile(ahead, 0.5, weights=counts, method="inverted_cdf")
    # Old offences reported late make a thin tail before the export really starts.
    dense = (ahead >= typical / 20) & (counts >= typical / WINDOW_DAYS / 20)
    last = len(days) - 1
    for before in np.flatnonzero(np.diff(days) > STRAY_GAP_DAYS)[::-1]:
        due = (days[before + 1] - days[before]) * (typical - 1) / WINDOW_DAYS
        if running[-1] - running[before + 1] > max(2, running[-1] / 2000) or due < DUE_IN_A_GAP:
            break
        last = before
    return int(days[min(dense.argmax(), last)]), int(days[last])


def reporting_days(daily: Ints) -> Flags:
    """For consecutive days' counts, False through each silence too long for chance."""
    reporting = np.ones(len(daily), bool)
    edges = np.flatnonzero(np.diff(np.concatenate([[1], daily, [1]]) > 0))
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        earlier = daily[max(0, start - 8 * WINDOW_DAYS) : start]
        earlier = earlier[reporting[start - len(earlier) : start]]
        if len(earlier) and earlier.mean() * (end - start) >= DUE_IN_A_GAP:
            reporting[start:end] = False
    return reporting
