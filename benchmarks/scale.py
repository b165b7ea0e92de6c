"""Map and trend requests, 20 users at once, the default forecast, a second worker, a backup.

python benchmarks/scale.py INCIDENTS [--home FOLDER] [--only STEP]...
"""

import argparse
import os
import random
import secrets
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import big_city
import httpx
import numpy as np
import psutil
from common import measure, scratch_home
from server import client_of, serving

from beatcast.simulation.offences import BEHAVIOURS

PATHS = (
    "/counts/cells", "/counts/timeline", "/counts/density", "/counts/hot-spots", "/counts/areas",
    "/map/table", "/place", "/trends/series", "/trends/compstat", "/trends/hours",
    "/trends/top-places",
)  # fmt: skip
STEPS = ("requests", "users", "forecast", "workers", "backup")
ROUNDS = 40
USERS, SECONDS, MEAN_PAUSE = 20, 45, 3
BACKTEST = {"offence": "Robbery", "periods": 13, "placement": "grid"}
BACKTEST["methods"] = ["all-history", "smoothing", "kde", "hawkes", "stkde"]


def any_filter(rng: random.Random, path: str) -> dict:
    """Any two days of the ten years, and every fifth time all of them."""
    length = (big_city.LAST - big_city.FIRST).days
    days = sorted(rng.randrange(length) for _ in range(2)) if rng.random() < 0.8 else (0, length)
    first, last = (big_city.FIRST + timedelta(days=day) for day in days)
    wanted = {"as_of": last} if "compstat" in path else {"first_day": first, "last_day": last}
    wanted |= {"longitude": -98.65, "latitude": 39.8} if path == "/place" else {}
    offence, district = rng.choice([*BEHAVIOURS]), rng.randint(1, big_city.DISTRICTS_ACROSS**2)
    return wanted | rng.choice([{}, {}, {"offence": offence}, {"district": f"District {district}"}])


def timed(client: httpx.Client, rng: random.Random, path: str) -> float:
    started = time.perf_counter()
    client.get(path, params=any_filter(rng, path)).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def report(name: str, times: list[float]) -> None:
    median, high, worst = np.percentile(times, [50, 95, 100])
    print(
        f"| {name} | {len(times)} | {median:.0f} ms | {high:.0f} ms | {worst:.0f} ms |", flush=True
    )


def requests(client: httpx.Client) -> None:
    rng, times = random.Random(0), defaultdict(list)
    for path in PATHS:
        times[path] = [timed(client, rng, path) for _ in range(ROUNDS)]
        report(path, times[path])
    report("All", [value for values in times.values() for value in values])


def users(client: httpx.Client, pause: float) -> None:
    def browse(seed: int) -> list[float]:
        rng, times = random.Random(seed), []
        while time.sleep(rng.uniform(0, 2 * pause)) or time.monotonic() < end:
            times.append(timed(client, rng, rng.choice(PATHS)))
        return times

    end = time.monotonic() + SECONDS
    with ThreadPoolExecutor(USERS) as pool:
        times = [value for values in pool.map(browse, range(USERS)) for value in values]
    report(f"{USERS} users, {pause} s between requests", times)


def backtest(client: httpx.Client) -> float:
    started = time.perf_counter()
    number = client.post("/backtests", json=BACKTEST).raise_for_status().json()["id"]
    while client.get("/jobs").json():
        time.sleep(0.5)
    assert all(trial["scores"] for trial in client.get(f"/backtests/{number}").json()["trials"])
    return time.perf_counter() - started


def back_up_and_restore(folder: Path) -> None:
    file = folder / "city.backup"
    os.environ["BEATCAST_BACKUP_PASSPHRASE"] = secrets.token_hex()
    print("A backup: {:.0f} s, {:.0f} MB".format(*measure("backup", file)), flush=True)
    print(f"Its file: {file.stat().st_size / 1e6:,.0f} MB")
    os.environ["BEATCAST_HOME"] = str(folder / "restored")
    print("Restoring it: {:.0f} s, {:.0f} MB".format(*measure("restore", file)))


def run(size: int, folder: Path, steps: list[str]) -> None:
    home = Path(os.environ["BEATCAST_HOME"])
    if not home.exists():
        big_city.load(size, folder)
    if {"requests", "users"} & {*steps}:
        with serving() as address:
            started = time.perf_counter()
            client = client_of("analyst", address)
            last_year = big_city.LAST.replace(month=1, day=1)
            for name, first in (("last year", last_year), ("ten years", big_city.FIRST)):
                client.get(PATHS[0], params={"first_day": first}).raise_for_status()
                print(f"A map of the {name}: {time.perf_counter() - started:.1f} s after the start")
            print("| Request | Count | Median | 95th percentile | Slowest |")
            if "requests" in steps:
                requests(client)
            for pause in (MEAN_PAUSE, 0) if "users" in steps else ():
                users(client, pause)
            web = psutil.Process(int((home / "run/web.pid").read_text()))
            print(f"The web process holds {web.memory_info().rss / 2**20:.0f} MB")
    if "forecast" in steps:
        print("The default forecast: {:.0f} s, {:.0f} MB".format(*measure("forecast")), flush=True)
    for workers in (1, 2) if "workers" in steps else ():
        # One core each, as on separate machines.
        os.environ.update(
            BEATCAST_WORKERS=str(workers), OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1"
        )
        with serving() as address:
            client = client_of("analyst", address)
            client.get("/counts/timeline")
            print(f"A backtest with {workers} at once: {backtest(client):.0f} s", flush=True)
    if "backup" in steps:
        back_up_and_restore(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("incidents", type=int)
    parser.add_argument("--home", help="Keep the loaded city here, for the next run.")
    parser.add_argument("--only", action="append", choices=STEPS)
    arguments = parser.parse_args()
    with scratch_home() as scratch:
        os.environ["BEATCAST_HOME"] = arguments.home or os.environ["BEATCAST_HOME"]
        run(arguments.incidents, scratch, arguments.only or [*STEPS])
