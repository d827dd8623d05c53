"""A request's two keys: Scrapy's exact one, and its page's."""

from collections.abc import Callable
from contextlib import suppress

from scrapy import Request
from scrapy.utils.request import RequestFingerprinter
from w3lib.url import canonicalize_url

from ..store.flags import digest
from ..url import builtin as rules
from ..url.normalizer import DEFAULT, Normalizer
from ..url.parts import MAX_LENGTH, InvalidURL, split_key
from ..url.profile import WEB
from .ticket import Scopes

#: The exact key; the page's key, or None for a request that is judged as stock Scrapy
#: judges it; the scopes; the page's URL.
Keys = tuple[bytes, bytes | None, Scopes, str]
_PLAIN = "", ""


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
        if request.method == "GET" and not request.body and "download_handler" not in meta:
            key = digest(exact)
            return key, key if page == exact else digest(page), _PLAIN, page
        scope = _scope(request)
        return digest(scope + exact), digest(scope + page), (scope, scope), page

    def exact(self, request: Request) -> bytes:
        """The first of the ``keys``, which spares a custom fingerprinter some calls."""
        if self.fingerprint and is_ours(request):
            with suppress(InvalidURL):
                return _custom_exact(
                    self.fingerprint(request), self._normalizer.keys(request.url)[0], request
                )
        return self.keys(request)[0]

    def _stock_keys(self, request: Request) -> Keys:
        url = request.url
        if self.fingerprint:
            return digest(self.fingerprint(request).hex()), None, _PLAIN, url
        if not request.meta.get("verbatim_url") and len(url) <= MAX_LENGTH:
            with suppress(ValueError):
                url = canonicalize_url(url)
        return digest(_scope(request) + url), None, _PLAIN, url

    def _custom_keys(
        self,
        fingerprint: Callable[[Request], bytes],
        request: Request,
        exact: str,
        page: str,
        full: str,
    ) -> Keys:
        known = {request.url: fingerprint(request)}

        def at(url: str) -> str:
            if url not in known:
                known[url] = fingerprint(request.replace(url=url))
            return known[url].hex()

        key = _custom_exact(known[request.url], exact, request)
        if at(DEFAULT.keys(request.url)[0]) != at(request.url):
            return key, None, _PLAIN, exact  # It tells apart more than w3lib, such as fragments.
        shared = rules.use_https(rules.drop_www(split_key(full)[0]))
        return key, digest(at(page) + page), (at(page), at(shared)), page


def _custom_exact(fingerprint: bytes, exact: str, request: Request) -> bytes:
    """The URL counts too where the options keep more of it than Scrapy does."""
    return digest(fingerprint.hex() + (exact if exact != DEFAULT.keys(request.url)[0] else ""))


def _scope(request: Request) -> str:
    """What Scrapy's default fingerprint holds besides the URL."""
    handler = request.meta.get("download_handler")
    if handler == request.url.partition(":")[0]:
        handler = None
    if request.method == "GET" and not request.body and handler is None:
        return ""
    return f"{request.method} {handler} {digest(request.body.decode('latin-1')).hex()} "
