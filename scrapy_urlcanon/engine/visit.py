"""What the engine is told of a request and of its answer, and what it says in return."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..content.page import Page
from ..learn.sample import Sample
from ..learn.site import SiteLearner
from ..rules.evidence import Evidence, Source

#: Postponed requests wait at levels 1 to this. The higher the level, the later they are fetched.
LAST_LEVEL = 5


@dataclass(slots=True, eq=False)
class Visit:
    """A request that has left the queue. It is the same object until the request has ended."""

    #: As the spider wrote it; as stock Scrapy compares it; after the sure and listed rules and
    #: any trusted guesses; and after all guesses.
    url: str
    exact_url: str
    page_url: str
    normalized_url: str
    #: Equal for requests that the sure and listed rules make one, if they also have one scope.
    key: bytes
    #: Names the callback, and for a CrawlSpider the rule.
    receiver: str = ""
    #: The receiver, and all else that keeps requests apart: cookie jar, method and body.
    scope: str = ""
    #: Its depth where DEPTH_LIMIT is set, since a page that is fetched deeper leads to fewer pages.
    depth: int = 0
    #: The URL of the page that led to it, where that is known.
    referer: str = ""
    #: False for a redirect, a retry and a request with dont_filter. Those always go out.
    may_drop: bool = True
    may_postpone: bool = True
    #: Whether its answer makes the page count as fetched for its other spellings. False with
    #: dont_filter, and after a redirect from another page.
    settles: bool = True
    #: The level from which it comes back, or 0 if it hasn't been postponed.
    level: int = 0
    #: Set for a skipped request that goes out after all, as its rule's last check.
    is_last_check: bool = False

    # The engine fills in the rest.
    domain: str = ""
    #: The keys that other requests wait for until this one has ended.
    claims: list[bytes] = field(default_factory=list)
    learner: SiteLearner | None = None
    sample: Sample | None = None
    #: The rules by which it is a page that has been fetched, and that page if it is at hand.
    rules: list[Evidence] = field(default_factory=list)
    twin: Page | None = None
    #: Whether it is fetched to test those rules, or else whether "apply" would have skipped it.
    is_check: bool = False
    is_skippable: bool = False
    #: Whether a built-in guess relates it to a fetched URL.
    is_guessed: bool = False
    has_ended: bool = False

    @property
    def is_listed_check(self) -> bool:
        return bool(self.rules) and self.rules[0].source is Source.LISTED


class Fetch:
    """Send the request."""


class Drop(NamedTuple):
    """Don't send the request, since its page has been fetched."""

    #: The rule's name in the stats, and the very rule in words.
    name: str
    rule: str
    #: Where to keep the request in case the rule is withdrawn. Empty where it can't be.
    topic: str = ""
    #: True where an inferred rule skips it, rather than a sure or listed one.
    is_inferred: bool = False


class Postpone(NamedTuple):
    """Ask again once the requests of all lower levels are gone."""

    level: int
    #: The rule behind it, or other words that say why.
    reason: str


class Wait(NamedTuple):
    """Ask again once the request that has claimed ``key`` has ended."""

    key: bytes


def kept_topic(domain: str | None, name: str = "") -> str:
    """Where requests are kept that a domain's rules have dropped. None gives what all start with."""
    return "kept " if domain is None else f"kept {domain} {name}"


Decision = Fetch | Drop | Postpone | Wait
FETCH = Fetch()


class Outcome(NamedTuple):
    """What the engine makes of a response."""

    #: False where the callback has had this page, and should not get it again.
    deliver: bool = True
    #: The earlier URL that gave the same content.
    duplicate_of: str | None = None
    #: Whether that content went to the same callback.
    is_repeat: bool = False
    #: Where to keep the request of a page that isn't delivered, in case a rule is withdrawn.
    topic: str = ""
