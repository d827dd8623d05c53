"""Writes the job folders beside this file, each with the pages that its runs got.

Run ``python -P -m tests.crawl.format1.make`` with version 0.1 of the add-on first on PYTHONPATH,
and this repository second.
"""

import json
import tarfile
import tempfile
from pathlib import Path

from ...harness import ADDON
from ..jobs import Job, shop

HERE = Path(__file__).parent
PAUSE = {"CLOSESPIDER_PAGECOUNT": 30}
APPLY = {"URLCANON_LEARN": "apply", "SCHEDULER_DISK_QUEUE": "scrapy.squeues.PickleFifoDiskQueue"}
#: For each folder, the settings and spider arguments of its runs.
RUNS = {
    "paused": [(PAUSE, {})],
    "killed": [({}, {"die_at": 30})],
    "paused-then-killed": [(PAUSE, {}), ({}, {"die_at": 30})],
    "learned": [(APPLY | {"CLOSESPIDER_PAGECOUNT": 90}, {"site": shop})],
}


def _without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    for name, runs in RUNS.items():
        with tempfile.TemporaryDirectory() as parent:
            job = Job(parent)
            for settings, arguments in runs:
                job.run(ADDON, settings, **arguments)
            pages = Path(parent, "pages.json")
            pages.write_text(json.dumps(sorted(job.pages)))
            with tarfile.open(HERE / f"{name}.tar.gz", "w:gz") as archive:
                for path in (job.folder, pages):
                    archive.add(path, path.name, filter=_without_owner)


if __name__ == "__main__":
    main()
