"""The levels that the forecast gives, after a site's earlier answers."""

from itertools import count

from scrapy_urlcanon.content.page import Body, BodyFile, Page
from scrapy_urlcanon.learn.credits import Credits
from scrapy_urlcanon.learn.forecast import DUPLICATES, THIN, Forecaster
from scrapy_urlcanon.learn.gains import Gains
from scrapy_urlcanon.learn.sample import Gain, Sample


def sample(kind, number, twin_chance=0.0):
    url = f"http://calendar.example/{kind}?n={number}"
    return Sample(url, url, url, "parse", "parse", b"", f"/{kind}?n", twin_chance=twin_chance)


def after_a_calendar(gives_items):
    """All days were thin. One month in four was new, and the others were duplicates."""
    gains, numbers = Gains(), count()
    forecaster = Forecaster(gains, Credits())
    answers = [("day", Gain.THIN), ("month", Gain.NEW), *[("month", Gain.NOTHING)] * 3]
    for kind, gain in answers * 20:
        one = sample(kind, next(numbers), twin_chance=0.3)
        one.page, one.gain = Page(one.url, Body(b"text", "other"), BodyFile()), gain
        if gives_items and gain is Gain.NEW:
            one.new_items = 1
            gains.note_item(one)
        forecaster.take(one, [one])
    return {kind: forecaster.level(sample(kind, -1, 0.3), twins=0) for kind in ("day", "month")}


def test_a_fair_chance_of_a_new_item_goes_before_thin_pages():
    levels = after_a_calendar(gives_items=True)
    assert levels["month"] < levels["day"] and levels["day"] in THIN


def test_without_items_likely_duplicates_go_after_thin_pages():
    levels = after_a_calendar(gives_items=False)
    assert levels["day"] in THIN and levels["month"] in DUPLICATES
