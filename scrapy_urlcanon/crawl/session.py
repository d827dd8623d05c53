"""Session: the parts that one crawl's components share, and their life cycle."""

import logging
from typing import Any

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.utils.asyncio import create_looping_call

from ..evidence.ledger import Trial
from ..evidence.witness import Witness
from ..report.crawl import CrawlReport
from ..store.job import Job
from ..store.store import TICK, LocalStore
from ..url.display import printable, redact
from .answers import Answers
from .judge import Judge
from .keys import Keyer
from .pause import Pause
from .score import Score
from .settings import Config
from .stores import open_store

logger = logging.getLogger("scrapy_urlcanon")


class Session:
    @classmethod
    def of(cls, crawler: Crawler) -> "Session":
        """Whichever component comes first starts the session, so each works alone."""
        if "_urlcanon" not in vars(crawler):
            vars(crawler)["_urlcanon"] = cls(crawler)
        session: Session = vars(crawler)["_urlcanon"]
        return session

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._crawler = crawler
        self.config = config = Config(settings)
        normalizer = config.normalizer
        self.store = store = open_store(crawler, config.signature())
        self.witness = witness = Witness(normalizer, store, config.learn)
        self.keyer = Keyer(normalizer, crawler.request_fingerprinter)
        self.score = Score(crawler.stats, normalizer, store, witness.ledger)
        self.judge = Judge(
            crawler, normalizer, self.keyer, store, witness, self.score, self._schedule
        )
        self.answers = Answers(
            normalizer, self.keyer, self.judge, witness, self._schedule, store.shared
        )
        self.report = (
            CrawlReport(config.report, config.report_normalizer()) if config.report else None
        )
        self.pause = None
        if settings["JOBDIR"] and isinstance(store, LocalStore):
            job = Job(settings["JOBDIR"], config.signature())
            self.pause = Pause(job, store, witness.ledger, self.score, crawler.stats)
        self._load_rules()
        self.has_filter = self.has_middleware = False
        self._debug = settings.getbool("DUPEFILTER_DEBUG")
        self._log_drop = True
        self._idle = self._ended = False
        self._timer = create_looping_call(self._tick)
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._received, signals.response_received)
        crawler.signals.connect(self._went_idle, signals.spider_idle)
        crawler.signals.connect(self._closed, signals.spider_closed)
        if store.shared:
            crawler.signals.connect(self._wake, signals.request_reached_downloader)

    def _load_rules(self) -> None:
        file, ledger = self.config.rule_file, self.witness.ledger
        if file is None:
            return
        for site, rule in file.rules(enabled=False):
            ledger.confirmed.get(site, {}).pop(rule, None)
            ledger.forbid(site, rule)
        for site, rule in file.rules(enabled=True):
            if rule not in ledger.confirmed.get(site, ()) and not ledger.is_refuted(site, rule):
                ledger.enact(Trial(site, rule))

    def _schedule(self, request: Request) -> None:
        self._crawler.engine.crawl(request)

    def count(self, request: Request) -> None:
        """Count a request of the spider's."""
        self.score.count(request.url)
        if self.report:
            self.report.add(request.url)

    def dropped(self, request: Request) -> None:
        self.score.filtered(request.url)
        if self._log_drop:
            self._log_drop = self._debug
            more = "" if self._debug else " - no more will be shown (see DUPEFILTER_DEBUG)"
            url = printable(redact(request.url))
            message = "Filtered duplicate request: <%s %s> (rule: %s)%s"
            logger.debug(message, request.method, url, self.judge.reason, more, extra=self._extra())

    def _extra(self) -> dict[str, Any]:
        return {"spider": self._crawler.spider}

    def _opened(self) -> None:
        self._ended = False
        self._timer.start(TICK, now=False)
        self._tick()

    def _received(self, response: Response, request: Request) -> None:
        self.answers.received(response, request)

    def _wake(self) -> None:
        if self._idle:
            self._idle = False
            self._sync()

    def _tick(self) -> None:
        self.answers.catch_up(fully=self._idle)
        self._sync()
        self.score.publish()

    def _sync(self) -> None:
        self.witness.ledger.replay(self.store.sync(busy=not self._idle))
        if self.store.mixed_rules:
            self.witness.merging = False
        self.judge.backlog.review_changes()

    def _went_idle(self) -> None:
        self._idle = True
        self._tick()
        if self.store.others_busy() or self.judge.backlog.sweep():
            raise DontCloseSpider

    def end(self) -> None:
        """Take the last figures, while a shared store still has them."""
        if self._timer.running:
            self._timer.stop()
            self.store.sync(busy=False)
        if not self._ended:
            self._ended = True
            self.score.publish(verdicts=True)

    def _closed(self) -> None:
        self.end()
        if self.pause and not self.has_filter:
            self.pause.save()
        config, trials = self.config, self.witness.ledger.decided()
        verdicts = self.score.verdicts(applied=config.learn != "suggest")
        logger.info("URL report:\n%s", self.score.table(verdicts), extra=self._extra())
        try:
            if config.rule_file and config.learn != "off":
                config.rule_file.write(trials)
        except OSError as error:
            logger.error("Can't write URLCANON_RULES_FILE: %s", error, extra=self._extra())
        try:
            if self.report:
                name = self._crawler.spidercls.name
                self.report.write(name, self.score.totals, verdicts)
        except OSError as error:
            logger.error("Can't write URLCANON_REPORT: %s", error, extra=self._extra())
