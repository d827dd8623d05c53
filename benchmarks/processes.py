"""Starts the servers and the measured processes of the benchmarks."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Without this, tldextract would download the public suffix list.
ENV = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""}


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(*command, env=None):
    """Run a server on a free loopback port, which stands for PORT in the command."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [str(port if word == "PORT" else word) for word in command]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=ENV | (env or {}), **quiet) as process:
        try:
            while not _listens(port):
                if process.poll() is not None:
                    raise SystemExit(f"This server did not start: {' '.join(command)}")
                time.sleep(0.1)
            yield port
        finally:
            process.terminate()
