"""RememberingExtractor: Scrapy's link extractor, which judges each URL once."""

from copy import copy
from typing import Any

from scrapy.http import TextResponse
from scrapy.link import Link

from ...store.recent import Recent
from .. import compat
from .resolver import CACHED, LONGEST_CACHED


class RememberingExtractor(compat.ExtractorHooks):
    """A twin of one of Scrapy's extractors. The two share their options, also if those change."""

    __slots__ = ("_arguments", "_options", "_size", "_verdicts")

    def __init__(self, original: Any, size: int = CACHED) -> None:
        self.__dict__ = original.__dict__
        self._size = size
        self._options: dict[str, Any] = {}
        self._forget(())

    def _forget(self, arguments: tuple[Any, ...]) -> None:
        self._arguments = arguments
        self._verdicts: Recent[str, bool] = Recent(self._size)

    def extract_links(self, response: TextResponse) -> list[Link]:
        if vars(self) != self._options:
            self._options = {
                name: copy(value) if isinstance(value, list | set | dict) else value
                for name, value in vars(self).items()
            }
            self._forget(())
        return super().extract_links(response)

    def _judge_link(self, link: Link, *arguments: Any, **keywords: Any) -> bool:
        if keywords or self.restrict_text or len(link.url) > LONGEST_CACHED:
            return super()._judge_link(link, *arguments, **keywords)
        if arguments != self._arguments:
            self._forget(arguments)
        if (verdict := self._verdicts.get(link.url)) is None:
            self._verdicts.put(link.url, verdict := super()._judge_link(link, *arguments))
        return verdict
