"""Parents: what a journal keeps in place of requests that can't be serialized."""

from collections.abc import Iterable

from scrapy import Request

from ...store.journal import JournalStore
from ..keys import Keyer
from ..token import set_token, token_of


class Parents:
    """A request with a lambda for its callback lives only in memory, and is called a child here.

    So that a pause or a kill doesn't lose it, the requests that may have led to it stay in the
    journal for as long as any child is pending. A resume fetches them, and they make it again.
    """

    def __init__(self, keyer: Keyer, store: JournalStore[Request]) -> None:
        self._key = keyer.exact_key
        self._store = store
        self._children: set[int] = set()
        self._candidates: set[int] = set()
        #: The numbers of the requests that are done, and stay in the journal all the same.
        self.kept: set[int] = set()

    def add_child(self, number: int, request: Request, under_way: Iterable[int]) -> None:
        self._children.add(number)
        self._candidates.update(under_way)
        # The next run must drop it neither as a seen request nor as a fetched page.
        self._store.keys.limit_to_this_run(self._key(request))
        set_token(request, token_of(request)._replace(settles=False))

    def remove(self, number: int) -> None:
        """Take a request that is done out of the journal, now or with the last child."""
        if number in self._candidates and number not in self._children:
            self.kept.add(number)
        else:
            self._store.requests.remove(number)
            self.end_child(number)

    def end_child(self, number: int) -> None:
        if number in self._children:
            self._children.remove(number)
            self._candidates.discard(number)
            if not self._children:
                for parent in self.kept:
                    self._store.requests.remove(parent)
                self._candidates, self.kept = set(), set()
