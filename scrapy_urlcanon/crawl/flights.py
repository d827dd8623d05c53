"""Flights: the requests that have gone out and have not yet ended."""

import random
import time
from dataclasses import dataclass
from itertools import count

from scrapy import Request

from ..engine.visit import Visit
from .token import TOKEN, Token, token_of

#: For this many seconds, a request under way holds back those postponed further than itself,
#: since its links may be better.
HOLD_BACK = 5.0


@dataclass(slots=True)
class Flight:
    """A request from the moment it goes out until all its callback's output is handled."""

    request: Request
    token: Token
    visit: Visit | None
    started: float
    #: Under URLCANON_REWRITE: the spider's own request, which is sent if this one fails.
    original: Request | None = None
    #: Whether it has led to a response or another request, and whether that had status 200.
    is_answered: bool = False
    has_page: bool = False
    #: Whether a copy of it has been set aside, and so is pending in its place.
    is_kept: bool = False


class Flights:
    """Finds a flight by its request, or by the token that a copy of that request carries."""

    def __init__(self) -> None:
        self._by_number: dict[int, Flight] = {}
        # A callback may yield its own request, which can go out again before the callback ends.
        self._numbers_of: dict[Request, list[int]] = {}
        self._numbers = count(random.getrandbits(48) + 1)

    def __bool__(self) -> bool:
        return bool(self._by_number)

    def start(
        self, request: Request, token: Token, visit: Visit | None, original: Request | None
    ) -> None:
        number = next(self._numbers)
        request.meta[TOKEN] = (token[0], number, *token[2:])
        self._by_number[number] = Flight(request, token, visit, time.monotonic(), original)
        self._numbers_of.setdefault(request, []).append(number)

    def find(self, request: Request) -> Flight | None:
        return self._by_number.get(token_of(request).flight)

    def end(self, request: Request) -> Flight | None:
        """None for a request that didn't come from the scheduler, such as one for robots.txt."""
        if (numbers := self._numbers_of.get(request)) is None:
            return None
        if len(numbers) == 1:
            del self._numbers_of[request]
        return self._by_number.pop(numbers.pop(0))

    def hold_back(self, level: int) -> bool:
        """Whether the requests that are postponed at a level should wait for one under way."""
        since = time.monotonic() - HOLD_BACK
        return any(f.token.level < level and f.started > since for f in self._by_number.values())
