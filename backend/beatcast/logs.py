"""Logs as a JSON object a line. An exception's text is left out: it may quote a record."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime


class JsonLines(logging.Formatter):
    """`extra={"facts": {...}}` adds fields."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        kind, _, trace = record.exc_info or (None, None, None)
        # Libraries put the exception into their message too.
        is_safe = kind is None or record.name.startswith("beatcast")
        line["message"] = record.getMessage() if is_safe else "An exception was not handled"
        failure = kind and {"error": kind.__name__, "trace": traceback.format_tb(trace)}
        return json.dumps(line | getattr(record, "facts", {}) | (failure or {}))


def log_as_json() -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for package in ("beatcast", "beatcast_worker"):
        logging.getLogger(package).setLevel(logging.INFO)
