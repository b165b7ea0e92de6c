"""Runs the web app."""

import socket
import threading
import time
from contextlib import suppress
from dataclasses import replace

import uvicorn
from sqlalchemy.exc import OperationalError

from beatcast.logs import log_as_json
from beatcast.settings import Settings
from beatcast.store.installation import Installation
from beatcast.store.memory import Memory
from beatcast.web.app import create_app

REFRESH_SECONDS = 3


def serve(settings: Settings, listener: socket.socket) -> None:
    log_as_json()
    memory = Memory()
    installation = replace(Installation.open(settings), memory=memory)
    threading.Thread(target=_keep_fresh, args=(installation, memory), daemon=True).start()
    config = uvicorn.Config(
        create_app(installation),
        log_config=None,
        # Addresses can hold case numbers. The audit log is the record of access.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run(sockets=[listener])


def _keep_fresh(installation: Installation, memory: Memory) -> None:
    """So that the first request after an import need not wait for it to be read."""
    while True:
        with suppress(OperationalError), installation.session() as session:
            memory.years(session)
        time.sleep(REFRESH_SECONDS)
