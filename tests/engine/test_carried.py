"""Which requests carry the same data."""

import pytest
from scrapy import Request

from scrapy_urlcanon.crawl.carried import carried_data


def data(**fields):
    return carried_data(Request("http://shop.test/", **fields))


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"priority": 5, "dont_filter": True},
        {"meta": {"depth": 2, "link_text": "More", "download_slot": "a", "redirect_urls": ["/a"]}},
        {"meta": {"normalized_url": "a", "urlcanon_url": "a", "urlcanon_duplicate_of": "a"}},
        {"headers": {"Referer": "http://shop.test/a"}},
    ],
)
def test_bookkeeping_is_no_data(fields):
    assert data(**fields) == ""


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"cb_kwargs": {"a": 1, "b": (2, "c")}}, {"cb_kwargs": {"b": (2, "c"), "a": 1}}),
        ({"meta": {"a": 1, "depth": 1}}, {"meta": {"a": 1, "depth": 2}}),
        ({"headers": {"X-Key": "1", "Referer": "a"}}, {"headers": {"X-Key": "1", "Referer": "b"}}),
        ({"cookies": {"a": "1"}}, {"cookies": {"a": "1"}}),
    ],
)
def test_equal_data(ours, theirs):
    assert data(**ours) == data(**theirs) != ""


def test_each_value_and_each_place_is_other_data():
    places = "cb_kwargs", "meta", "headers", "cookies"
    found = [data(**{place: {name: v}}) for place in places for name in "ab" for v in "12"]
    found += [data(cb_kwargs={"a": value}) for value in (1, True, None, (1,))]
    assert len({*found, ""}) == len(found) + 1


@pytest.mark.parametrize("place", ["cb_kwargs", "meta"])
@pytest.mark.parametrize("value", [[], {}, ([],), object()], ids=["list", "dict", "nested", "any"])
def test_an_object_that_may_change_is_like_no_other(place, value):
    assert data(**{place: {"a": value}}) != data(**{place: {"a": value}})
