"""The default: a blend of the learned methods, weighted by how they did on the newest past."""

from dataclasses import replace
from functools import partial

import numpy as np

from beatcast_worker.forecasting.contract import Matrix
from beatcast_worker.forecasting.features import Rows
from beatcast_worker.forecasting.methods import attention, boosting, mixture
from beatcast_worker.forecasting.rates import poisson_weights
from beatcast_worker.forecasting.training import Learned, Learner, Sample

CANDIDATES: dict[str, Learner] = {
    "attention": attention.learn,
    "boosting": boosting.learn,
    "mixture": mixture.learn,
}
LEAST_SHARE = 0.05


def learn(sample: Sample, seed: int) -> Learned:
    older, newest = sample.split()
    if older.is_thin():
        finding = "It uses mixture, a plain mix of past rates: the history is too short for more."
        return replace(mixture.learn(sample, seed), findings=[finding])
    # One head is enough to judge by.
    trials = CANDIDATES | {"attention": partial(attention.learn, heads=1)}
    tried = np.array([fit(older, seed).rates(newest.rows) for fit in trials.values()], float).T
    weights = poisson_weights(tried, newest.counts, newest.exposure @ tried)
    weights[weights < LEAST_SHARE * weights.sum()] = 0
    shares = {
        name: w for name, w in zip(CANDIDATES, (weights / weights.sum()).tolist(), strict=True) if w
    }
    members = [(share, CANDIDATES[name](sample, seed)) for name, share in shares.items()]

    def rates(rows: Rows) -> Matrix:
        return np.asarray(sum(share * member.rates(rows) for share, member in members))

    def parts(rows: Rows) -> Matrix:
        return np.asarray(sum(share * it.parts(rows) for share, it in members if it.parts))

    # Rounding the running sum makes the percentages add up to 100.
    percents = np.diff(np.round(100 * np.cumsum([0, *shares.values()])))
    chosen = ", ".join(f"{part:.0f}% {name}" for name, part in zip(shares, percents, strict=True))
    periods = len(np.unique(newest.age))
    finding = f"Of the models tried, this blend did best on the {periods} periods before: {chosen}."
    return Learned(rates, parts, [finding])
