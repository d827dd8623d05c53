"""Switches on the speed-ups of a spider's link extractors for one crawl."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

from scrapy import Spider
from scrapy.linkextractors.lxmlhtml import LxmlLinkExtractor

from .. import compat
from .extractor import for_rule
from .parser import find_links
from .resolver import CACHED
from .selftests import finds_the_same_links
from .verdicts import RememberingExtractor


@contextmanager
def sped_up(candidates: Iterable[object]) -> Iterator[None]:
    """For a while, have those that are Scrapy's own extractors find the same links sooner."""
    with ExitStack() as stack:
        for one in filter(_may_speed_up, candidates):
            if parser := compat.stock_parser(one):
                stack.enter_context(compat.finding_links_with(find_links, parser))
        yield


@contextmanager
def quicker_extractors(spider: Spider, skips_known: bool) -> Iterator[None]:
    """Speed up the extractors in a spider's attributes and in its rules.

    ``skips_known`` says that no code could miss the link to a page that is known.
    """
    rules = compat.crawl_rules(spider)
    owners = (spider, *type(spider).__mro__)
    attributes = [value for owner in owners for value in vars(owner).values()]
    with sped_up([*attributes, *(rule.link_extractor for rule in rules)]):
        for rule in rules:
            extractor = rule.link_extractor
            if _may_speed_up(extractor):
                rule.link_extractor = RememberingExtractor(extractor, CACHED // len(rules))
            else:
                rule.link_extractor = for_rule(extractor, compat.has_hooks(rule), skips_known)
        yield


def _may_speed_up(extractor: object) -> bool:
    return type(extractor) is LxmlLinkExtractor and finds_the_same_links()
