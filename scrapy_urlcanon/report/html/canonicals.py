"""Checking each page's canonical tag against what the crawl found at the URL that it names."""

from collections.abc import Iterator

from ..history import Histories, History
from . import topics
from .topics import Topic


def check_tags(copies: list[History], histories: Histories) -> Iterator[tuple[Topic, History, str]]:
    """Takes all URLs of one page, the main one first.

    Gives a topic for each that was fetched, and the URL to show with it.
    """
    main, fetched = copies[0], [copy for copy in copies if copy.is_page]
    named = [copy.declared_canonical for copy in fetched if copy.declared_canonical]
    disagree = not all(histories.are_same(url, named[0]) for url in named)
    for page in fetched:
        if page.declared_canonical:
            topic = _check_tag(page, histories)
            is_sound = not topic.remedy
            yield (
                topics.TAGS_DISAGREE if disagree and is_sound else topic,
                page,
                page.declared_canonical,
            )
        elif page is not main:
            yield topics.TAG_MISSING, page, main.url
        elif len(fetched) < len(copies):  # It stands for the copies that weren't fetched.
            yield topics.TAG_MISSING, page, next(copy.url for copy in copies if not copy.is_page)
        else:
            yield topics.NO_TAG, page, ""


def _check_tag(page: History, histories: Histories) -> Topic:
    target = histories.find(page.declared_canonical)
    if target is page:
        return topics.NAMES_ITSELF
    if target is None:
        return topics.UNCHECKED
    if target.fate.redirect:
        return topics.NAMES_REDIRECT
    if target.fate.is_error:
        return topics.NAMES_ERROR
    if target.fate.outcome == "forbidden":
        return topics.NAMES_FORBIDDEN
    if target.declared_canonical and not histories.are_same(target.declared_canonical, target.url):
        return topics.TAGS_CHAINED
    original = histories.original(target)
    if original is histories.original(page):
        return topics.NAMES_SAME_PAGE
    were_compared = original.is_page and original.run == page.run
    return topics.NAMES_OTHER_PAGE if were_compared else topics.UNCHECKED
