"""Installs conda-forge packages into a folder: python conda.py PREFIX SPEC...

The wheel's build hook runs this too, so it imports nothing from Beatcast.
"""

import asyncio
import os
import shutil
import sys
import tempfile
from pathlib import Path

import rattler


async def install(prefix: Path, specs: list[str]) -> None:
    # The prefix is baked into the files, so they are installed in place and the marker comes last.
    marker = prefix / "installed"
    if marker.exists() and marker.read_text() == "\n".join(specs):
        return
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent, prefix=".download") as cache:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(cache)),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(cache), show_progress=False)
    marker.write_text("\n".join(specs))


if __name__ == "__main__":
    os.umask(0o022)
    asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    # Rattler's threads can outlive the interpreter and crash its shutdown.
    os._exit(0)
