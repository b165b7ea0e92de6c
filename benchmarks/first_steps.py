"""Times the demo's start, and importing and forecasting Washington DC."""

import re
import subprocess
import time

import httpx
from common import BEATCAST, DATA, measure, scratch_home


def seconds_to_the_demos_map() -> float:
    started = time.perf_counter()
    command = [BEATCAST, "demo", "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as demo:
        printed = ""
        while "Ctrl-C" not in printed and demo.poll() is None:
            printed += demo.stdout.readline()
        client = httpx.Client(base_url=re.search(r"http\S+", printed)[0] + "/api/v1")
        client.post(
            "/login", json={"name": "analyst", "password": re.search(r"analyst +(\S+)", printed)[1]}
        )
        client.get("/forecasts/1/cells").raise_for_status()
        seconds = time.perf_counter() - started
        demo.terminate()
    return seconds


if __name__ == "__main__":
    with scratch_home():
        print(f"Demo, from an empty home to its forecast: {seconds_to_the_demos_map():.0f} s")
        boundary = DATA / "benchmark/dc_boundary.geojson"
        measure("init", "--timezone", "America/New_York", "--boundary", boundary)
        for step in (
            ["import", DATA / "washington_dc/incidents_2017_2021.csv.gz"],
            ["forecast", "--offence", "ROBBERY", "--as-of", "2021-06-01", "--days", 28],
        ):
            seconds, megabytes, output = measure(*step)
            print(f"{step[0]}: {seconds:.0f} s, {megabytes:.0f} MB. {output.splitlines()[0]}")
