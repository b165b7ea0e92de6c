"""What every method must do."""

from dataclasses import replace
from datetime import date, timedelta
from typing import get_args

import numpy as np
import pytest

from beatcast.domain import MethodName
from beatcast.errors import Refusal
from beatcast_worker.forecasting.backtest import run
from beatcast_worker.forecasting.contract import Prediction
from beatcast_worker.forecasting.history import Events
from beatcast_worker.forecasting.methods import METHODS, load
from tests.forecasting.cases import ORIGIN, forecast, joined, problem

every_method = pytest.mark.parametrize("method", METHODS)
START = ORIGIN.toordinal()


def pile(day, known, count=300):
    cell = len(problem().grid) // 2
    x, y = problem().grid.west[cell] + 5, problem().grid.south[cell] + 5
    return Events(*(np.full(count, value) for value in (x, y, day, known)))


def test_every_offered_method_exists():
    assert set(get_args(MethodName)) == {"auto", *METHODS}


@every_method
def test_nothing_unknown_at_the_origin_matters_and_runs_repeat(method):
    unknown = joined(pile(START, START), pile(START - 20, START), pile(START + 3, START - 3))
    altered = replace(
        problem(),
        target=joined(problem().target.known_before(START), unknown),
        others=joined(problem().others.known_before(START), unknown),
    )
    one, other = forecast(problem(), method), forecast(altered, method)
    assert one.cells.equals(other.cells)
    assert one.boxes.equals(other.boxes)


@every_method
def test_what_was_known_does_matter(method):
    piles = [pile(day, day, 2) for day in range(START - 100, START)]
    cells = forecast(replace(problem(), target=joined(problem().target, *piles)), method).cells
    assert cells["expected"].arg_max() == len(problem().grid) // 2


@every_method
def test_counts_are_sound_and_their_parts_add_up(method):
    cells = forecast(problem(), method).cells
    assert (cells["expected"].is_finite() & (cells["expected"] >= 0)).all()
    assert cells["expected"].sum() == pytest.approx(21, rel=0.3)
    parts = cells.drop("west", "south", "expected")
    if parts.width:
        np.testing.assert_allclose(parts.sum_horizontal(), cells["expected"])


@every_method
def test_the_least_history_that_is_accepted(method):
    days = np.arange(START - 28, START, 3)
    few = joined(*(pile(day, day, 1) for day in days))
    period = forecast(replace(problem(), target=few, others=few.between(0, 0)), method)
    assert period.cells["expected"].sum() == pytest.approx(2.5, rel=0.3)
    assert "thin" in period.notes[0]


@every_method
def test_a_horizon_longer_than_the_history(method):
    total = forecast(replace(problem(), days=366), method).cells["expected"].sum()
    assert total == pytest.approx(3 * 366, rel=0.3)


@every_method
@pytest.mark.parametrize(
    ("origin", "cause"),
    [
        (date(2020, 1, 1), "no history of Burglary"),
        (date(2023, 12, 10), "too little history"),
        (date(2026, 1, 1), "no recent history"),
    ],
)
def test_a_thin_or_empty_history_gets_a_clear_answer(method, origin, cause):
    with pytest.raises(Refusal, match=cause):
        forecast(problem(), method, origin)


def test_an_offence_whose_records_stopped_is_not_forecast_as_zero():
    stopped = replace(problem(), target=problem().target.known_before(START - 150))
    with pytest.raises(Refusal, match="no recent history"):
        forecast(stopped, "count")


def test_dates_too_coarse_for_the_horizon():
    with pytest.raises(Refusal, match="only by month"):
        forecast(replace(problem(), by_month=True), "count")


def test_training_examples_are_cut_on_both_clocks():
    examples = list(problem().history(ORIGIN).examples(10))
    assert len(examples) == 10
    for past, followed in examples:
        assert max(past.target.known.max(), past.others.known.max()) < past.origin
        assert past.origin <= followed.day.min() <= followed.day.max() < past.origin + 7
        assert followed.known.max() < START


def test_a_live_forecast_is_a_backtest_with_one_origin():
    origins = [ORIGIN, ORIGIN + timedelta(days=7)]
    periods = list(run(problem(), load("count"), origins, lambda *_: None))
    assert periods[1].cells.equals(forecast(problem(), "count", origins[1]).cells)


def test_a_failing_method_is_reported_and_not_replaced():
    def fit(history, seed):
        return lambda now: Prediction(np.full(len(now.grid), np.nan))

    with pytest.raises(Refusal, match="method failed"):
        list(run(problem(), fit, [ORIGIN], lambda *_: None))
