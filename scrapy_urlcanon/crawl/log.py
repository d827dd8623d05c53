"""CrawlLog: what the log says while a crawl runs."""

import logging
import time
from collections.abc import Mapping

from scrapy import Request
from scrapy.crawler import Crawler

from ..engine.deadends import ENDLESS, TRAP
from ..report.verdicts import verdict_of
from ..rules.evidence import Evidence, Source, Status
from ..url.display import printable, redact
from .keys import referer_of

_MODES = {
    "off": "trackers and session ids are dropped, and nothing is learned",
    "reorder": "new content comes first, and likely duplicates are fetched last",
    "suggest": "likely duplicates are fetched last, and rules are suggested",
    "apply": "new content comes first, proven duplicates are skipped, and traps end",
}
_DEAD_ENDS = {ENDLESS: "copies of pages that the crawl had", TRAP: "pages with next to nothing new"}
#: A crawl of thousands of sites would otherwise fill the log with rules.
_MOST_RULES = 100

logger = logging.getLogger("scrapy_urlcanon")


class CrawlLog:
    """Every text that comes from a URL is masked and made printable here."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._debug = crawler.settings.getbool("DUPEFILTER_DEBUG")
        self._logs_next_drop = True
        self._interval = crawler.settings.getfloat("LOGSTATS_INTERVAL")
        self._next_progress = time.monotonic() + self._interval
        self._rules_logged = 0
        self._traps: set[str] = set()

    def say(self, level: int, message: str, *values: object) -> None:
        logger.log(level, message, *values, extra={"spider": self._crawler.spider})

    def started(self, learn: str) -> None:
        self.say(logging.INFO, 'URLCANON_LEARN is "%s": %s.', learn, _MODES[learn])

    def progress(self, totals: Mapping[str, int]) -> None:
        """Writes a line as often as Scrapy writes its own on the pages crawled."""
        if self._interval and time.monotonic() >= self._next_progress:
            self._next_progress += self._interval
            self.say(
                logging.INFO,
                "So far: %d new pages, %d thin pages, %d duplicates, %d requests postponed, %d saved.",
                *(
                    totals.get(name, 0)
                    for name in ("new", "thin", "duplicates", "postponed", "saved")
                ),
            )

    def dropped(self, request: Request, rule: str, twin: str) -> None:
        """As with Scrapy's own filter, only the first drop is logged unless DUPEFILTER_DEBUG is set."""
        if self._logs_next_drop:
            self._logs_next_drop = self._debug
            more = "" if self._debug else " - no more will be shown (see DUPEFILTER_DEBUG)"
            line = _described(request, f"rule: {rule}", twin)
            self.say(logging.DEBUG, "Filtered duplicate request: %s%s", line, more)

    def postponed(self, request: Request, reason: str, twin: str) -> None:
        if self._debug:
            line = _described(request, f"reason: {reason}", twin)
            self.say(logging.DEBUG, "Postponed request: %s", line)

    def rule_changed(self, evidence: Evidence) -> None:
        if evidence.source is Source.FILE and evidence.refuting:
            self.say(
                logging.WARNING,
                'The rule "%s" for %s in URLCANON_RULES_FILE is switched off, since %s and %s differ '
                'in %s. What it had skipped will be fetched. To keep it on, give it "pinned": true.',
                *map(
                    printable,
                    (str(evidence.rule), evidence.rule.site, *evidence.refuting, evidence.differed),
                ),
            )
        elif (
            evidence.source in (Source.GUESS, Source.LEARNED)
            and evidence.status is Status.CONFIRMED
        ):
            self._rules_logged += 1
            verdict = verdict_of(evidence)
            example = "".join(f", such as {a} = {b}" for a, b in verdict.confirming[:1])
            line = f"{verdict.site}: {verdict.rule}: {verdict.outcome}{example}"
            level = logging.INFO if self._rules_logged <= _MOST_RULES else logging.DEBUG
            self.say(level, "New rule for %s", printable(line))

    def found_trap(self, domain: str, pattern: str) -> None:
        if domain not in self._traps:
            self._traps.add(domain)
            self.say(
                logging.WARNING,
                "%s seems to have a trap: links such as %s keep leading to %s. They are fetched "
                'last, and may never run out. To end them, set URLCANON_LEARN = "apply".',
                printable(domain),
                printable(pattern),
                _DEAD_ENDS[TRAP],
            )

    def ended(self, domain: str, name: str, pattern: str, count: int) -> None:
        self.say(
            logging.WARNING,
            "%d requests for %s were left out, since links such as %s kept leading to %s.",
            count,
            printable(domain),
            printable(pattern),
            _DEAD_ENDS[name],
        )


def _described(request: Request, why: str, twin: str) -> str:
    same_as = f" (same as: {redact(twin)})" if twin else ""
    referer = redact(referer_of(request)) or None
    return printable(
        f"<{request.method} {redact(request.url)}> ({why}){same_as} (referer: {referer})"
    )
