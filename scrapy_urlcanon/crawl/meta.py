"""ResponseMeta: the keys that every response's meta gets."""

from scrapy import Request
from scrapy.http import Response

from ..store.recent import Recent
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from .revisits import UNCACHED

NORMALIZED_URL, BEST_URL, DUPLICATE_OF = "normalized_url", "urlcanon_url", "urlcanon_duplicate_of"


class ResponseMeta:
    """Gives each response its normalized URL, unless the spider has a value of its own there.

    It also gives the plainest ``urlcanon_url``, which the engine improves on for a page.
    """

    def __init__(self, normalizer: Normalizer) -> None:
        self._normalizer = normalizer
        self._given: Recent[int, bool] = Recent(2000)

    def remove_copied(self, request: Request) -> None:
        """A request made with ``meta=response.meta`` must not keep that response's URLs."""
        meta = request.meta
        if BEST_URL in meta:
            del meta[BEST_URL]
            meta.pop(DUPLICATE_OF, None)
        value = meta.get(NORMALIZED_URL)
        if isinstance(value, str) and self._given.get(hash(value)):
            del meta[NORMALIZED_URL]

    def fill_in(self, response: Response, request: Request) -> None:
        meta = request.meta
        if meta.get("dont_cache") == UNCACHED:
            del meta["dont_cache"]
        self.remove_copied(request)
        try:
            _, meta[BEST_URL], normalized = self._normalizer.keys(response.url)
        except InvalidURL:
            meta[BEST_URL] = normalized = response.url
        if NORMALIZED_URL not in meta:
            meta[NORMALIZED_URL] = normalized
            self._given.put(hash(normalized), True)
