"""Whether emerging hot spots find what was planted in simulated cities, and what noise gives."""

from datetime import date

import numpy as np
import polars as pl
from scipy.special import ndtr

from beatcast.analysis.emerging import CLASSES, classify, mann_kendall
from beatcast.analysis.getis_ord import gi_star
from beatcast.analysis.grid import Grid
from beatcast.analysis.neighbourhoods import Neighbourhoods, adjusted
from beatcast.simulation.city import CENTRE, PROJECTION
from beatcast.simulation.incidents import Simulation
from beatcast.simulation.offences import EMERGING

END, STEPS, STEP_DAYS, RADIUS = date(2024, 12, 31), 13, 56, 400 / 150


def classes_of(cube, around):
    tests = [gi_star(counts, around) for counts in cube]
    trend = mann_kendall(np.array([test.z for test in tests]))
    return classify(np.array([test.state for test in tests]), trend)


def planted(seed):
    simulation = Simulation(seed, date(2022, 1, 1), END)
    grid = Grid(simulation.city.boundary, 150)
    for spot in EMERGING:
        rows = simulation.export().filter(pl.col("Longitude") != 0, Offence=spot.offence)
        points = np.column_stack(PROJECTION.to_metres(rows["Longitude"], rows["Latitude"]))
        cells = grid.cell_of(*np.floor(points - CENTRE).astype(int).T)
        back = ((END - rows["Occurred From"].dt.date()).dt.total_days() // STEP_DAYS).to_numpy()
        cube = [grid.total(cells[back == step]) for step in reversed(range(STEPS))]
        found = classes_of(cube, Neighbourhoods(grid.inside, RADIUS))
        yield spot.offence, [*CLASSES, "Nothing"][found[grid.cell_of(*np.array(spot.centre))]]


if __name__ == "__main__":
    found = [pair for seed in range(20) for pair in planted(seed)]
    table = pl.DataFrame(found, ["offence", "class at the planted centre"], orient="row")
    print(table.group_by(pl.all()).len().sort(pl.all()))
    rng, around = np.random.default_rng(0), Neighbourhoods(np.ones((90, 90), bool), RADIUS)
    for incidents in (30, 300, 3000):
        cubes = rng.poisson(incidents / 8100, (100, STEPS, 8100)).astype(float)
        classed = np.array([(classes_of(cube, around) >= 0).sum() for cube in cubes])
        by_z = [(adjusted(2 * ndtr(-abs(gi_star(c[-1], around).z))) <= 0.05).sum() for c in cubes]
        print(
            f"Noise, {incidents} a step on 8,100 cells: {(classed > 0).sum()} of 100 runs "
            f"class any cell, {classed.mean():.2f} cells a run. By z alone: {np.mean(by_z):.1f}."
        )
