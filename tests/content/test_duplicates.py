import pytest

from scrapy_urlcanon.content.compare import Comparer
from scrapy_urlcanon.content.duplicates import DuplicateFinder
from scrapy_urlcanon.content.page import Body, BodyFile, Page
from scrapy_urlcanon.content.signature import PagePart


@pytest.fixture
def make():
    bodies = BodyFile()
    yield lambda body: Page("http://shop.test/p", Body(body.encode(), "html"), bodies)
    bodies.close()


def test_each_of_many_variants_with_one_text_is_found_again(make):
    finder = DuplicateFinder(Comparer())
    pages = [make(f"<h1>Lamp</h1><img src=/c{n % 10}.jpg><!-- {n} -->") for n in range(20)]
    for page in pages:
        finder.add("shop.test", page)
    assert [page.original for page in pages] == [None] * 10 + pages[:10]


def test_under_a_selector_an_old_page_is_found_by_its_title(make):
    finder = DuplicateFinder(Comparer(lambda url: PagePart("main")))
    pages = [make(f"<h1>Lamp {n}</h1><main>Lamp {n}</main>") for n in range(50)]
    for page in pages:
        finder.add("shop.test", page)
    again = make("<h1>Lamp 3</h1><main>Lamp 3, which you have seen</main>")
    assert pages[3] in finder.with_same_heading("shop.test", again)
