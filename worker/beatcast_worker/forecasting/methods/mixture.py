"""A learned mix of past patterns.

Two sets of non-negative weights are fitted by Poisson likelihood on the agency's own past: one
says how many incidents the whole area will have, the other where they fall. They are apart
because the total follows recent weeks, while places keep their rank for years.
"""

import numpy as np
import torch

from beatcast.analysis.arrays import Floats
from beatcast_worker.forecasting.contract import Model, Prediction
from beatcast_worker.forecasting.features import HALF_LIVES, fading_rates, fading_weights, season
from beatcast_worker.forecasting.history import History

SMOOTHING_CELLS = (0, 1, 3)
RECENT_HALF_LIFE = 28
EXAMPLES = 104
# Large areas are fitted on fewer examples, which hold more incidents each.
EXAMPLE_CELLS = 4_000_000


def fit(history: History, seed: int) -> Model:
    most = int(np.clip(EXAMPLE_CELLS // history.grid.inside.size, 12, EXAMPLES))
    places, place_counts, levels, level_counts = [], [], [], []
    for past, followed in history.examples(most):
        counts = past.counts(followed)
        # The patterns each add up to one, so only cells with an incident bear on the fit.
        places.append(np.array([shares[counts > 0] for _, shares in _patterns(past)]).T)
        place_counts.append(counts[counts > 0])
        levels.append(_levels(past))
        level_counts.append(len(followed))

    size = len(_patterns(history))
    rows, hits = np.vstack([np.empty((0, size)), *places]), np.concatenate([[], *place_counts])
    place_weights = poisson_weights(rows, hits, np.full(size, hits.sum()))
    place_weights /= place_weights.sum()
    rows = np.reshape(levels, (-1, len(HALF_LIVES) + 1))
    level_weights = poisson_weights(rows, np.array(level_counts, float), rows.sum(axis=0))

    def predict(now: History) -> Prediction:
        total = _levels(now) @ level_weights
        parts: dict[str, Floats] = {}
        for weight, (factor, shares) in zip(place_weights, _patterns(now), strict=True):
            parts[factor] = parts.get(factor, 0) + total * weight * shares
        return Prediction.sum_of(parts)

    return predict


def _levels(history: History) -> Floats:
    totals = [fading_weights(history, history.target, h).sum() for h in HALF_LIVES]
    return np.array([*totals, totals[HALF_LIVES.index(364)] * season(history)])


def _patterns(history: History) -> list[tuple[str, Floats]]:
    """Maps that each add up to one, with the factor that each counts toward."""
    grid = history.grid
    even = np.full(len(grid), 1 / len(grid))
    patterns = [("Area-wide background", even)]
    for events in (history.target, history.others):
        for half_life, rates in zip(HALF_LIVES, fading_rates(history, events), strict=True):
            # One big store's shoplifting would otherwise pass for a hotspot of everything.
            rates = rates if events is history.target else np.sqrt(rates)
            shares = rates / rates.sum() if rates.sum() > 1e-30 else None
            for cells in SMOOTHING_CELLS:
                when = "Recent incidents" if half_life <= RECENT_HALF_LIFE else "Long-run record"
                what = when if events is history.target else "Other offences"
                factor = f"{what} {'nearby' if cells else 'here'}"
                if shares is None:
                    patterns.append(("Area-wide background", even))
                else:
                    spread = grid.smooth(shares, cells * grid.side) if cells else shares
                    patterns.append((factor, spread))
    return patterns


def poisson_weights(rows: Floats, counts: Floats, exposure: Floats) -> Floats:
    """Weights w > 0 for rates `rows @ w`, where `exposure @ w` is the sum of all rates.

    A weak prior pulls them toward equal shares, which is all that a short history can support.
    """
    x, n, total = torch.tensor(rows), torch.tensor(counts), torch.tensor(exposure)
    logs = torch.zeros(len(exposure), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([logs], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        weights = logs.exp() / len(logs)
        misfit = total @ weights - n @ torch.log(x @ weights + 1e-30)
        value = (misfit + logs.square().sum() / 8) / (n.sum() + 1)
        (logs.grad,) = torch.autograd.grad(value, logs)
        return value.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return np.exp(logs.tolist()) / len(logs)
