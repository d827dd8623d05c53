"""PostponedRequests: whose turn it is among the requests that have been moved back."""

from collections import OrderedDict
from collections.abc import Container, Iterator, Mapping

from scrapy import Request

from ..engine.topics import POSTPONED, RELEASED, level_and_domain, postponed_topic
from ..engine.visit import LAST_LEVEL
from ..learn.forecast import THIN
from ..store.store import Store
from .token import set_token, token_of

#: One in this many fetches is a postponed request. So those run in a crawl that never idles, and
#: a wrong forecast is soon found out.
SHARE = 20


class PostponedRequests:
    """The requests are in the store, under a topic for each level, domain and pattern of URL.

    Domains take turns, and so do the topics of one level. A request that is taken has its topic
    and the level of its turn in its token.
    """

    def __init__(self, store: Store[Request], concurrency: int) -> None:
        """``concurrency`` is how many requests the downloader sends to one domain at a time."""
        self._store = store
        self._concurrency = concurrency
        #: For each domain, its topics with the level of each one's turn. The next ones come first.
        self._domains: OrderedDict[str, dict[str, int]] = OrderedDict()
        #: The topics whose requests no longer wait.
        self._due: dict[str, None] = {}
        self._fetches = 0
        self.find_topics()

    def __bool__(self) -> bool:
        return bool(self._domains)

    def find_topics(self) -> None:
        """Learn of those that an earlier run or another worker has filled."""
        for topic in self._store.topics(POSTPONED):
            self._add(topic)

    def _add(self, topic: str) -> None:
        level, domain = level_and_domain(topic)
        if not self._domains.setdefault(domain, {}).setdefault(topic, level):
            self._due[topic] = None

    def postpone(self, topic: str, request: Request) -> None:
        token = token_of(request)
        if token.topic.startswith(POSTPONED):  # The rest of that topic may be no better.
            self._set_level(token.topic, level_and_domain(token.topic)[0])
        set_token(request, token._replace(topic=topic))
        self._store.set_aside(topic, request)
        self._add(topic)

    def release(self, topic: str) -> None:
        """Have the requests that were dropped and kept under a topic decided on again."""
        self._store.move(topic, RELEASED)
        self._add(RELEASED)

    def advance(self, group: str, level: int) -> None:
        """Give a group's topics an earlier turn, each until one of its requests is postponed again."""
        topics = self._domains.get(group.partition(" ")[0], {})
        for later in range(level + 1, LAST_LEVEL + 1) if topics else ():
            if (topic := postponed_topic(later, group)) in topics:
                self._set_level(topic, level)

    def _set_level(self, topic: str, level: int) -> None:
        topics = self._domains.get(level_and_domain(topic)[1], {})
        if topic in topics:
            topics[topic] = level
            self._due.pop(topic, None)
            self._add(topic)

    def count_fetch(self, was_postponed: bool) -> None:
        self._fetches = 0 if was_postponed else self._fetches + 1

    def take_early(self) -> Request | None:
        """A request that no longer waits, or else any if it is time for the steady share."""
        for topic in self._due:
            return self._take(topic, 0)
        if self._domains and self._fetches >= SHARE - 1:
            self._fetches = 0
            return self._take(next(iter(next(iter(self._domains.values())))), LAST_LEVEL)
        return None

    def take_for_idle_domain(self, busy: Container[str]) -> Request | None:
        domain = next((one for one in self._domains if one and one not in busy), None)
        return self._take(*self._best(domain)) if domain else None

    def take_next(self, under_way: Mapping[str, list[int]]) -> Request | None:
        """``under_way`` has each domain's levels in flight. A lower one may give better links.

        A thin page may lead to items, so it waits for that only while the downloader is full.
        """
        while turn := self._next_turn(under_way):
            if request := self._take(*turn):  # Another worker may have been quicker.
                return request
        return None

    def _next_turn(self, under_way: Mapping[str, list[int]]) -> tuple[str, int] | None:
        """Of the domain with the fewest requests in flight, so that one slow domain blocks none."""
        turns = []
        for domain in self._domains:
            turn, levels = self._best(domain), under_way.get(domain)
            if not levels:
                return turn
            never_waits = THIN[0] if len(levels) > self._concurrency else THIN[-1]
            turns.append((len(levels), turn[1] > max(min(levels), never_waits), turn))
        _, must_wait, next_turn = min(turns, default=(0, True, None), key=lambda one: one[:2])
        return None if must_wait else next_turn

    def _best(self, domain: str) -> tuple[str, int]:
        topics = self._domains[domain]
        topic = min(topics, key=topics.__getitem__)
        return topic, topics[topic]

    def _take(self, topic: str, level: int) -> Request | None:
        request, domain = self._store.take(topic), level_and_domain(topic)[1]
        topics = self._domains.pop(domain)
        own_level = topics.pop(topic)
        if request and self._store.has(topic):
            topics[topic] = own_level
        else:
            self._due.pop(topic, None)
        if topics:
            self._domains[domain] = topics
        if request:
            set_token(request, token_of(request)._replace(topic=topic, level=level))
        return request

    def take_all(self) -> Iterator[Request]:
        for topic in self._store.topics(POSTPONED):
            while request := self._store.take(topic):
                yield request
