"""Pause and resume: our state in a job folder, kept in step with Scrapy's queue.

A key that outlives its queued request loses a page. So the state is written
only when a run closes cleanly, and a run starts by copying Scrapy's files to a
checkpoint. A run that finds a checkpoint follows one that was cut short, and
goes back to it.

The state file is a line of JSON, then gzipped pickles of plain values. gzip's
checksum shows whether it is whole.
"""

import gzip
import json
import logging
import os
import pickle
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

FORMAT = 1
_QUEUE = "requests.queue"
_SPIDER_STATE = "spider.state"
_FILTER_FILES = "requests.seen*"
_START_OVER = "Pages will be fetched again from the start requests, so that none is lost."

logger = logging.getLogger(__name__)


class Job:
    def __init__(self, folder: str, rules: str) -> None:
        self._folder = Path(folder)
        self._ours = self._folder / "urlcanon"
        self._state = self._ours / "state"
        self._checkpoint = self._ours / "checkpoint"
        self._rules = rules

    def open(self) -> Iterator[Any]:
        """Get the folder ready before Scrapy opens it. Returns the records that still hold."""
        begun_by_us = self._ours.exists()
        self._ours.mkdir(parents=True, exist_ok=True)
        header = self._header()
        if self._checkpoint.exists():
            self._roll_back()
        usable = self._usable(header, begun_by_us)
        if not usable:
            self._state.unlink(missing_ok=True)
        partial = self._ours / "checkpoint.partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        _copy(self._scrapy_files(self._folder), partial)
        partial.rename(self._checkpoint)
        return self._records() if usable else iter(())

    def close(self, records: Iterable[object]) -> None:
        """Call this only once Scrapy has closed its queue with nothing missing."""
        partial = self._ours / "state.partial"
        header = {"format": FORMAT, "rules": self._rules, "queue": self._queue_sizes()}
        try:
            with partial.open("wb") as file:
                file.write(json.dumps(header).encode() + b"\n")
                with gzip.GzipFile("", "wb", 0, file) as stream:
                    for record in records:
                        pickle.dump(record, stream, protocol=5)
                file.flush()
                os.fsync(file.fileno())
            # In this order, a crash never leaves new keys beside an old queue.
            self._state.unlink(missing_ok=True)
            self._discard_checkpoint()
            partial.rename(self._state)
        except OSError as error:
            logger.error(
                "Can't save %s: %s. A resume will fetch this run's pages again.", self._state, error
            )

    def _header(self) -> dict[str, Any]:
        try:
            with self._state.open("rb") as file:
                header = json.loads(file.readline())
            version = int(header["format"])
        except (FileNotFoundError, ValueError, TypeError, KeyError):
            return {}
        if version > FORMAT:
            raise ValueError(
                f"{self._state} has format {version}: upgrade scrapy_urlcanon to resume it."
            )
        return dict(header)

    def _usable(self, header: dict[str, Any], begun_by_us: bool) -> bool:
        sizes = self._queue_sizes()
        if header:
            queue_is_whole = header.get("queue") == sizes
        else:
            queue_is_whole = not self._state.exists() and self._queue_was_closed()
        if not queue_is_whole:
            problem = "has a queue that is damaged or can't be checked"
            self._set_aside([*self._folder.glob(_QUEUE), *self._folder.glob(_FILTER_FILES)])
        elif not header:
            if not sizes and not any(self._folder.glob(_FILTER_FILES)):
                return False
            problem = "has no saved keys" if begun_by_us else "was begun without this add-on"
            self._set_aside(self._folder.glob(_FILTER_FILES) if begun_by_us else ())
        elif header.get("rules") != self._rules:
            problem = "was made under other URLCANON_* rules"
            self._set_aside(self._folder.glob(_FILTER_FILES))
        elif not self._state_is_whole():
            problem = "has a torn state file"
            self._set_aside(self._folder.glob(_FILTER_FILES))
        else:
            return True
        logger.warning("The job folder %s %s. %s", self._folder, problem, _START_OVER)
        return False

    def _queue_was_closed(self) -> bool:
        """Scrapy writes active.json last when it closes its queue."""
        times = {path.name: path.stat().st_mtime_ns for path in self._queue_files()}
        return not times or times.get("active.json") == max(times.values())

    def _state_is_whole(self) -> bool:
        try:
            with self._state.open("rb") as file, gzip.GzipFile(fileobj=file) as stream:
                file.readline()
                return sum(map(len, iter(lambda: stream.read(1 << 20), b""))) > 0
        except (EOFError, gzip.BadGzipFile, zlib.error):
            return False

    def _records(self) -> Iterator[Any]:
        with self._state.open("rb") as file, gzip.GzipFile(fileobj=file) as stream:
            file.readline()
            while stream.peek(1):
                yield pickle.load(stream)

    def _roll_back(self) -> None:
        logger.warning(
            "The last run in %s did not close cleanly. Going back to where it began: "
            "its pages will be fetched again, so that none is lost.",
            self._folder,
        )
        self._set_aside(self._scrapy_files(self._folder))
        _copy(self._scrapy_files(self._checkpoint), self._folder)
        self._discard_checkpoint()

    def _discard_checkpoint(self) -> None:
        old = self._ours / "checkpoint.old"
        shutil.rmtree(old, ignore_errors=True)
        shutil.rmtree(self._checkpoint.rename(old))

    def _set_aside(self, paths: Iterable[Path]) -> None:
        if paths := list(paths):
            aside = Path(tempfile.mkdtemp(prefix="set-aside-", dir=self._ours))
            for path in paths:
                path.rename(aside / path.name)
            logger.info("Moved %s to %s", ", ".join(path.name for path in paths), aside)

    def _queue_files(self) -> list[Path]:
        return [path for path in (self._folder / _QUEUE).rglob("*") if path.is_file()]

    def _queue_sizes(self) -> dict[str, int]:
        return {
            path.relative_to(self._folder).as_posix(): path.stat().st_size
            for path in self._queue_files()
        }

    @staticmethod
    def _scrapy_files(folder: Path) -> list[Path]:
        return [
            path for name in (_QUEUE, _FILTER_FILES, _SPIDER_STATE) for path in folder.glob(name)
        ]


def _copy(paths: Iterable[Path], folder: Path) -> None:
    for path in paths:
        if path.is_dir():
            shutil.copytree(path, folder / path.name)
        else:
            shutil.copy2(path, folder)
