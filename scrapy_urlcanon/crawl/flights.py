"""Flights: the requests that have gone out and have not yet ended."""

import random
import time
from dataclasses import dataclass
from itertools import count

from scrapy import Request

from ..content.madeup import GivenWords
from ..engine.observation import Output, Reading, Redirect
from ..engine.visit import Fetch
from ..learn.requests import Requests
from .token import TOKEN, Token, token_of

#: For this many seconds, a request under way may hold back those of its domain that are postponed
#: further than itself, since its links may be better.
HOLD_BACK = 5.0


@dataclass(slots=True)
class Flight:
    """A request from the moment it goes out until all its callback's output is handled."""

    request: Request
    token: Token
    #: None for a request that is judged as stock Scrapy judges it.
    fetch: Fetch | None
    started: float
    #: Under URLCANON_REWRITE: the spider's own request, which is sent if this one fails.
    original: Request | None = None
    #: The request that its response names. A middleware may have made that a copy.
    answered_as: Request | None = None
    #: Whether a middleware has made another request of it, such as a retry.
    is_reissued: bool = False
    #: The parts of its Observation, as they come in.
    reading: Reading | None = None
    redirect: Redirect | None = None
    output: Output = Output()
    requests: Requests = Requests()
    #: Its page's words, once they have been needed.
    words: GivenWords | None = None


class Flights:
    """Finds a flight by the token that its request carries, or by its response's request."""

    def __init__(self) -> None:
        self._by_number: dict[int, Flight] = {}
        # A callback may yield its own request, which can go out again before the callback ends.
        self._numbers_of: dict[Request, list[int]] = {}
        self._answered: dict[Request | None, Flight] = {}
        self._numbers = count(random.getrandbits(48) + 1)

    def __bool__(self) -> bool:
        return bool(self._by_number)

    def start(
        self, request: Request, token: Token, fetch: Fetch | None, original: Request | None
    ) -> None:
        number = next(self._numbers)
        request.meta[TOKEN] = (token[0], number, *token[2:])
        self._by_number[number] = Flight(request, token, fetch, time.monotonic(), original)
        self._numbers_of.setdefault(request, []).append(number)

    def find(self, request: Request) -> Flight | None:
        return self._by_number.get(token_of(request).flight)

    def answer(self, flight: Flight, request: Request) -> None:
        flight.answered_as = request
        self._answered[request] = flight

    def answered(self, request: Request | None) -> Flight | None:
        return self._answered.get(request)

    def end(self, request: Request) -> Flight | None:
        """None for a request that didn't come from the scheduler, such as one for robots.txt."""
        if (numbers := self._numbers_of.get(request)) is None:
            return None
        if len(numbers) == 1:
            del self._numbers_of[request]
        flight = self._by_number.pop(numbers.pop(0))
        if self._answered.get(flight.answered_as) is flight:
            del self._answered[flight.answered_as]
        return flight

    def levels(self) -> dict[str, list[int]]:
        """For each domain, the levels of the requests that went out a moment ago."""
        since = time.monotonic() - HOLD_BACK
        levels: dict[str, list[int]] = {}
        for flight in self._by_number.values():
            if flight.fetch and flight.started > since:
                levels.setdefault(flight.fetch.visit.domain, []).append(flight.token.level)
        return levels

    def domains(self) -> list[str]:
        """The domain of each request under way, the latest last."""
        return [flight.fetch.visit.domain for flight in self._by_number.values() if flight.fetch]
