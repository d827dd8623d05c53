"""Every private Scrapy name that the add-on uses, and every look at the project's components."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import scrapy
from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Request, Spider, signals
from scrapy.core import engine
from scrapy.crawler import Crawler
from scrapy.dupefilters import BaseDupeFilter
from scrapy.extensions.feedexport import FeedExporter
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object
from scrapy.utils.request import RequestFingerprinter

#: The newest Scrapy with which the tests have compared our fingerprints and our links.
LAST_COMPARED = (2, 20)

DISK_FILTER = "scrapy.dupefilters.DiskDupeFilter"
REDIS_FILTER = "scrapy_redis.dupefilter.RFPDupeFilter"
STOCK_SCHEDULER = "scrapy.core.scheduler.Scheduler"
REDIS_SCHEDULER = "scrapy_redis.scheduler.Scheduler"
#: Filters that only drop exact duplicates, as ours does.
_REPLACED_FILTERS = {"scrapy.dupefilters.RFPDupeFilter", DISK_FILTER, REDIS_FILTER}

logger = logging.getLogger(__name__)


def is_compared() -> bool:
    """Whether the shortcuts that imitate Scrapy's own code are known to agree with it."""
    return scrapy.version_info[:2] <= LAST_COMPARED


def lineage(component: object) -> list[str]:
    """The full names of a class, or of the class at a path, and of its bases."""
    cls = load_object(component) if isinstance(component, str) else component
    return [f"{base.__module__}.{base.__qualname__}" for base in getattr(cls, "__mro__", [object])]


def custom_fingerprint(crawler: Crawler) -> Callable[[Request], bytes] | None:
    """The project's fingerprinter, or None for Scrapy's own, whose work we do faster."""
    fingerprinter = crawler.request_fingerprinter
    assert fingerprinter is not None
    is_default = type(fingerprinter) is RequestFingerprinter and is_compared()
    return None if is_default else fingerprinter.fingerprint


def is_replaced(dupefilter: object) -> bool:
    """Whether our filter does all that this one would."""
    return lineage(type(dupefilter))[0] in _REPLACED_FILTERS


def fingerprint_of_filter(dupefilter: object) -> Callable[[Request], bytes] | None:
    """Older filters say what keeps requests apart by overriding ``request_fingerprint``."""
    method: Any = getattr(dupefilter, "request_fingerprint", None)
    if method is None or method.__module__.startswith(("scrapy.", "scrapy_redis.")):
        return None
    return lambda request: str(method(request)).encode()


def engine_is_known() -> bool:
    """Whether an EngineSlot can be usable, for those who must know before the engine exists."""
    return hasattr(getattr(engine, "_Slot", None), "remove_request")


class EngineSlot:
    """The running engine's scheduler, and its record of the requests that are in progress."""

    def __init__(self, crawler: Crawler) -> None:
        self._engine = crawler.engine
        self._slot: Any = getattr(crawler.engine, "_slot", None)
        self.scheduler: Any = getattr(self._slot, "scheduler", None)
        #: False on a Scrapy whose engine has changed too much. Only exact duplicates then drop.
        self.is_usable = all(
            hasattr(self._slot, name) for name in ("scheduler", "remove_request", "nextcall")
        )
        if not self.is_usable:
            logger.warning(
                "scrapy_urlcanon doesn't know the engine of Scrapy %s, so it drops only exact "
                "duplicates. Please upgrade it.",
                scrapy.__version__,
            )

    def wrap_scheduler(self, wrapper: Any) -> None:
        """Send the engine's calls to ``wrapper``. The scheduler stays the object that it was."""
        for name in ("enqueue_request", "next_request", "has_pending_requests", "close"):
            setattr(self.scheduler, name, getattr(wrapper, name))

    def on_request_done(self, receiver: Callable[[Request], None]) -> None:
        """Call ``receiver`` once a request has failed or all its callback's output is handled."""
        remove = self._slot.remove_request

        def remove_request(request: Request) -> None:
            try:
                receiver(request)
            finally:
                remove(request)

        self._slot.remove_request = remove_request

    def is_cancelling_downloads(self) -> bool:
        """Whether a second Ctrl-C has told the engine not to wait for its downloads."""
        # Older Scrapy stops the reactor instead, which closes every connection.
        reactor = sys.modules.get("twisted.internet.reactor")
        is_stopping = getattr(reactor, "_started", False) and getattr(reactor, "_stopped", False)
        is_old = not hasattr(self._engine, "_stop_mode")
        return bool(is_stopping) if is_old else getattr(self._engine, "_stop_mode", "") == "fast"

    def wake(self) -> None:
        """Have the engine ask the scheduler for a request soon."""
        if not self._slot.closing:
            self._slot.nextcall.schedule()


@contextmanager
def without_dupefilter(scheduler: Any) -> Iterator[None]:
    """Inside this block the scheduler takes any request, and ``dont_filter`` stays as it is."""
    dupefilter = getattr(scheduler, "df", None)
    if dupefilter is not None:
        scheduler.df = BaseDupeFilter()
    try:
        yield
    finally:
        if dupefilter is not None:
            scheduler.df = dupefilter


def stop_using_disk_queue(scheduler: Any) -> bool:
    """Have Scrapy's scheduler queue in memory from now on. False where it has no disk queue."""
    queue = getattr(scheduler, "dqs", None)
    if queue is not None:
        scheduler.dqs = None
        with suppress(Exception):
            queue.close()
    return queue is not None


def wrap_disk_push(scheduler: Any, wrapper: Callable[[Any, Request], Any]) -> None:
    """Have ``wrapper(push, request)`` put requests on disk, where only Scrapy's own code does so."""
    queues = (getattr(scheduler, name, None) for name in ("pqclass", "dqclass", "_sdqclass"))
    classes = [type(scheduler), *filter(None, queues)]
    if is_compared() and all(lineage(cls)[0].startswith("scrapy.") for cls in classes):
        scheduler._dqpush = partial(wrapper, scheduler._dqpush)


def in_memory(scheduler: Any) -> int:
    """How many requests Scrapy's scheduler has that its disk queue didn't take."""
    return len(getattr(scheduler, "mqs", ()))


def flush_feeds(crawler: Crawler) -> None:
    """Hand the items that the feeds' files have buffered to the operating system."""
    for extension in getattr(crawler.extensions, "middlewares", ()):
        if isinstance(extension, FeedExporter):
            for slot in extension.slots:
                with suppress(OSError, ValueError, AttributeError):
                    slot.file.flush()  # type: ignore[union-attr]


def default_callback(spider: Spider) -> Callable[..., Any]:
    """What Scrapy calls for a request that has no callback."""
    return spider._parse


def default_callback_name(spider: Spider) -> str:
    return "parse" if type(spider)._parse is Spider._parse else "_parse"


def crawl_rule_of(request: Request, callback_name: str) -> str:
    """A CrawlSpider sends every rule's requests to one method, with the rule's number in meta."""
    return str(request.meta.get("rule", "")) if callback_name == "_callback" else ""


def crawl_rules(spider: Spider) -> list[Rule]:
    """A CrawlSpider's own copies of its rules."""
    return [rule for rule in getattr(spider, "_rules", ()) if isinstance(rule, Rule)]


def has_hooks(rule: Rule) -> bool:
    plain = Rule()
    return (rule.process_links, rule.process_request) != (
        plain.process_links,
        plain.process_request,
    )


def follows_links_as_scrapy_does(spider: Spider) -> bool:
    """Whether each link of a CrawlSpider's rules becomes a plain request, seen by no other code."""
    methods = ("_build_request", "_requests_to_follow", "parse_with_rules", "_callback", "_parse")
    return (
        is_compared()
        and all(
            getattr(getattr(spider, name, None), "__func__", None) is getattr(CrawlSpider, name)
            for name in methods
        )
        and not any(map(has_hooks, crawl_rules(spider)))
    )


def spider_middlewares(crawler: Crawler) -> list[str]:
    """Their classes' full names. The first is the last to see a callback's output."""
    paths = build_component_list(crawler.settings.getwithbase("SPIDER_MIDDLEWARES"))
    return [lineage(path)[0] for path in paths]


def has_foreign_receivers(crawler: Crawler) -> bool:
    """Whether any code but Scrapy's hears of each request that is scheduled or dropped."""
    scheduled = liveReceivers(getAllReceivers(crawler, signals.request_scheduled))
    return any(True for _ in getAllReceivers(crawler, signals.request_dropped)) or any(
        not getattr(receiver, "__module__", "").startswith("scrapy.") for receiver in scheduled
    )
