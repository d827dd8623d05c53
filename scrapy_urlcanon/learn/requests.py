"""Requests: what the learner needs to know of the requests that one response's callback gave."""

from typing import NamedTuple


class Requests(NamedTuple):
    """Exact duplicates count too."""

    #: The first few callbacks that they name.
    receivers: tuple[str, ...] = ()
    #: How many of them go back to the callback that gave them.
    to_itself: int = 0
    #: Where the page seemed to add nothing: a word of their URLs that the spider made up.
    made_up: str = ""
