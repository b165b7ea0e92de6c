"""Serves Beatcast on a listening socket inherited from `up`: python -m beatcast.web FD"""

import socket
import sys

from beatcast.settings import Settings
from beatcast.web.server import serve

if __name__ == "__main__":
    serve(Settings(), socket.socket(fileno=int(sys.argv[1])))
