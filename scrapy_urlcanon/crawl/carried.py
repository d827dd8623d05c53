"""The data that a request carries for its callback or for the server."""

import uuid

from scrapy import Request

from ..store.flags import digest
from .codec import is_immutable
from .token import TOKEN

#: The meta keys that Scrapy or this add-on write, and that ``meta=response.meta`` passes on.
#: "cookiejar" and "rule" have places of their own in a request's scope.
BOOKKEEPING = frozenset(
    {
        "_auth_origin", "_auth_proxy", "_depth", "_dont_cache", "_scheme_proxy", "cache_timestamp",
        "cookiejar", "depth", "download_latency", "download_slot", "download_timeout",
        "is_start_request", "link_text", "normalized_url", "redirect_reasons", "redirect_times",
        "redirect_ttl", "redirect_urls", "referrer_policy", "retry_times", "rule", "rule_name",
        "skip_dupefilter_once", "urlcanon", "urlcanon_duplicate_of", "urlcanon_url", TOKEN,
    }
)  # fmt: skip
_REFERER = {b"Referer"}


def carried_data(request: Request) -> str:
    """Equal for requests with equal ``cb_kwargs``, meta, headers and cookies. "" for none.

    A list, an item or any other object may be shared with other requests or filled in later. So a
    request that carries one is like no other.
    """
    meta, headers, arguments = request.meta, request.headers, request.cb_kwargs
    is_bare = meta.keys() <= BOOKKEEPING and headers.keys() <= _REFERER
    if is_bare and not (arguments or request.cookies):
        return ""
    own = {key: value for key, value in meta.items() if key not in BOOKKEEPING}
    if not all(map(is_immutable, (*own.values(), *arguments.values()))):
        return f"{uuid.uuid4().hex} "
    sent = {name: values for name, values in headers.items() if name.title() not in _REFERER}
    parts = [sorted(map(repr, one.items())) for one in (own, arguments, sent)]
    return f"{digest(repr((parts, request.cookies))).hex()} "
