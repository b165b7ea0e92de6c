"""What the benchmarks share: a scratch home, and timing a command."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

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


@contextmanager
def serving(user: str) -> Iterator[httpx.Client]:
    """Runs `beatcast up`, and gives a client of its API with that user's token."""
    headers = {"Authorization": f"Bearer {measure('token', 'create', user)[2].strip()}"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen([BEATCAST, "up", "--port", "0"], **pipes) as server:
        try:
            lines = (re.search(r"running at (\S+)", line) for line in server.stdout)
            url = next(found[1] for found in lines if found)
            yield httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=300)
        finally:
            server.terminate()
