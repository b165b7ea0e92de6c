"""Training examples for the learned methods, and the frame that turns a learner into a method.

A learner only says where incidents fall. How many there will be is fitted apart, because the
total follows recent weeks while places keep their rank for years.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from beatcast.analysis.arrays import Flags, Floats, Ints
from beatcast.errors import Refusal
from beatcast_worker.forecasting.contract import Matrix, Model, Prediction
from beatcast_worker.forecasting.explaining import batches, explain
from beatcast_worker.forecasting.features import FeatureBuilder, Rows
from beatcast_worker.forecasting.history import History
from beatcast_worker.forecasting.rates import YEAR, fading_weights
from beatcast_worker.forecasting.totals import Signs, Total, fit_total

MAX_EXAMPLES = 208
MAX_ROWS = 400_000
# Large areas and long records are fitted on fewer examples, which hold more incidents each.
MAX_WORK = 60_000_000
HELD_OUT_SHARE = 0.2
INCIDENTS_TO_LEARN_FROM = 200


class TooThin(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "There is too little history for this method, which needs about "
            f"{1.5 * INCIDENTS_TO_LEARN_FROM:.0f} incidents to learn from. Use auto or count."
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """Every unit that had an incident, and a weighted draw of the rest.

    A learner's rate times `exposure` is the expected `count`. `age` is 0 in the newest example.
    """

    rows: Rows
    counts: Floats
    exposure: Floats
    age: Ints

    def where(self, keep: Flags | Ints) -> Self:
        rows = Rows(self.rows.features[keep], self.rows.tokens[keep], self.rows.layout)
        return type(self)(rows, self.counts[keep], self.exposure[keep], self.age[keep])

    def split(self) -> tuple[Self, Self]:
        """The older examples to learn from, and the newest to judge by."""
        ages = np.unique(self.age)
        is_new = np.isin(self.age, ages[: int(HELD_OUT_SHARE * len(ages)) + 1])
        return self.where(~is_new), self.where(is_new)

    def is_thin(self) -> bool:
        older, newest = self.split()
        return bool(older.counts.sum() < INCIDENTS_TO_LEARN_FROM or newest.counts.sum() < 20)

    def refuse_thin(self) -> None:
        if self.is_thin():
            raise TooThin


@dataclass(frozen=True)
class Learned:
    """`parts` gives a row per unit and a column per token, which add up to its rate."""

    rates: Callable[[Rows], Matrix]
    parts: Callable[[Rows], Matrix] | None = None
    findings: Sequence[str] = field(default_factory=list)

    @classmethod
    def sum_of(cls, parts: Callable[[Rows], Matrix]) -> Self:
        return cls(lambda rows: parts(rows).sum(axis=1), parts)


Learner = Callable[[Sample, int], Learned]


def fit_learner(learn: Learner, history: History, seed: int) -> Model:
    builder = FeatureBuilder(history)
    sample, total = _sample(history, builder, np.random.default_rng(seed))
    learned = learn(sample, seed)

    def predict(now: History) -> Prediction:
        sources, due = builder.sources(now), total(now)
        found = [learned.rates(builder.rows(now, at, sources)) for at in batches(now)]
        rates = np.concatenate(found, dtype=float)
        expected = rates * due.expected / rates.sum()
        if learned.parts is None:
            return Prediction(expected, learned.findings)
        explanation = partial(explain, now, builder, learned.parts, rates, due)
        return Prediction(expected, learned.findings, explanation)

    return predict


def _sample(
    history: History, builder: FeatureBuilder, rng: np.random.Generator
) -> tuple[Sample, Callable[[History], Total]]:
    work = history.grid.inside.size + len(history.target) + len(history.others)
    most = int(np.clip(MAX_WORK // work, 12, MAX_EXAMPLES))
    # Where incidents fall can be learned on shorter periods than the one asked for.
    days = min(history.days, max(7, len(history.observed) // 8))
    rows, signs = [builder.rows(history, np.empty(0, int))], []
    totals: list[int] = []
    counts: list[Floats] = [np.empty(0)]
    exposure, age = [np.empty(0)], [np.empty(0, int)]
    for past, followed in history.examples(most, days):
        found = past.units.total(followed)
        chance = np.minimum(1, max(600, 3 * len(followed)) * _interest(past))
        chance[found > 0] = 1
        at = np.flatnonzero(rng.random(len(found)) < chance)
        rows.append(builder.rows(past, at))
        counts.append(found[at])
        exposure.append(len(followed) / len(past.grid) / chance[at])
        age.append(np.full(len(at), len(totals)))
        signs.append(Signs.at(past))
        totals.append(len(followed))
        if sum(map(len, counts)) > MAX_ROWS:
            break
    stacked = Rows(
        np.vstack([r.features for r in rows]), np.vstack([r.tokens for r in rows]), rows[0].layout
    )
    sample = Sample(stacked, np.concatenate(counts), np.concatenate(exposure), np.concatenate(age))
    # A period without incidents says nothing of where they fall.
    return sample.where(sample.exposure > 0), fit_total(signs, np.array(totals, float))


def _interest(history: History) -> Floats:
    """Chances of being drawn that favour likely units, which weigh most in the fit."""
    units, grid = history.units, history.grid
    own = units.total(history.target, fading_weights(history, history.target, 2 * YEAR))
    nearby = grid.smooth(units.by_cell(own), grid.side)[units.cell]
    others = np.sqrt(units.total(history.others))
    parts = ((0.4, own), (0.25, nearby), (0.2, others), (0.15, np.ones(len(units))))
    interest: Floats = np.sum([share * part / max(part.sum(), 1e-12) for share, part in parts], 0)
    return interest
