"""Learner: one SiteLearner for each registered domain that the crawl has lately visited."""

from collections import OrderedDict
from collections.abc import Callable

from .sample import Sample
from .site import MAX_SAMPLES, SiteLearner

#: Each site counts as this many samples beyond its own.
_SITE_COST = 5


class Learner:
    """Keeps about MAX_SAMPLES samples in all, by forgetting the site that was used longest ago."""

    def __init__(self, new_site: Callable[[], SiteLearner]) -> None:
        self._new_site = new_site
        self._sites: OrderedDict[str, SiteLearner] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self._size = 0

    def site(self, domain: str) -> SiteLearner:
        if (site := self._sites.get(domain)) is None:
            site = self._sites[domain] = self._new_site()
            self._resize(domain)
        return site

    def sites(self, domain: str) -> list[tuple[str, SiteLearner]]:
        """The domain with its learner, if it has one. "*" stands for all domains."""
        names = self._sites if domain == "*" else [domain]
        return [(name, self._sites[name]) for name in names if name in self._sites]

    def sent(self, domain: str, sample: Sample) -> None:
        self._sites[domain].sent(sample)
        self._resize(domain)

    def _resize(self, domain: str) -> None:
        self._sites.move_to_end(domain)
        size = len(self._sites[domain].samples) + _SITE_COST
        self._size += size - self._sizes.get(domain, 0)
        self._sizes[domain] = size
        while self._size > 2 * MAX_SAMPLES:
            self._size -= self._sizes.pop(self._sites.popitem(last=False)[0])
