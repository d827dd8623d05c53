"""A request's two keys: Scrapy's exact one, and its page's."""

from collections.abc import Callable
from contextlib import suppress

from scrapy import Request
from scrapy.utils.request import RequestFingerprinter
from w3lib.url import canonicalize_url

from ..seen.marks import digest
from ..url import rules
from ..url.normalizer import DEFAULT, Normalizer
from ..url.parts import MAX_LENGTH, InvalidURL, split_key
from ..url.profile import WEB

#: The exact key; the page's key, or None for a request that is judged as stock
#: Scrapy judges it; what besides the URL keeps it apart; the page's URL.
Keys = tuple[bytes, bytes | None, str, str]


def is_ours(request: Request) -> bool:
    """Whether our rules may touch this request."""
    meta = request.meta
    return (
        request.url.startswith(WEB)
        and bool(meta.get("urlcanon", True))
        and not meta.get("verbatim_url")
    )


class Keyer:
    def __init__(self, normalizer: Normalizer, fingerprinter: object) -> None:
        self._normalizer = normalizer
        self._always_sure = not normalizer.may_trust
        #: None for Scrapy's default, whose work we do faster ourselves.
        self.fingerprint: Callable[[Request], bytes] | None = None
        if type(fingerprinter) is not RequestFingerprinter:
            self.fingerprint = fingerprinter.fingerprint  # type: ignore[attr-defined]

    def trusts(self, url: str) -> bool:
        return not self._always_sure and self._normalizer.profile(url).options.guesses == "trust"

    def page_url(self, url: str) -> str:
        """A URL after the sure rules, and after the guesses where the user trusts them."""
        return self._normalizer.keys(url)[2 if self.trusts(url) else 1]

    def keys(self, request: Request) -> Keys:
        url, meta = request.url, request.meta
        if not (is_ours(request) if meta else url.startswith(WEB)):
            return self._stock_keys(request)
        try:
            exact, page, full = self._normalizer.keys(url)
        except InvalidURL:
            return self._stock_keys(request)
        if not self._always_sure and self.trusts(url):
            page = full
        if self.fingerprint:
            return self._custom_keys(self.fingerprint, request, exact, page, full)
        plain = request.method == "GET" and not request.body and "download_handler" not in meta
        scope = "" if plain else _scope(request)
        key = digest(scope + exact)
        return key, key if page == exact else digest(scope + page), scope, page

    def _stock_keys(self, request: Request) -> Keys:
        url = request.url
        if self.fingerprint:
            return digest(self.fingerprint(request).hex()), None, "", url
        if not request.meta.get("verbatim_url") and len(url) <= MAX_LENGTH:
            with suppress(ValueError):
                url = canonicalize_url(url)
        return digest(_scope(request) + url), None, "", url

    def _custom_keys(
        self,
        fingerprint: Callable[[Request], bytes],
        request: Request,
        exact: str,
        page: str,
        full: str,
    ) -> Keys:
        own = fingerprint(request)
        stock = DEFAULT.keys(request.url)[0]
        key = digest(own.hex() + (exact if exact != stock else ""))
        if request.url != stock and fingerprint(request.replace(url=stock)) != own:
            return key, None, "", exact  # It tells apart more than w3lib does, such as fragments.
        # With the part of the URL that all spellings share, it gives what else keeps them apart.
        shared = rules.use_https(rules.drop_www(split_key(full)[0]))
        scope = (own if shared == request.url else fingerprint(request.replace(url=shared))).hex()
        return key, digest(scope + page), scope, page


def _scope(request: Request) -> str:
    """What Scrapy's default fingerprint holds besides the URL."""
    handler = request.meta.get("download_handler")
    if handler == request.url.partition(":")[0]:
        handler = None
    if request.method == "GET" and not request.body and handler is None:
        return ""
    return f"{request.method} {handler} {digest(request.body.decode('latin-1')).hex()} "
