"""Taking into the journal what a run without it has left in a job folder."""

import logging
import sqlite3
from collections.abc import Iterator
from itertools import chain

from scrapy import Request
from scrapy.crawler import Crawler

from ...store.jobfolder import JobFolder
from ...store.journal import JournalStore
from ..codec import request_codec
from ..migrations.job1 import Format1
from ..token import TOKEN, Token, set_token, token_of
from .reader import QueueReader

_START_OVER = "Pages will be fetched again from the start requests, so that none is lost."

logger = logging.getLogger(__name__)


class JobImport:
    """Adds Scrapy's queue, and all of format 1, to the journal in one transaction.

    It changes no other file before that has succeeded, so a kill or an error loses nothing.
    """

    def __init__(self, crawler: Crawler, folder: JobFolder, store: JournalStore[Request]) -> None:
        self._folder = folder
        self._store = store
        self._codec = request_codec(crawler)
        self._has_journal = "rules" in store.file.values
        self._old = Format1(folder)
        self._source = self._old.scrapy_files
        self._reader = QueueReader(crawler, self._source.queue, folder.ours / "queue-copy")

    def run(self, rules: str) -> None:
        folder, store = self._folder, self._store
        try:
            if not store.file.is_on_disk:
                raise OSError("the disk is full")
            store.save(self._rows(rules))
        except (OSError, sqlite3.Error) as error:
            raise OSError(
                f"Can't copy the queue of {folder.path} to its journal: {error}. Nothing is lost, "
                "so make room and run the crawl again."
            ) from error
        if self._source is not folder or not self._reader.is_whole or not folder.queue_was_closed():
            folder.set_aside(folder.filter_files())
        if not self._reader.is_whole:
            folder.set_aside([folder.queue])
        if not self._old.is_whole:
            folder.set_aside([folder.state])

    def _rows(self, rules: str) -> Iterator[tuple[int, float, bytes]]:
        """Runs inside the transaction. What else to keep depends on how much could be read."""
        old_requests = map(self._codec.decode, self._old.set_aside_requests())
        for request in chain(self._reader, filter(None, old_requests)):
            if not self._is_in_journal(request):
                number = self._store.requests.new_number()
                _renumber(request, number)
                if data := self._codec.encode(request):
                    yield number, request.priority, data
        values = self._store.file.values
        is_whole = self._reader.is_whole and self._old.is_whole and not self._may_lack_requests()
        if is_whole:
            values["spider state"] = self._source.read_spider_state()
        if is_whole and self._old.matches_queue() and not self._has_journal:
            self._old.copy_into(self._store)
        else:
            logger.warning("The job folder %s %s", self._folder.path, self._problem(is_whole))
        values["queue checksum"] = None
        values.setdefault("rules", rules)

    def _may_lack_requests(self) -> bool:
        """Whether a run with the add-on has left requests in a file of ours that is lost."""
        if self._has_journal or self._old.exists or not self._folder.state.exists():
            return False
        return self._folder.header()["format"] == 0 or not self._folder.queue_was_closed()

    def _problem(self, is_whole: bool) -> str:
        if self._has_journal:
            return (
                "has a queue that was changed without this add-on, or damaged. The journal's "
                "requests are added to it, so some pages may be fetched again."
            )
        if not is_whole:
            return f"is damaged, or its last run was cut short. {_START_OVER}"
        return (
            "was used without this add-on, or has lost its journal. Its queue is kept, but pages "
            "that are linked again will be fetched again."
        )

    def _is_in_journal(self, request: Request) -> bool:
        """The number alone doesn't tell, since a spider may copy ``meta`` to other requests."""
        data = self._has_journal and self._store.requests.data(token_of(request).number)
        known = self._codec.decode(data) if data else None
        return known is not None and _identity(known) == _identity(request)


def _identity(request: Request) -> tuple[object, ...]:
    return request.url, request.method, request.body, request.callback


def _renumber(request: Request, number: int) -> None:
    for key in [key for key in request.meta if str(key).startswith(TOKEN)]:
        del request.meta[key]
    is_reissued = "redirect_times" in request.meta or "retry_times" in request.meta
    token = Token(may_drop=False, settles=False) if is_reissued else token_of(request)
    set_token(request, token._replace(number=number))
