"""What the audit can say of a URL, in the words of a site's owner."""

from typing import NamedTuple


class Topic(NamedTuple):
    """Its title also names the table's filter for it."""

    title: str
    #: Empty where there is nothing to fix.
    remedy: str = ""
    #: What stands between an example and the URL that is shown with it.
    relation: str = ""
    #: Whether it is fixed in the links to a URL, so that the table lists each of those.
    is_in_links: bool = True


BROKEN = Topic(
    "Broken links",
    "These URLs answer with an error such as 404. Correct or remove the links, or redirect each "
    "URL to the page that took its place.",
)
SERVER_ERROR = Topic(
    "Server errors",
    "The server failed on these URLs. Its error log says why. Search engines drop pages that keep "
    "failing.",
)
NO_ANSWER = Topic(
    "Links that gave no answer",
    "The download failed, as when a server is down or too slow. Open them in a browser, and remove "
    "the links to those that are gone.",
)
REDIRECT = Topic(
    "Links that redirect",
    "Link straight to the URL where the redirect ends. That saves each visitor a request.",
    "redirects to",
)
REDIRECT_CHAIN = Topic(
    "Links that redirect more than once",
    "Redirect in one step, and link straight to the URL where the redirects end.",
    "ends at",
)
REDIRECT_LOOP = Topic(
    "Redirects that never end",
    "These redirects go round in a circle, so nobody reaches a page. Correct the server's rules.",
    "redirects to",
)
TRAP = Topic(
    "Links that lead on without end",
    "These links kept leading to pages with nothing new, as an endless calendar does. Give them "
    "an end, or forbid them in robots.txt.",
)

_SAME = "is the same page as"
#: By the name of the rule that drops the parameter.
LISTED = {
    "tracking": Topic(
        "Tracking parameters in links",
        "Take parameters such as utm_source off the site's own links. Each gives a page one more "
        "URL, and can hide where a visitor really came from.",
        _SAME,
    ),
    "session-ids": Topic(
        "Session ids in links",
        "Keep the session in a cookie. In a link, it gives each page a new URL on every visit, and "
        "whoever gets the link may get the session.",
        _SAME,
    ),
}
SPELLING = Topic(
    "One page with and without a final slash or index file",
    "Choose one spelling, such as /shop/, use it in all links, and redirect the others to it.",
    _SAME,
)
ORIGIN = Topic(
    "One page on several hosts, or on both http and https",
    "Choose one host and https, and redirect the others to it.",
    _SAME,
)
PATH = Topic(
    "One page under different paths",
    "Choose one URL for each page and link to that. Redirect the others to it, or name it in their "
    "canonical tags.",
    _SAME,
)


def needless_parameter(name: str) -> Topic:
    return Topic(
        f"The parameter “{name}” makes duplicates",
        "It didn't change these pages. Leave it out of the links and of the canonical tags.",
        _SAME,
    )


def duplicates_by(rule: str) -> Topic:
    return Topic(
        f"Duplicates by the rule “{rule}”",
        "The crawl took these for pages that it had. Link to each page by one URL.",
        _SAME,
    )


def _tag(title: str, remedy: str = "", relation: str = "names") -> Topic:
    return Topic(title, remedy, relation, is_in_links=False)


# Each fetched page is under exactly one of these.
NO_TAG = _tag("No canonical tag, and none needed")
NAMES_ITSELF = _tag("Canonical tags that name their own URL")
NAMES_SAME_PAGE = _tag("Canonical tags that name the same page")
UNCHECKED = _tag("Canonical tags that the crawl couldn't check")
TAG_MISSING = _tag(
    "Duplicates without a canonical tag",
    'These pages have several URLs, and don\'t say which to list. Add <link rel="canonical"> with '
    "the same URL to every copy.",
    _SAME,
)
TAGS_DISAGREE = _tag(
    "Duplicates whose canonical tags disagree",
    "Copies of one page name different URLs, often each its own. Name the same URL in all of them.",
)
NAMES_OTHER_PAGE = _tag(
    "Canonical tags that name other content",
    "The crawl found different content at the URL that these pages name, so search engines may "
    "ignore the tag or leave the page out. Unless that is intended, let each page name itself.",
)
NAMES_REDIRECT = _tag(
    "Canonical tags that name a redirect", "Name the URL where the redirect ends."
)
NAMES_ERROR = _tag(
    "Canonical tags that name an error", "Name a URL that works, such as the page's own."
)
NAMES_FORBIDDEN = _tag(
    "Canonical tags that name a URL which robots.txt forbids",
    "Search engines can't read the URL that these pages name. Allow it, or name another.",
)
TAGS_CHAINED = _tag(
    "Chained canonical tags",
    "The page that these name has a tag that names yet another URL. Name the last one directly.",
)
