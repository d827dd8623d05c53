"""Token: the few facts that must follow a request through queues and redirects."""

from typing import NamedTuple

from scrapy import Request

#: The token rides in ``meta`` under this key, and is taken off before the callback runs.
TOKEN = "_urlcanon"


class Token(NamedTuple):
    """Stored as a plain tuple, which every queue can serialize."""

    #: The request's number in a journal or among a worker's requests, or 0.
    number: int = 0
    #: Set while it is being downloaded, so that a redirect or a retry shows where it comes from.
    flight: int = 0
    #: See Visit for these two.
    may_drop: bool = True
    settles: bool = True
    #: The exact keys of the requests that redirected to it, joined.
    chain: bytes = b""
    #: The level whose turn it has had, or 0 if it hasn't been postponed.
    level: int = 0
    #: The rule under which the stats count it as saved, while it is kept after being dropped.
    saved_by: str = ""
    #: False once its URLCANON_REWRITE form has been tried.
    may_rewrite: bool = True
    #: The URL of the page that led to it, where the Referer header doesn't tell.
    parent: str = ""
    #: The topic under which it has been set aside.
    topic: str = ""
    #: Its ``carried_data``, once it has gone out. A redirect or a retry keeps that of the spider's
    #: own request, since Scrapy has added headers to it.
    data: str | None = None


#: Format 2 of job folders and Redis keys has this many fields. Format 1 had other ones.
_STORED_FIELDS = 9
_FILTERED, _UNFILTERED = Token(), Token(may_drop=False, settles=False)


def token_of(request: Request) -> Token:
    """A request with no token is a plain one of the spider's. A stored one may lack the last fields."""
    fields = request.meta.get(TOKEN)
    if fields and _STORED_FIELDS <= len(fields) <= len(_FILTERED):
        return Token(*fields)
    return _UNFILTERED if request.dont_filter else _FILTERED


def set_token(request: Request, token: Token) -> None:
    request.meta[TOKEN] = tuple(token)
