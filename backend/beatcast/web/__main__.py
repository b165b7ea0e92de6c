"""Serves Beatcast on a listening socket inherited from `up`: python -m beatcast.web FD"""

import socket
import sys

import uvicorn

from beatcast.settings import Settings
from beatcast.store.installation import Installation
from beatcast.web.app import create_app

if __name__ == "__main__":
    config = uvicorn.Config(
        create_app(Installation.open(Settings())),
        # Addresses can hold case numbers. The audit log is the record of access.
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    uvicorn.Server(config).run(sockets=[socket.socket(fileno=int(sys.argv[1]))])
