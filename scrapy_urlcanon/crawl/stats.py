"""CrawlStats: a crawl's figures, for Scrapy's stats and the log."""

import logging
from collections import Counter
from contextlib import suppress
from itertools import groupby

from scrapy import Request
from scrapy.crawler import Crawler

from ..engine.engine import Engine
from ..engine.visit import Drop
from ..report.tally import Tally
from ..rules.evidence import Evidence, Source, Status
from ..store.store import Store
from ..url.display import printable, redact
from ..url.parts import InvalidURL
from ..url.sites import address_of
from .recorder import open_recorder
from .settings import Config

PREFIX = "urlcanon/"
_BATCH = 500
_MAX_HOSTS = 2000
_SITES_IN_STATS = 200

logger = logging.getLogger("scrapy_urlcanon")


class CrawlStats:
    """Counts as things happen, and copies the figures to Scrapy's stats at each ``publish``."""

    def __init__(
        self, crawler: Crawler, config: Config, store: Store[Request], engine: Engine
    ) -> None:
        assert crawler.stats is not None
        self._crawler = crawler
        self._stats = crawler.stats
        self._config = config
        self._store = store
        self._engine = engine
        self._normalizer = config.report_normalizer()
        self._tally = Tally(self._normalizer)
        self._urls: list[str] = []
        self._counts: Counter[str] = Counter(filtered=0, saved=0)
        self._debug = crawler.settings.getbool("DUPEFILTER_DEBUG")
        self._logs_next_drop = True
        self.report = open_recorder(crawler, config)
        #: Dropped requests by host. Only the hosts with most of them stay.
        self.hosts: Counter[str] = Counter()
        #: The figures of the last ``publish``, less their prefix.
        self.totals: dict[str, int] = {}
        #: The user's own rules that no request has yet matched.
        self.unmatched_rules = dict.fromkeys(config.written_rules())
        kept = store.kept_counts()
        for name, counter in self._kept().items():
            counter.update(kept.get(name, {}))
        if self._counts["filtered"]:
            self._stats.inc_value("dupefilter/filtered", self._counts["filtered"])

    def _kept(self) -> dict[str, Counter[str]]:
        return {"tally": self._tally.counts, "counts": self._counts, "hosts": self.hosts}

    def count(self, request: Request) -> None:
        """Count a request of the spider's."""
        self._urls.append(request.url)
        if self.report:
            self.report.add(request)
        if len(self._urls) >= _BATCH:
            self._flush()

    def count_unbuilt(self, urls: list[str], familiar: list[str]) -> None:
        """Count links to known pages as requests that were made and then filtered.

        Each of ``familiar`` has been counted twice, so it can't change the counts of forms.
        """
        self._urls += urls
        if len(self._urls) >= _BATCH:
            self._flush()
        self._tally.examine(familiar, normalize=False)
        for _, group in groupby(urls + familiar, address_of):
            on_one_host = list(group)
            self._count_filtered(on_one_host[0], len(on_one_host))

    def _flush(self) -> None:
        if self._urls:
            urls, self._urls = self._urls, []
            self._tally.mark(self._tally.examine(urls, normalize=True), self._store.flags)

    def add(self, name: str, count: int = 1) -> None:
        self._counts[name] += count

    def filtered(self, request: Request, rule: str = "duplicate") -> None:
        """Count a request that is dropped, and log it as Scrapy's own filter would."""
        self._count_filtered(request.url, 1)
        if self._logs_next_drop:
            self._logs_next_drop = self._debug
            more = "" if self._debug else " - no more will be shown (see DUPEFILTER_DEBUG)"
            url = printable(redact(request.url))
            self.log(
                logging.DEBUG,
                "Filtered duplicate request: <%s %s> (rule: %s)%s",
                request.method,
                url,
                rule,
                more,
            )

    def _count_filtered(self, url: str, count: int) -> None:
        self._counts["filtered"] += count
        self._stats.inc_value("dupefilter/filtered", count)
        self.hosts[address_of(url)] += count
        if len(self.hosts) > 2 * _MAX_HOSTS:
            self.hosts = Counter(dict(self.hosts.most_common(_MAX_HOSTS)))

    def saved(self, request: Request, drop: Drop) -> None:
        self.filtered(request, drop.rule)
        self._counts.update(("saved", f"saved/{drop.name}"))
        if self.report:
            self.report.left_out(
                request, "skipped" if drop.is_inferred else "dropped", drop.rule, ""
            )

    def not_saved(self, request: Request, rule: str) -> None:
        """Take back ``saved`` for a request that is decided on again."""
        self._count_filtered(request.url, -1)
        self._counts.subtract(("saved", f"saved/{rule}"))
        self._counts["released"] += 1

    def postponed(self, request: Request, reason: str, is_first_time: bool) -> None:
        self._counts["postponed"] += is_first_time
        if self.report and is_first_time:
            self.report.left_out(request, "postponed", reason, "")

    def note_rules(self, url: str) -> None:
        """Note which of the user's rules act on a URL."""
        if self.unmatched_rules:
            with suppress(InvalidURL):
                for rule in self._normalizer.matched_rules(url):
                    self.unmatched_rules.pop(rule, None)

    def warn_of_refuted(self, evidence: Evidence) -> None:
        assert evidence.refuting
        self.log(
            logging.WARNING,
            'The rule "%s" for %s in URLCANON_RULES_FILE is switched off, since %s and %s differ '
            'in %s. What it had skipped will be fetched. To keep it on, give it "pinned": true.',
            *map(
                printable,
                (str(evidence.rule), evidence.rule.site, *evidence.refuting, evidence.differed),
            ),
        )

    def log(self, level: int, message: str, *values: object) -> None:
        logger.log(level, message, *values, extra={"spider": self._crawler.spider})

    def publish(self, is_final: bool = False) -> None:
        """Bring Scrapy's stats up to date."""
        self._flush()
        self._counts.update(self._engine.counts)
        self._engine.counts.clear()
        counts = self._tally.counts
        shared = {name: n for name, n in counts.items() if name.startswith(("distinct", "unique"))}
        totals = self._store.totals(shared)
        tallied = {**counts, **totals} if counts["urls"] or any(totals.values()) else {}
        own = {name: n for name, n in self._counts.items() if n or name in ("filtered", "saved")}
        by_rules = self._rule_counts() if is_final else {}
        before, self.totals = self.totals, {**tallied, **own, **by_rules}
        for name in before.keys() | self.totals.keys():
            self._stats.set_value(PREFIX + name, self.totals.get(name, 0))
        self._store.keep_counts({name: dict(counter) for name, counter in self._kept().items()})
        if is_final:
            guesses = [e for e in self._engine.book if e.source is Source.GUESS]
            for evidence in [e for e in guesses if e.status is not Status.OPEN][:_SITES_IN_STATS]:
                status = Status.REFUTED if evidence.refuting else evidence.status
                self._stats.set_value(
                    f"{PREFIX}sites/{evidence.rule.site}/{evidence.rule}", str(status)
                )

    def _rule_counts(self) -> dict[str, int]:
        counts = self._engine.book.counts()
        for evidence in self._engine.book:
            counts.update({"skippable": evidence.skippable, "skippable/new": evidence.missed})
        is_account = self._counts["postponed"] or counts["skippable"]
        account = {name: counts[name] for name in ("skippable", "skippable/new") if is_account}
        return {**+counts, **account}
