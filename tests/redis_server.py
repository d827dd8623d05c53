"""A real Redis on the loopback address, and a relay in front of it that loses replies."""

import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress

import pytest

from .harness import ADDON

redis = pytest.importorskip("redis")
pytest.importorskip("scrapy_redis")

PERSIST = {"SCHEDULER_PERSIST": True}
#: scrapy-redis causes these on a recent Scrapy.
QUIET_WARNINGS = pytest.mark.filterwarnings(
    "ignore:Passing a 'spider' argument",
    "ignore:.*skip_dupefilter_once",
    "ignore:Spider.log",
    "ignore:.*retry_on_timeout",
)


def on_redis(port):
    scheduler = "scrapy_redis.scheduler.Scheduler"
    return ADDON | {"SCHEDULER": scheduler, "REDIS_URL": f"redis://127.0.0.1:{port}"}


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Server:
    """It keeps its data over a restart only after ``client.save()``."""

    def __init__(self, folder):
        if not shutil.which("redis-server"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.folder = folder
        self.client = redis.Redis("127.0.0.1", self.port)
        self.settings = on_redis(self.port)
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.folder]
        self.process = subprocess.Popen(
            ["redis-server", *options, "--save", ""], stdout=subprocess.DEVNULL
        )
        wait_until(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()

    def expire_leases(self):
        """Spares a test the wait for a killed worker to count as dead."""
        for key in self.client.keys("*:lease:*"):
            assert 0 < self.client.pttl(key) <= 10_000
            self.client.delete(key)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.client.close()
        self.stop()


class Relay:
    """Redis runs a command for which ``loses(data)`` is true, but its connection is then cut."""

    def __init__(self, server, loses):
        self._server, self.loses, self.lost = server, loses, 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.settings = on_redis(self.port)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._forward, args=(client,), daemon=True).start()

    def _forward(self, client):
        doomed = threading.Event()
        address = "127.0.0.1", self._server.port
        with suppress(OSError), client, socket.create_connection(address) as upstream:
            for end in (client, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(
                target=self._reply, args=(upstream, client, doomed), daemon=True
            ).start()
            while data := client.recv(1 << 20):
                if self.loses(data):
                    doomed.set()
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def _reply(self, upstream, client, doomed):
        with suppress(OSError):
            while (data := upstream.recv(1 << 20)) and not doomed.is_set():
                client.sendall(data)
            self.lost += doomed.is_set()
            client.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
