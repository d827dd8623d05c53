"""The add-on, which turns the components on."""

from scrapy.settings import BaseSettings

from .compat import lineage
from .dupefilter import UrlCanonDupeFilter
from .middleware import UrlCanonMiddleware
from .settings import Config

#: Below Scrapy's own middlewares, so that ours is the last to see a callback's output.
PRIORITY = 10


class Addon:
    """Checks the ``URLCANON_*`` settings, and installs the spider middleware and the dupefilter.

    A dupefilter or a place for the middleware that the project has set stays as it is.
    """

    def update_settings(self, settings: BaseSettings) -> None:
        Config(settings)
        if not settings.getpriority("DUPEFILTER_CLASS"):
            settings.set("DUPEFILTER_CLASS", UrlCanonDupeFilter, "addon")
        middlewares = settings["SPIDER_MIDDLEWARES"]
        listed = (key for key in middlewares if "canon" in str(key).lower())
        if not any(lineage(UrlCanonMiddleware)[0] in lineage(key) for key in listed):
            middlewares[UrlCanonMiddleware] = PRIORITY
