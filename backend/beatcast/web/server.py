"""Runs the web app."""

import socket

import uvicorn

from beatcast.logs import log_as_json
from beatcast.settings import Settings
from beatcast.store.installation import Installation
from beatcast.web.app import create_app


def serve(settings: Settings, listener: socket.socket) -> None:
    log_as_json()
    config = uvicorn.Config(
        create_app(Installation.open(settings)),
        log_config=None,
        # Addresses can hold case numbers. The audit log is the record of access.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run(sockets=[listener])
