from dataclasses import dataclass

import pytest
from scrapy.cmdline import execute
from scrapy.settings import Settings


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def urlreport(tmp_path, capfd, monkeypatch):
    """Runs the command in this process. ``files`` are written first, and named as inputs."""
    monkeypatch.chdir(tmp_path)

    def run(files, *options):
        for name, content in files.items():
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with pytest.raises(SystemExit) as stop:
            execute(["scrapy", "urlreport", *files, *options], Settings())
        return Run(stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def read(urlreport):
    """Gives the URLs that the command finds in one file, or else its error message."""

    def run(name, content, *options):
        run = urlreport({name: content}, *options)
        if run.status:
            assert (run.status, run.out, run.err.count("\n")) == (1, "", 1)
            return run.err
        return [line.removeprefix("Source: ") for line in run.out.splitlines()[::5]]

    return run
