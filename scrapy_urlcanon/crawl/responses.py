"""Responses: shows the engine each response and each item, on their way to where they belong."""

import logging
import time
from collections.abc import Mapping
from typing import Any

from itemadapter import ItemAdapter, is_item
from scrapy import Request
from scrapy.http import HtmlResponse, JsonResponse, Response
from scrapy.http.request import NO_CALLBACK

from ..content.madeup import GivenWords
from ..content.page import Body
from ..engine.engine import Engine
from ..learn.requests import Requests
from ..learn.sample import Gain
from .flights import Flight, Flights
from .keys import Keyer
from .meta import BEST_URL, DUPLICATE_OF
from .stats import CrawlStats
from .token import TOKEN

_MAX_RECEIVERS = 8

logger = logging.getLogger("scrapy_urlcanon")


def body_of(response: Response) -> Body | None:
    """None where the body is empty or went to a file."""
    data = getattr(response, "body", b"")
    if not data:
        return None
    # This is several times quicker than the headers' own methods.
    headers = {name.lower(): values for name, values in dict.items(response.headers)}
    date, link = b", ".join(headers.get(b"date", ())), b", ".join(headers.get(b"link", ()))
    if isinstance(response, HtmlResponse):
        return Body(data, "html", response.encoding, date, link, time.time())
    if isinstance(response, JsonResponse):
        # Scrapy may decode the whole body to tell its encoding, which response.json() never does.
        encoding = "ascii" if data.isascii() else response.encoding
        return Body(data, "json", encoding, date, link, time.time())
    return Body(data, "other", link=link)


def _fields_of(item: Any) -> Mapping[str, Any]:
    """Items of two classes differ even if their fields are equal, as an Author and a Tag may."""
    if isinstance(item, dict):
        return item
    return {**ItemAdapter(item), "": hash(type(item))} if is_item(item) else {"": item}


class Responses:
    """Only watches. The one thing that it takes away is an item, under URLCANON_DEDUPE_ITEMS."""

    def __init__(
        self, flights: Flights, engine: Engine, keyer: Keyer, stats: CrawlStats, dedupe_items: bool
    ) -> None:
        self._flights = flights
        self._engine = engine
        self._keyer = keyer
        self._stats = stats
        self._dedupe_items = dedupe_items

    def received(self, response: Response, request: Request) -> Flight | None:
        """Returns the flight that the response belongs to, if any."""
        flight = self._flights.find(request)
        # A middleware's download of its own may carry a copy of the token.
        if flight is None or request.url != flight.request.url or request.callback is NO_CALLBACK:
            return None
        del request.meta[TOKEN]
        self._flights.answer(flight, request)
        if flight.fetch is None:
            return flight
        visit = flight.fetch.visit
        self._stats.answered(request, visit)
        if response.status != 200 or response.url.partition("#")[0] != visit.url.partition("#")[0]:
            return flight
        try:
            flight.reading = reading = self._engine.read(flight.fetch, body_of(response))
        except Exception:  # No fault of ours may cost the spider a page.
            logger.exception("Can't compare a page with the earlier ones.")
            return flight
        request.meta[BEST_URL] = reading.best_url
        if reading.duplicate_of:
            request.meta[DUPLICATE_OF] = reading.duplicate_of
        return flight

    def note_link(self, request: Request, response: Response) -> None:
        flight = self._flights.answered(response.request)
        if not (flight and flight.fetch and flight.reading):
            return
        flight.fetch.site.take_request(flight.fetch.sample)
        receivers, to_itself, made_up = flight.requests
        receiver = self._keyer.receiver(request)
        if receiver not in receivers and len(receivers) < _MAX_RECEIVERS:
            receivers += (receiver,)
        to_itself += receiver == flight.fetch.visit.receiver
        if flight.reading.gain is not Gain.NEW and not made_up:
            flight.words = flight.words or GivenWords(response.url, response.body)
            made_up = flight.words.made_up(request.url)
        flight.requests = Requests(receivers, to_itself, made_up)

    def keeps_item(self, item: Any, response: Response) -> bool:
        flight = self._flights.answered(response.request)
        if flight is None or flight.fetch is None:
            return True
        try:
            fields = _fields_of(item)
            flight.output, is_redundant = self._engine.take_item(
                flight.fetch, flight.reading, flight.output, fields
            )
            if self._dedupe_items and is_redundant():
                self._stats.add("duplicate_items")
                return False
        except Exception:
            logger.exception("Can't compare an item with the earlier ones.")
        return True
