"""ResponseMeta: ``meta["normalized_url"]``."""

from scrapy import Request
from scrapy.http import Response

from ..store.recent import Recent
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from .revisits import UNCACHED

NORMALIZED_URL = "normalized_url"


class ResponseMeta:
    """Gives each response its normalized URL, unless the spider has a value of its own there."""

    def __init__(self, normalizer: Normalizer) -> None:
        self._normalizer = normalizer
        self._given: Recent[int, bool] = Recent(2000)

    def remove_copied(self, request: Request) -> None:
        """A request made with ``meta=response.meta`` must not keep that response's URL."""
        value = request.meta.get(NORMALIZED_URL)
        if isinstance(value, str) and self._given.get(hash(value)):
            del request.meta[NORMALIZED_URL]

    def fill_in(self, response: Response, request: Request) -> None:
        meta = request.meta
        if meta.get("dont_cache") == UNCACHED:
            del meta["dont_cache"]
        self.remove_copied(request)
        if NORMALIZED_URL not in meta:
            try:
                meta[NORMALIZED_URL] = url = self._normalizer.keys(response.url)[2]
            except InvalidURL:
                meta[NORMALIZED_URL] = url = response.url
            self._given.put(hash(url), True)
