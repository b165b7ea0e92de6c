"""What the benchmarks share: a scratch home, and timing a command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared/data"
BEATCAST = str(Path(sys.executable).with_name("beatcast"))


@contextmanager
def scratch_home() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BEATCAST_HOME"] = f"{folder}/home"
        yield Path(folder)


def measure(*arguments: object) -> tuple[float, float, str]:
    """Seconds from start to exit, the largest process's peak megabytes, and standard output."""
    started = time.perf_counter()
    # A child starts from its parent's peak memory, so a small go-between launches it.
    launcher = (
        "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:]);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
    )
    command = [sys.executable, "-c", launcher, BEATCAST, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(result.stderr)
    *output, kilobytes = result.stdout.splitlines()
    return time.perf_counter() - started, int(kilobytes) / 1024, "\n".join(output)


def load_dc() -> None:
    """Its layers, five years of incidents, and times of day for 2017."""
    folder = DATA / "washington_dc"
    measure("init", "--timezone", "America/New_York")
    measure("layers", "load", folder / "context.gpkg")
    measure("import", folder / "incidents_2017_2021.csv.gz")
    measure("import", folder / "incidents_2017_with_times.csv.gz", "--utc-is-local")
