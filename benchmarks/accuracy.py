"""Backtests the nine benchmark tasks, and has the independent scorer check the boxes.

python benchmarks/accuracy.py [--method NAME] [--placement free|grid] [TASK ...]
"""

import argparse
import json
import subprocess
import sys
from itertools import groupby, product
from statistics import geometric_mean

from common import DATA, measure, scratch_home

FOLDER = DATA / "benchmark"
TASKS = json.loads((FOLDER / "tasks.json").read_text())
SCORER = DATA.parent / "tools/score_hotspots.py"


def backtest(name: str, method: str, placement: str, boxes: str) -> dict:
    task = TASKS[name]
    options = ["--offence", task["offence"], "--from", task["from"], "--periods", 52]
    options += ["--method", method, "--placement", placement, "--hotspots", boxes, "--json"]
    seconds, megabytes, output = measure("backtest", *options)
    (trial,) = (t for t in json.loads(output)["trials"] if t["method"] == method)
    checked = json.loads(subprocess.check_output([sys.executable, SCORER, name, boxes]))
    return checked | {"trial": trial, "seconds": seconds, "megabytes": megabytes}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS))
    parser.add_argument("--method", action="append")
    parser.add_argument("--placement", action="append", choices=["free", "grid"])
    arguments = parser.parse_args()
    lifts: dict[tuple[str, str], list[float]] = {}
    print(
        "| Task | Method | Placement | PAI | Own PAI | Lift | Total | Compute | Command | Memory |"
    )
    for city, names in groupby(arguments.tasks, lambda name: TASKS[name]["city"]):
        names = list(names)
        with scratch_home() as folder:
            boundary = FOLDER / f"{city}_boundary.geojson"
            measure("init", "--timezone", TASKS[names[0]]["timezone"], "--boundary", boundary)
            measure("import", FOLDER / f"{city}.csv.gz")
            for name, method, placement in product(
                names, arguments.method or ["auto"], arguments.placement or ["free", "grid"]
            ):
                found = backtest(name, method, placement, f"{folder}/boxes.geojson")
                scores = found["trial"]["scores"]
                lifts.setdefault((method, placement), []).append(found["lift"])
                print(
                    f"| {name} | {method} | {placement} | {found['pai']:.2f} | {scores['pai']:.2f} "
                    f"| {found['lift']:.2f} | {scores['expected'] / scores['incidents'] - 1:+.0%} "
                    f"| {found['trial']['seconds']:.1f} s | {found['seconds']:.0f} s "
                    f"| {found['megabytes']:.0f} MB |",
                    flush=True,
                )
    for (method, placement), found in lifts.items():
        print(f"Mean lift of {method}, {placement}: {geometric_mean(found):.3f}")
