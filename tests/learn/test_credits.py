"""Which requests keep their place as a first try behind a page that added nothing."""

import pytest

from scrapy_urlcanon.learn.credits import Credits
from scrapy_urlcanon.learn.sample import Sample


@pytest.mark.parametrize(("siblings", "tries"), [(1, 3), (12, 0)])
def test_only_a_page_with_few_links_gets_first_tries(siblings, tries):
    credits, covered = Credits(), 0
    for number in range(10):
        url = f"http://example.com/file/{number}?step=2"
        sample = Sample(url, url, url, "parse", "", b"", "/file/*", streak=1, siblings=siblings)
        covered += credits.covers_as_step(sample)
        credits.sent(sample)
    assert covered == tries
