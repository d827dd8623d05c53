"""What the engine is told of a response, and the effects with which it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from ..content.items import Items
from ..learn.requests import Requests
from ..learn.sample import Gain, Sample
from ..rules.evidence import Evidence
from .visit import Fetch


class Reading(NamedTuple):
    """What the engine makes of a response with status 200, before its callback runs."""

    #: What the page alone adds to the crawl.
    gain: Gain
    #: The key for its page, the URL that it declares canonical, and the earlier URL with its content.
    best_url: str
    canonical: str = ""
    duplicate_of: str = ""


class Output(NamedTuple):
    """The items that a response's callback has given so far."""

    items: Items = Items()
    #: The earlier request whose callback gave one of those items too.
    giver: Sample | None = None


class Redirect(NamedTuple):
    page_url: str
    #: False where the crawl has already asked for the target.
    is_followed: bool


class Observation(NamedTuple):
    """All that came of one request. The engine learns from nothing else."""

    fetch: Fetch
    #: False where a middleware refused the request, or its download failed.
    is_answered: bool = False
    #: None unless the status was 200.
    reading: Reading | None = None
    redirect: Redirect | None = None
    output: Output = Output()
    requests: Requests = Requests()


class Effects(NamedTuple):
    """What the caller must do once the engine has been told something."""

    #: Ask again about the requests that wait for these keys.
    wake: Sequence[bytes] = ()
    #: Ask again about the requests that were dropped and kept under these topics.
    release: Sequence[str] = ()
    #: The requests of each of these groups now have the turn of this lower level.
    advance: Sequence[tuple[str, int]] = ()
    #: The rules that have been confirmed, or refuted.
    changed_rules: Sequence[Evidence] = ()
    #: The patterns of traps that have been found, and that only "apply" would end.
    traps: Sequence[str] = ()
    #: For the report: the earlier URL whose page the response was, or nearly.
    same_as: str = ""
