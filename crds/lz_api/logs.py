"""Every program of a run logs one JSON object a line."""

import json
import logging
import re
from datetime import UTC, datetime

EXTRA_FIELDS = ("namespace", "run", "reason")


class _AsJson(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        moment, message = datetime.fromtimestamp(record.created, UTC), record.getMessage()
        entry = {
            "time": moment.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": self._role,
            "logger": record.name,
            **{name: vars(record)[name] for name in EXTRA_FIELDS if name in vars(record)},
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["traceback"] = self.formatException(record.exc_info)
            message += f": {type(error).__name__}: {error}"
        return json.dumps(entry | {"message": message})  # last, so that the end of a log has it


def log_as_json(role: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_AsJson(role))
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)


def last_message(end_of_a_log: str) -> str:
    """Its start may be cut off, and a program that is not ours may have had the last word."""
    line = end_of_a_log.strip().rpartition("\n")[2]
    found = re.search(r'"message": ("(?:[^"\\]|\\.)*")}$', line)
    return " ".join(json.loads(found[1]).split()) if found else line
