"""A crawl's figures, in Scrapy's stats and in the closing table."""

from collections import Counter

from scrapy import Request
from scrapy.statscollectors import StatsCollector

from ..evidence.ledger import Ledger
from ..report.tally import Tally
from ..report.verdicts import Verdict, verdict_lines
from ..store.store import Store
from ..url.display import printable
from ..url.normalizer import Normalizer
from ..url.sites import address_of, domain_of

_PREFIX = "urlcanon/"
_BATCH = 500
_MAX_HOSTS = 2000
_SITES_IN_STATS = 200
_DOMAINS_IN_TABLE = 5
_TRIALS_IN_TABLE = 100


class Score:
    def __init__(
        self, stats: StatsCollector, normalizer: Normalizer, store: Store[Request], ledger: Ledger
    ) -> None:
        self._stats = stats
        self._store = store
        self._ledger = ledger
        self._tally = Tally(normalizer)
        self._urls: list[str] = []
        self._totals: dict[str, int] = {}
        self._counts: Counter[str] = Counter(filtered=0, saved=0)
        self._hosts: Counter[str] = Counter()

    def count(self, url: str) -> None:
        """Count a request of the spider's."""
        self._urls.append(url)
        if len(self._urls) >= _BATCH:
            self._flush()

    def _flush(self) -> None:
        if self._urls:
            urls, self._urls = self._urls, []
            self._tally.mark(self._tally.examine(urls, normalize=True), self._store.marks)

    def _add(self, name: str, count: int) -> None:
        self._counts[name] += count
        self._stats.inc_value(_PREFIX + name, count)

    def filtered(self, url: str, count: int = 1) -> None:
        self._add("filtered", count)
        self._stats.inc_value("dupefilter/filtered", count)
        self._hosts[address_of(url)] += count
        if len(self._hosts) > 2 * _MAX_HOSTS:
            self._hosts = Counter(dict(self._hosts.most_common(_MAX_HOSTS)))

    def released(self, url: str, was_filtered: bool) -> None:
        self._add("released", 1)
        if was_filtered:
            self.filtered(url, -1)

    def saved(self, rule: str, count: int = 1) -> None:
        self._add("saved", count)
        self._add(f"saved/{rule}", count)

    def publish(self, verdicts: bool = False) -> None:
        """Bring Scrapy's stats up to date."""
        self._flush()
        counts = self._tally.counts
        shared = {
            name: count for name, count in counts.items() if name.startswith(("distinct", "unique"))
        }
        totals = self._store.totals(shared)
        tallied = {**counts, **totals} if counts["urls"] or any(totals.values()) else {}
        self._totals = {**tallied, **self._counts, **+self._ledger.counts}
        for name, count in self._totals.items():
            self._stats.set_value(_PREFIX + name, count)
        if verdicts:
            for name in self._ledger.counts.keys() - self._totals.keys():
                self._stats.set_value(_PREFIX + name, 0)
            guesses = [trial for trial in self._ledger.decided() if isinstance(trial.name, str)]
            for trial in guesses[:_SITES_IN_STATS]:
                self._stats.set_value(f"{_PREFIX}sites/{trial.site}/{trial.name}", trial.state)

    def verdicts(self, applied: bool) -> list[Verdict]:
        """``applied`` says whether learned rules dropped anything."""
        verdicts = []
        for trial in sorted(self._ledger.decided(), key=lambda trial: (trial.state, -trial.saved)):
            pair, name = trial.example if trial.example[0] else None, str(trial.name)
            if trial.state == "confirmed":
                saved = trial.saved if applied or isinstance(trial.name, str) else 0
                figures = trial.confirmations, saved, trial.saved - saved
                verdict = Verdict(trial.site, name, "confirmed", *figures, (pair,) if pair else ())
            else:
                verdict = Verdict(trial.site, name, "refuted", refuting=pair)
            verdicts.append(verdict)
        return verdicts

    @property
    def totals(self) -> dict[str, int]:
        return self._totals

    def table(self, verdicts: list[Verdict]) -> str:
        domains: Counter[str] = Counter()
        for address, count in (+self._hosts).items():
            domains[domain_of(address)] += count
        order = ("urls", "valid", "invalid", "distinct", "unique", "filtered", "released", "saved")
        names = [n for group in order for n in sorted(self._totals) if n.partition("/")[0] == group]
        lines = [f"  {name:<28}{self._totals[name]:>12,}" for name in names]
        if domains:
            lines.append("Domains with most duplicates:")
            lines += [
                f"  {name:<28}{count:>12,}"
                for name, count in domains.most_common(_DOMAINS_IN_TABLE)
            ]
        lines += verdict_lines(verdicts[:_TRIALS_IN_TABLE])
        if len(verdicts) > _TRIALS_IN_TABLE:
            lines.append(f"  and {len(verdicts) - _TRIALS_IN_TABLE:,} more")
        return "\n".join(map(printable, lines))

    def dump(self) -> list[dict[str, int]]:
        self._flush()
        return [dict(counter) for counter in (self._tally.counts, self._counts, self._hosts)]

    def load(self, dumped: list[dict[str, int]]) -> None:
        for counter, counts in zip(
            (self._tally.counts, self._counts, self._hosts), dumped, strict=True
        ):
            counter.update(counts)
        self._stats.inc_value("dupefilter/filtered", self._counts["filtered"])
