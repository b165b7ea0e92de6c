"""Which days the data really covers. A mistyped year or a dead feed must not count as quiet."""

import numpy as np

from beatcast.analysis.arrays import Flags, Ints

WINDOW_DAYS = 28
USUAL_DAYS = 8 * WINDOW_DAYS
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
    """For consecutive days' counts, False through each silence too long for chance.

    A stray record or two, as from a mistyped date, do not break a silence.
    """
    reporting = np.ones(len(daily), bool)
    running, days = np.concatenate([[0], np.cumsum(daily)]), np.arange(len(daily))
    since = np.maximum(0, days - USUAL_DAYS)
    usual = (running[days] - running[since]) / np.maximum(1, days - since)
    is_heard = daily > np.minimum(usual / 10, 2 + usual / 50)
    edges = np.flatnonzero(np.diff(np.concatenate([[True], is_heard, [True]])))
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        earlier = daily[since[start] : start][reporting[since[start] : start]]
        strays = running[end] - running[start]
        if len(earlier) and earlier.mean() * (end - start) >= DUE_IN_A_GAP + strays:
            reporting[start:end] = False
    return reporting


def ends_mid_day(daily: Ints) -> bool:
    """Whether the last of these days has under half the usual, and by far more than chance."""
    usual = daily[-1 - WINDOW_DAYS : -1].mean() if len(daily) > 1 else 0
    return bool(daily[-1] < min(usual / 2, usual - 4.5 * usual**0.5))
