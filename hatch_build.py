"""Builds the browser code into the wheel, with a private Node so that users need none."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FrontendHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        node = root / "frontend/.node"
        installer = root / "backend/beatcast/services/conda.py"
        subprocess.run([sys.executable, "-P", installer, node, "nodejs 24.*"], check=True)
        environment = {**os.environ, "PATH": f"{node / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        for command in (["npm", "ci", "--no-audit", "--no-fund"], ["npm", "run", "build"]):
            subprocess.run(command, cwd=root / "frontend", env=environment, check=True)
