"""The report as one self-contained page. Its templates, style and script are in this folder."""

from .page import write_crawl_html, write_html

__all__ = ["write_crawl_html", "write_html"]
