"""JSON lines, or readable text on a terminal."""

import json
import logging
import os
import sys
import threading
import traceback
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime

from hasoc_infer.commands import printable

_QUIET_S = 10
_FLUSH_S = 2
_MOST_WAITING_LINES = 1000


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


class _Unblocking(logging.Handler):
    """Writes from a thread of its own, since a standard error that nobody reads blocks for good.

    The oldest waiting lines give way, so the last one, which names a failure, is kept.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lines: deque[str] = deque(maxlen=_MOST_WAITING_LINES)
        self._dropped, self._is_writing = 0, False
        self._changed = threading.Condition()
        threading.Thread(target=self._write_for_ever, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            line = self.format(record)
        except Exception:  # noqa: BLE001 - a library's wrong arguments must not fail its caller
            line = self._warning(f"A log line of {record.name} could not be formatted.")
        with self._changed:
            self._dropped += len(self._lines) == _MOST_WAITING_LINES
            self._lines.append(line)
            self._changed.notify_all()

    def flush(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not (self._lines or self._is_writing), _FLUSH_S)

    def _write_for_ever(self) -> None:
        while True:
            data = f"{self._next_line()}\n".encode(errors="backslashreplace")
            # Not through sys.stderr, whose lock a blocked write would hold against the exit.
            with suppress(OSError):
                while data:
                    data = data[os.write(2, data) :]

    def _next_line(self) -> str:
        with self._changed:
            self._is_writing = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._lines)
            self._is_writing = True
            if dropped := self._dropped:
                self._dropped = 0
                return self._warning(f"Dropped {dropped} log lines that nobody read in time.")
            return self._lines.popleft()

    def _warning(self, message: str) -> str:
        return self.format(logging.LogRecord(__name__, logging.WARNING, "", 0, message, None, None))


def set_up_logging(*, service: bool) -> None:
    """A service tells what it does. A command only warns, and words its own errors."""
    handler = _Unblocking() if service else logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=service and not sys.stderr.isatty()))
    handler.addFilter(_QuietRepeats())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("hasoc_infer").setLevel(logging.INFO if service else logging.WARNING)
    logging.getLogger("worker").setLevel(logging.INFO if service else logging.ERROR)
    logging.getLogger("aiokafka").setLevel(logging.WARNING if service else logging.CRITICAL)
    # Faust logs an agent's exception with its message; the worker reports these itself.
    for name in ("faust", "mode", "worker.kafka.consumer.faust_internals"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
