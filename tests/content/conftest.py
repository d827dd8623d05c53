import pytest

from scrapy_urlcanon.content.page import Body, BodyFile, Page


@pytest.fixture
def page_at():
    """Makes a page of shop.test from a request target and a body."""
    bodies = BodyFile()

    def make(target, text, kind="html", **fields):
        return Page("http://shop.test" + target, Body(text.encode(), kind, **fields), bodies)

    yield make
    bodies.close()
