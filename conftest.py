"""pytest imports every module to find its doctests, and some need an extra."""

from importlib.util import find_spec

collect_ignore = []
if not find_spec("scrapy_redis"):
    collect_ignore += [
        "scrapy_urlcanon/crawl/migrations/redis1.py",
        "scrapy_urlcanon/crawl/redis",
        "scrapy_urlcanon/store/redis",
    ]
