"""JSON lines, or readable text on a terminal."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime

from hasoc_infer.commands import printable

_QUIET_S = 10


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": time,
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # Where it was raised, but not its message, which could quote a tweet.
            frames = "".join(traceback.format_tb(error.__traceback__))
            entry["exception"] = f"{frames}{type(error).__name__}"
        if self._as_json:
            return json.dumps(entry)
        line = f"{time[11:19]} {record.levelname:<7} {printable(entry['message'])}"
        return "\n".join(filter(None, (line, entry.get("exception"))))


class _QuietRepeats(logging.Filter):
    """While a broker is away, aiokafka reports each of thousands of attempts."""

    def __init__(self) -> None:
        super().__init__()
        self._last_shown: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if not record.name.startswith("aiokafka"):
            return True
        origin = (record.pathname, record.lineno)
        if record.created - self._last_shown.get(origin, 0) < _QUIET_S:
            return False
        self._last_shown[origin] = record.created
        return True


def set_up_logging(*, service: bool) -> None:
    """A service tells what it does. A command only warns, and words its own errors."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=service and not sys.stderr.isatty()))
    handler.addFilter(_QuietRepeats())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("hasoc_infer").setLevel(logging.INFO if service else logging.WARNING)
    logging.getLogger("worker").setLevel(logging.INFO if service else logging.ERROR)
    logging.getLogger("aiokafka").setLevel(logging.WARNING if service else logging.CRITICAL)
    # Faust logs an agent's exception with its message; the worker reports these itself.
    for name in ("faust", "mode", "worker.faust_internals"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
