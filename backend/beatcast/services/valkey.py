"""A private Valkey as the broker. It keeps nothing on disk: jobs live in PostgreSQL."""

import socket
from pathlib import Path

from beatcast.services.account import as_server_account
from beatcast.services.daemon import Daemon


class Valkey:
    def __init__(self, home: Path) -> None:
        self.daemon = Daemon("valkey", home)

    def start(self, programs: Path, sockets: Path) -> str:
        """Start the server unless it runs, and return its URL."""
        path = sockets / "valkey"
        if not self.daemon.is_running():
            flags = ["--port", "0", "--unixsocket", str(path), "--save", "", "--dir", str(sockets)]
            self.daemon.start([str(programs / "valkey-server"), *flags], **as_server_account())
        self.daemon.await_ready(lambda: _answers(path))
        return f"redis+socket://{path}"


def _answers(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0
