"""URL normalization and duplicate filtering for Scrapy that loses no page."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .crawl.addon import Addon as Addon
    from .crawl.dupefilter import UrlCanonDupeFilter as UrlCanonDupeFilter
    from .crawl.links import LinkExtractor as LinkExtractor
    from .crawl.middleware import UrlCanonMiddleware as UrlCanonMiddleware
    from .url.normalizer import Normalizer as Normalizer
    from .url.normalizer import clean as clean
    from .url.normalizer import normalize as normalize
    from .url.options import OptionError as OptionError
    from .url.parts import InvalidURL as InvalidURL
    from .url.rule import Rule as Rule
    from .url.value import URL as URL

# Names load on first use: every `scrapy` command imports this package, and the
# library must work without importing Scrapy.
_HOMES = {
    "Addon": "crawl.addon",
    "InvalidURL": "url.parts",
    "LinkExtractor": "crawl.links",
    "Normalizer": "url.normalizer",
    "OptionError": "url.options",
    "Rule": "url.rule",
    "URL": "url.value",
    "UrlCanonDupeFilter": "crawl.dupefilter",
    "UrlCanonMiddleware": "crawl.middleware",
    "clean": "url.normalizer",
    "normalize": "url.normalizer",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value
