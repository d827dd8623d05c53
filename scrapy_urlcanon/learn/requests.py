"""Requests: what the learner needs to know of the requests that one response's callback gave."""

from typing import NamedTuple


class Requests(NamedTuple):
    """Exact duplicates count too."""

    #: The first few callbacks that they name.
    receivers: tuple[str, ...] = ()
    #: How many of them go back to the callback that gave them.
    to_itself: int = 0
    #: Whether one asks for the same page again with a token that the spider made up, as in
    #: ``/job/7?_=1799120000``. Such a poll is no link of the site's.
    has_poll: bool = False
