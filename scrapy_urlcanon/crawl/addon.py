"""The add-on, which turns the components on."""

from scrapy.settings import BaseSettings

from .dupefilter import UrlCanonDupeFilter
from .gate import UrlCanonGate
from .middleware import UrlCanonMiddleware
from .settings import Config
from .stores import lineage

#: Below Scrapy's own: the last to see the spider's output, the first to see a download.
PRIORITY = 10


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        Config(settings)
        # A project's own filter outranks this. The middleware then wraps that one.
        if not settings.getpriority("DUPEFILTER_CLASS"):
            settings.set("DUPEFILTER_CLASS", UrlCanonDupeFilter, "addon")
        for name, component in (
            ("SPIDER_MIDDLEWARES", UrlCanonMiddleware),
            ("DOWNLOADER_MIDDLEWARES", UrlCanonGate),
        ):
            listed = (key for key in settings[name] if "canon" in str(key).lower())
            if not any(lineage(component)[0] in lineage(key) for key in listed):
                settings[name][component] = PRIORITY
