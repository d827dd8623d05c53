"""Sample: the learner's record of one request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from ..content.page import Page
from .shapes import pattern_of


class Gain(Enum):
    """What a response has added to the crawl."""

    #: A new item, or enough new text, or a link that has led to either.
    NEW = "new"
    #: Another page than all before it, with next to nothing new on it.
    THIN = "thin"
    #: A page that the callback has had, or no page at all.
    NOTHING = "nothing"


@dataclass(slots=True, eq=False)
class Sample:
    """The engine makes it. After that, only its SiteLearner changes it."""

    #: Normalized by the sure rules.
    url: str
    #: As stock Scrapy compares it.
    exact_url: str
    #: Equal for URLs that differ only by guesses.
    loose_url: str
    #: Names its callback.
    receiver: str
    #: What else must be equal for two requests to be one. See ``Visit.scope``.
    scope: str
    #: See ``Visit.key``.
    key: bytes
    #: See Kinds.
    kind: str
    #: The URL of the page that led to it, and how many pages in a row before it added nothing new.
    referer: str = ""
    streak: int = 0
    #: The depth at which its page counts as fetched, where there is a depth limit.
    depth: int = 0
    #: Before it went out: the chance that a neighbour had its page, and in what they differed.
    twin_chance: float = 0.0
    twin_label: str = ""
    #: Its place among the site's samples, from 1. It is 0 until the request goes out.
    number: int = 0

    #: The page that it gave, directly or by a redirect.
    page: Page | None = None
    is_redirect: bool = False
    #: The other URLs that its page names for itself, by their relations such as "shortlink".
    aliases: Mapping[str, str] = field(default_factory=dict)
    #: See ``Items`` and ``template_of``.
    items: int = 0
    item_template: int = 0
    items_have_text: bool = False
    #: None while it is under way.
    gain: Gain | None = None
    #: How many requests its callback has given so far.
    requests: int = 0
    #: How many requests the page that led to it has given, this one included.
    siblings: int = 0
    #: How many new items its callback has given, and how many of its links have given any.
    new_items: int = 0
    led_to_items: int = 0
    #: Whether it has been on the way to a new item.
    is_step: bool = False
    #: Equal for the samples of one page and of its near-duplicates.
    content: int = 0
    #: How many of its page's links have given that same page again.
    links_to_itself: int = 0
    #: The numbers of the earlier samples with which it has been counted as a pair.
    paired: tuple[int, ...] = ()
    #: Kept since they are needed several times. The first key is that of the version of Neighbours.
    neighbour_keys: tuple[int, ...] = (0,)
    _pattern: str = ""

    @property
    def group(self) -> str:
        """Equal for requests of one kind that are about as far from new content."""
        return f"{self.receiver} {self.streak.bit_length()} {self.kind}"

    @property
    def family(self) -> str:
        """Equal for kinds that differ only in the names of their folders.

        ``/ohio/akron/joes-diner`` and ``/utah/provo/als-garage`` are of one family.
        """
        path, _, names = self.kind.partition("?")
        return f"{self.receiver} {path.count('/')} folders ?{names}"

    @property
    def pattern(self) -> str:
        self._pattern = self._pattern or pattern_of(self.url)
        return self._pattern


def url_of(sample: Sample | None) -> str:
    """The URL at which a sample's page was fetched. It is "" where there is no sample."""
    return (sample.page.url if sample.page else sample.exact_url) if sample else ""
