"""Whose turn it is among the postponed requests."""

import pytest
from scrapy import Request

from scrapy_urlcanon.crawl.postponed import SHARE, PostponedRequests
from scrapy_urlcanon.crawl.token import token_of
from scrapy_urlcanon.engine.topics import group_of, kept_topic, postponed_topic
from scrapy_urlcanon.engine.visit import LAST_LEVEL
from scrapy_urlcanon.store.aside import Codec
from scrapy_urlcanon.store.store import Store


def topic(name):
    """A request named "a2x" has domain a, level 2 and group x. Any more only tells it apart."""
    return postponed_topic(int(name[1]), group_of(name[0], name[2]))


def request(name):
    return Request(f"http://shop.test/{name}")


def name_of(request):
    return request and request.url.rpartition("/")[2]


@pytest.fixture
def store():
    return Store(Codec(None, None, lambda request: False))


def filled(store, names):
    postponed = PostponedRequests(store, concurrency=2)
    for name in names.split():
        postponed.postpone(topic(name), request(name))
    return postponed


def drain(postponed):
    return " ".join(map(name_of, iter(lambda: postponed.take_next({}), None)))


@pytest.mark.parametrize(
    ("names", "order"),
    [
        ("a3x a1x a2x", "a1x a2x a3x"),
        ("a1x1 a1x2 a1x3", "a1x1 a1x2 a1x3"),
        ("a1x1 a1x2 a1y1 a1y2", "a1x1 a1y1 a1x2 a1y2"),
        ("a1x1 a1x2 a1x3 b5x1 b5x2", "a1x1 b5x1 a1x2 b5x2 a1x3"),
    ],
    ids=["lower levels first", "oldest first", "groups take turns", "domains take turns"],
)
def test_order(store, names, order):
    postponed = filled(store, names)
    assert postponed
    assert drain(postponed) == order
    assert not postponed


@pytest.mark.parametrize(
    ("names", "under_way", "taken"),
    [
        ("a2x", {"a": [2]}, "a2x"),
        ("a2x", {"a": [3]}, "a2x"),
        ("a5x", {"a": [0, 2]}, "a5x"),
        ("a5x", {"a": [0, 2, 2]}, None),
        ("a1x", {"a": [0, 2, 2]}, "a1x"),
        ("a6x", {"a": [0, 6]}, None),
        ("a2x b5x", {"a": [2]}, "b5x"),
        ("a2x b5x", {"a": [2, 2], "b": [5]}, "b5x"),
        ("a6x b7x", {"a": [0], "b": [7]}, "b7x"),
    ],
)
def test_what_is_in_flight_decides(store, names, under_way, taken):
    assert name_of(filled(store, names).take_next(under_way)) == taken


@pytest.mark.parametrize(("busy", "taken"), [("a", "b1x"), ("ab", None)])
def test_an_idle_domain_gets_its_best_request(store, busy, taken):
    assert name_of(filled(store, "a1x b3x b1x").take_for_idle_domain(set(busy))) == taken


def test_a_request_has_its_turn_in_its_token(store):
    token = token_of(filled(store, "a2x").take_next({}))
    assert (token.topic, token.level) == (topic("a2x"), 2)


def test_a_steady_share_runs_early_and_is_not_postponed_again(store):
    postponed, levels = filled(store, "a2x " * 9), {}
    for turn in range(1, 3 * SHARE + 1):
        if early := postponed.take_early():
            levels[turn] = token_of(early).level
        postponed.count_fetch(was_postponed=bool(early))
    assert levels == dict.fromkeys([SHARE, 2 * SHARE, 3 * SHARE], LAST_LEVEL)


@pytest.mark.parametrize(("level", "order"), [(1, "a4y a2x"), (3, "a2x a4y"), (5, "a2x a4y")])
def test_a_group_advances(store, level, order):
    postponed = filled(store, "a2x a4y")
    postponed.advance(group_of("a", "y"), level)
    assert postponed.take_early() is None
    assert drain(postponed) == order


def test_a_topic_stops_waiting_until_one_of_its_requests_is_postponed_again(store):
    postponed = filled(store, "a4y1 a4y2 a4y3 a2x")
    postponed.advance(group_of("a", "y"), 0)
    assert name_of(postponed.take_early()) == "a4y1"
    postponed.postpone(topic("a5y"), postponed.take_early())
    assert postponed.take_early() is None
    assert drain(postponed) == "a2x a4y3 a4y2"


def test_what_is_released_is_decided_on_at_once(store):
    postponed = filled(store, "a1x")
    store.set_aside(kept_topic("a"), request("kept"))
    postponed.release(kept_topic("a"))
    released = postponed.take_early()
    assert (name_of(released), token_of(released).level) == ("kept", 0)
    assert postponed.take_early() is None


def test_workers_share_the_requests_of_one_store(store):
    first = filled(store, "a1x a2x")
    second = filled(store, "b1x")
    assert name_of(second.take_next({})) == "a1x"
    assert drain(first) == "a2x"
    first.find_topics()
    assert (drain(first), drain(second)) == ("b1x", "")


def test_all_are_taken_but_those_that_were_dropped(store):
    store.set_aside(kept_topic("a"), request("kept"))
    assert sorted(map(name_of, filled(store, "a1x b2y").take_all())) == ["a1x", "b2y"]
