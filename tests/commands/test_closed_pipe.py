import os
import subprocess
import sys

import pytest

from ..replay.conftest import shop, write_cache


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["urlcompare", "h.test/a", "h.test/b"], 1),
        (["urllearn", "cache", "-o", "rules.json"], 0),
        (["urlreport", "urls.txt"], 0),
    ],
)
def test_a_reader_that_has_left_changes_no_exit_status(tmp_path, args, status, unbuffered):
    write_cache(tmp_path / "cache", shop())
    (tmp_path / "urls.txt").write_text("http://h.test/\n")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        run = subprocess.run(
            [sys.executable, "-m", "scrapy", *args],
            cwd=tmp_path,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            stdout=pipe,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert run.returncode == status
    assert "pipe" not in run.stderr.lower()
