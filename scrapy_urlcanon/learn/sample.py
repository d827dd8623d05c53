"""Sample: one request that the learner has been told of."""

from dataclasses import dataclass

from ..content.page import Page


@dataclass(slots=True, eq=False)
class Sample:
    #: Normalized by the sure rules.
    url: str
    #: Normalized by the guesses too, where they are allowed.
    loose_url: str
    #: What else must be equal for two requests to be one: method, body, callback and cookie jar.
    scope: str
    referer: str = ""
    #: The depth at which its page counts as fetched, where there is a depth limit.
    depth: int = 0
    #: Its place among the site's samples, from 1. It is 0 until the request goes out.
    number: int = 0
    #: The page that it gave, directly or by a redirect.
    page: Page | None = None
    is_redirect: bool = False
    #: Whether it gave a page that the crawl didn't have. None while it is under way.
    was_new: bool | None = None
    #: The relations, such as "shortlink", by which its page names other URLs for itself.
    aliases: tuple[tuple[str, str], ...] = ()
    #: The numbers of the earlier samples with which it has been counted as a pair.
    paired: tuple[int, ...] = ()
    #: When it went out: the chance that a neighbour had its page, and in what they differed.
    twin_chance: float = 0.0
    twin_label: str = ""
