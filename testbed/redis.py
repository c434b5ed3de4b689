import subprocess

import redis

from testbed.processes import free_port, is_listening, wait_until


class Redis:
    def __init__(self, folder, *options):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url)
        self._command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        self._command += ["--dir", folder, *options]

    def start(self):
        self.process = subprocess.Popen(list(map(str, self._command)), stdout=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port), "Redis")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
