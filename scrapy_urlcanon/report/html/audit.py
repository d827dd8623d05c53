"""Audit: a site's problems, as a crawl's URLs show them."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...url.parts import InvalidURL, split_key
from ...url.query import name_and_value
from ..history import Histories, History
from . import topics
from .canonicals import check_tags
from .table import shown
from .topics import Topic

_EXAMPLES = 3


class Case(NamedTuple):
    """A URL that a topic applies to, and the URL that the topic's relation leads to, or ""."""

    history: History
    other: str


class Problem(NamedTuple):
    topic: Topic
    urls: int
    #: Those that have most links.
    examples: list[Case]


class Audit:
    """Goes by how URLs differ, and not by the rules, so it says the same in every mode of a crawl."""

    def __init__(self, histories: Histories) -> None:
        self._histories = histories
        self._cases: dict[Topic, list[Case]] = defaultdict(list)
        self.topics_of: dict[History, tuple[Topic, ...]] = {}
        #: How many fetched pages have each kind of canonical tag.
        self.tags: Counter[str] = Counter()
        #: How many more URLs the pages have than one each.
        self.duplicates = 0
        pages: dict[History, list[History]] = defaultdict(list)
        for history in histories:
            self._check_link(history)
            if (original := histories.original(history)).is_page:
                pages[original].append(history)
            else:
                self._check_other(history)
        self.pages = len(pages)
        for copies in pages.values():
            self._check_page([copy for copy in copies if copy.fate.outcome != "rewritten"])

    def problems(self) -> list[Problem]:
        """The largest come first."""
        found = [
            Problem(topic, len(cases), heapq.nlargest(_EXAMPLES, cases, lambda c: c.history.links))
            for topic, cases in self._cases.items()
            if topic.remedy
        ]
        return sorted(found, key=lambda problem: -problem.urls)

    def _add(self, topic: Topic, history: History, other: str = "") -> None:
        if topic not in (known := self.topics_of.get(history, ())):
            self.topics_of[history] = (*known, topic)
            self._cases[topic].append(Case(history, other))

    def _check_link(self, history: History) -> None:
        fate = history.fate
        if fate.outcome == "failed":
            self._add(topics.NO_ANSWER, history)
        elif fate.is_error:
            self._add(topics.BROKEN if fate.status < 500 else topics.SERVER_ERROR, history)
        elif fate.outcome == "ended":
            self._add(topics.TRAP, history)
        elif fate.redirect and history.links:
            end = self._histories.destination(history)
            if end is None:
                self._add(topics.REDIRECT_LOOP, history, fate.redirect)
            elif self._histories.are_same(last := end.fate.redirect or end.url, fate.redirect):
                self._add(topics.REDIRECT, history, fate.redirect)
            else:
                self._add(topics.REDIRECT_CHAIN, history, last)

    def _check_other(self, history: History) -> None:
        """Take a URL for which the crawl has no page, as when another worker fetched that."""
        listed, fate = self._check_listed(history, ""), history.fate
        if fate.outcome in ("dropped", "skipped"):
            self.duplicates += 1
            if not listed:
                self._add(topics.duplicates_by(shown(fate.rule)), history, fate.twin)

    def _check_listed(self, history: History, main: str) -> set[str]:
        """Returns the names of the URL's trackers and session ids."""
        if history.fate.outcome in ("offsite", "rewritten") or "=" not in history.url:
            return set()
        try:
            listed = self._histories.normalizer.listed(history.url)
        except InvalidURL:
            return set()
        for one in listed:
            self._add(topics.LISTED[one.rule], history, main)
        return {one.name for one in listed}

    def _check_page(self, copies: list[History]) -> None:
        """The main URL is one that a canonical tag names, or else the shortest."""
        named = {self._histories.find(copy.declared_canonical) for copy in copies}
        copies.sort(key=lambda copy: (copy not in named, len(copy.url)))
        main, *others = copies
        self.duplicates += len(others)
        listed = self._check_listed(main, "")
        for copy in others:
            ignored = listed | self._check_listed(copy, main.url)
            for topic in self._differences(copy.url, main.url, ignored):
                self._add(topic, copy, main.url)
        for topic, page, other in check_tags(copies, self._histories):
            self._add(topic, page, other)
            self.tags[topic.title] += 1

    def _differences(self, url: str, main: str, ignored: set[str]) -> Iterator[Topic]:
        """A topic for each way in which two URLs of one page differ."""
        try:
            ours, theirs = (
                [split_key(form) for form in self._histories.normalizer.keys(one)]
                for one in (url, main)
            )
        except InvalidURL:
            return
        pairs = set(ours[0][1].split("&")) ^ set(theirs[0][1].split("&"))
        for name in sorted({name_and_value(pair)[0] for pair in pairs if pair}):
            if name.lower() not in ignored:
                yield topics.needless_parameter(shown(f"?{name}")[1:])
        (origin, path), (main_origin, main_path) = _parts(ours[1][0]), _parts(theirs[1][0])
        if origin != main_origin:
            yield topics.ORIGIN
        if path != main_path:
            is_guess = _parts(ours[2][0])[1] == _parts(theirs[2][0])[1]
            yield topics.SPELLING if is_guess else topics.PATH


def _parts(head: str) -> tuple[list[str], list[str]]:
    """The scheme and the host of a URL that has no query, and its path."""
    pieces = head.split("/", 3)
    return pieces[:3], pieces[3:]
