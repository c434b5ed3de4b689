import random
import re
import socket
import time
from contextlib import suppress
from pathlib import Path

_PORTS = iter(random.SystemRandom().sample(range(10_000, 32_000), 5000))


def free_port():
    """Below the range that the kernel hands out, so that it stays free while its server is down."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", next(_PORTS)))
            return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def peak_mb(pid):
    """The most resident memory that the process has ever had, by the kernel's count."""
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
    return round(int(kilobytes) * 1024 / 1e6)


def wait_until(condition, what, patience_s=120):
    """The limit only keeps a broken run from hanging; no test relies on speed."""
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return result
