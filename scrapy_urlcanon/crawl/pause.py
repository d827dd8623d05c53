"""What a crawl puts in its job folder, and takes out again."""

import logging
from collections.abc import Iterator

from scrapy import Request
from scrapy.statscollectors import StatsCollector

from ..evidence.ledger import Ledger
from ..store.job import Job
from ..store.store import LocalStore
from .score import Score

logger = logging.getLogger(__name__)


class Pause:
    def __init__(
        self,
        job: Job,
        store: LocalStore[Request],
        ledger: Ledger,
        score: Score,
        stats: StatsCollector,
    ) -> None:
        self._job = job
        self._store = store
        self._ledger = ledger
        self._score = score
        self._stats = stats
        self._expected = 0
        self._lost_requests = False
        for kind, *record in job.open():
            if kind == "marks":
                store.marks.load(*record)
            elif kind == "shelf":
                store.shelf.load(*record)
            elif kind == "page":
                store.pages.put(*record)
            elif kind == "trial":
                ledger.load(*record)
            else:
                score.load(*record)

    def expect_enqueue(self) -> None:
        """Note a request let through. A queue on a full disk takes it and loses it."""
        self._expected = self._enqueued() + 1

    def _enqueued(self) -> int:
        count: int | None = self._stats.get_value("scheduler/enqueued")
        self._lost_requests |= count is not None and count < self._expected
        return count or 0

    def save(self) -> None:
        self._enqueued()
        if self._lost_requests:
            logger.error(
                "Scrapy's queue failed to store a request. A resume will fetch this run's pages again."
            )
        else:
            self._job.close(self._records())

    def _records(self) -> Iterator[tuple[object, ...]]:
        store = self._store
        yield "score", self._score.dump()
        yield from (("marks", *shard) for shard in store.marks.dump())
        yield from (("page", *page) for page in store.pages.items())
        yield from (("trial", trial) for trial in self._ledger.dump())
        lost = 0
        for topic, data in store.shelf.dump():
            if data is None:
                lost += 1
            else:
                yield "shelf", topic, data
        if lost:
            logger.warning(
                "%d held requests can't be serialized and, as in Scrapy's queue, aren't kept.", lost
            )
