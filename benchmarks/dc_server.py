"""A running server on the Washington DC data, for benchmarks over HTTP."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from common import BEATCAST, DATA, measure, scratch_home

DC = DATA / "washington_dc"


@contextmanager
def serving_dc() -> Iterator[str]:
    """Gives the address of the API."""
    with scratch_home():
        measure("init", "--timezone", "America/New_York")
        measure("layers", "load", DC / "context.gpkg")
        for name in ("incidents_2017_2021", "incidents_2017_with_times"):
            measure("import", DC / f"{name}.csv.gz")
        command = [BEATCAST, "up", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as up:
            try:
                line = next(line for line in up.stdout if b"running at" in line)
                yield re.search(r"http\S+", line.decode())[0] + "/api/v1"
            finally:
                up.terminate()


def client_of(role: str, address: str) -> httpx.Client:
    measure("user", "add", role, "--role", role)
    token = measure("token", "create", role)[2].strip()
    return httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, timeout=60)


def job(client: httpx.Client, path: str, request: dict[str, str]) -> tuple[float, dict]:
    """The seconds from asking for an analysis to having it, and its result."""
    started = time.perf_counter()
    while waiting := (answer := client.post(path, json=request).json())["job"]:
        while (state := client.get(f"/jobs/{waiting['id']}").json()["state"]) in (
            "queued",
            "running",
        ):
            time.sleep(0.1)
        assert state == "done"
    return time.perf_counter() - started, answer["result"]
