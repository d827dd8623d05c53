"""Quicker ways from a page's links to the requests that a crawl needs."""

from .extractor import LinkExtractor

__all__ = ["LinkExtractor"]
