"""The numbers, against worked values, other libraries and the simulation's true rates."""

import itertools
import json
import math
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls
from sklearn.metrics import mean_poisson_deviance
from sklearn.neighbors import KernelDensity

from beatcast.analysis.grid import Grid
from beatcast.errors import Refusal
from beatcast.simulation.city import CENTRE
from beatcast_worker.forecasting.features import fading_weights
from beatcast_worker.forecasting.history import Events, History
from beatcast_worker.forecasting.methods import load
from beatcast_worker.forecasting.methods.mixture import poisson_weights
from beatcast_worker.forecasting.placement import best_boxes
from tests.forecasting.cases import ORIGIN, forecast, problem
from tests.support import read_csv, simulation

SQUARE = Grid(shapely.box(1, 1, 5999, 5999), 100)


def daily_history(days):
    day = np.arange(1000 - days, 1000)
    events = Events(np.full(days, 250), np.full(days, 250), day, day)
    return History.as_of(SQUARE, 1000, 7, events, events.between(0, 0), False)


@pytest.mark.parametrize("days", [100, 364, 900])
def test_one_incident_a_day_means_seven_a_week(days):
    history = daily_history(days)
    assert load("count")(history, 0)(history).expected.max() == pytest.approx(7)
    assert fading_weights(history, history.target, 28).sum() == pytest.approx(7)


def test_smoothing_agrees_with_scikit_learn():
    points = np.random.default_rng(0).integers(20, 40, (50, 2)) * 100 + 50
    smooth = SQUARE.smooth(SQUARE.total(SQUARE.cell_of(*points.T)), 250)
    centres = np.column_stack([SQUARE.west, SQUARE.south]) + 50
    density = np.exp(KernelDensity(bandwidth=250).fit(points).score_samples(centres))
    np.testing.assert_allclose(smooth, density * 50 * 100**2, atol=1e-4)


def test_smoothing_loses_nothing_over_the_border():
    assert SQUARE.smooth(SQUARE.total(np.array([0])), 400).sum() == pytest.approx(1)


def test_fitted_weights_recover_a_known_mix():
    rng = np.random.default_rng(0)
    rows = rng.gamma(0.5, 4, (50_000, 3))
    counts = rng.poisson(rows @ [0.7, 0.2, 0.05]).astype(float)
    weights = poisson_weights(rows, counts, rows.sum(axis=0))
    np.testing.assert_allclose(weights, [0.7, 0.2, 0.05], atol=0.01)
    np.testing.assert_allclose(weights, nnls(rows, counts)[0], atol=0.02)


@pytest.mark.parametrize("offence", ["Burglary", "Robbery"])
def test_the_learned_model_is_closest_to_the_true_rates(offence):
    grid = problem(offence).grid
    sites = grid.cell_of(*(simulation().city.sites + CENTRE).astype(int).T)
    truth = grid.total(sites, simulation().true_rates(offence, ORIGIN, 7))
    misfit = {
        method: mean_poisson_deviance(
            truth, forecast(problem(offence), method).cells["expected"] + 1e-4
        )
        for method in ("count", "kde", "mixture")
    }
    assert min(misfit, key=misfit.get) == "mixture"


@given(st.integers(50, 1000), st.integers(0, 49), st.floats(0, 2 * math.pi), st.floats(0, 1999))
def test_every_point_of_the_area_lies_in_its_cell(side, shift, angle, radius):
    grid = Grid(shapely.Point(500_000, 4_000_000).buffer(2010), side, (shift, shift))
    x, y = int(500_000 + radius * math.cos(angle)), int(4_000_000 + radius * math.sin(angle))
    (cell,) = grid.cell_of(np.array([x]), np.array([y]))
    assert (grid.west[cell] - shift) % side == 0
    assert (0 <= x - grid.west[cell] < side, 0 <= y - grid.south[cell] < side) == (True, True)


def test_a_grid_too_large_is_refused():
    with pytest.raises(Refusal, match="larger cells"):
        Grid(shapely.box(0, 0, 500_000, 500_000), 50)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12), st.integers(0, 9)), min_size=1))
def test_boxes_are_ranked_and_never_overlap(squares):
    table = pl.DataFrame(squares, ["west", "south", "expected"], orient="row")
    boxes = best_boxes(table, 3, 5).rows()
    assert [box[2] for box in boxes] == sorted((box[2] for box in boxes), reverse=True)
    assert sum(box[2] for box in boxes[:1]) == table["expected"].max()
    assert all(
        max(abs(a[0] - b[0]), abs(a[1] - b[1])) >= 3 for a, b in itertools.combinations(boxes, 2)
    )


def test_free_boxes_expect_more_than_grid_boxes():
    on_grid, free = (forecast(replace(problem(), placement=p), "mixture") for p in ("grid", "free"))
    assert free.boxes["expected"].sum() > on_grid.boxes["expected"].sum()
    assert free.cells.equals(on_grid.cells)


def test_the_forecast_command_writes_cells_and_boxes(city):
    cells, boxes = city.folder / "cells.csv", city.folder / "boxes.geojson"
    city.run(
        "forecast", "--offence", "robbery", "--boxes", 12, "--output", cells, "--hotspots", boxes
    )
    rows = read_csv(cells.read_text())
    assert list(rows[0]) == ["longitude", "latitude", "expected", "probability"]
    assert all(
        float(r["probability"]) == pytest.approx(1 - math.exp(-float(r["expected"]))) for r in rows
    )
    about = [feature["properties"] for feature in json.loads(boxes.read_text())["features"]]
    assert [(box["rank"], box["method"], box["origin"]) for box in about] == [
        (rank, "auto", "2025-01-01") for rank in range(1, 13)
    ]


def test_refused_forecasts_store_nothing(city):
    assert "The offences are: Assault, Burglary" in city.refusal("forecast", "--offence", "Piracy")
    assert "no history" in city.refusal("forecast", "--as-of", "2010-01-01")
    assert "days: " in city.refusal("forecast", "--days", 0)
    assert "points to victims" in city.refusal(
        "forecast", "--offence", "Domestic violence", "--method", "count", "--publish"
    )
    assert city.sql("SELECT count(*) FROM forecasts") == [(2,)]


def test_sensitive_and_police_initiated_offences_feed_no_forecast(city):
    def cells(*options):
        city.run("forecast", "--output", city.folder / "cells.csv", *options)
        return (city.folder / "cells.csv").read_text()

    before = cells(), cells("--offence", "Robbery")
    marked = "SELECT id FROM offences WHERE label IN ('Domestic violence', 'Drug possession')"
    assert len(city.sql(f"DELETE FROM incidents WHERE offence_id IN ({marked}) RETURNING 1")) > 1000
    assert (cells(), cells("--offence", "Robbery")) == before
