"""A paused job goes on under a Scrapy whose fingerprint has changed."""

import pytest
from scrapy.utils.request import RequestFingerprinter

from .webs import DEFAULT, Reader, article, both_orders, run


def ladder(url):
    number = int(url.rpartition("/")[2] or 0)
    near = (n for n in (number // 2, 2 * number + 1, 2 * number + 2) if 0 < n < 60)
    return article(f"step {number}", *(f"/step/{n}" for n in near))


class Regional(Reader):
    def parse(self, response):
        yield from self.items(response)
        yield from response.follow_all(css="a", meta=self.link_meta)
        if response.url.endswith("/step/59") and self.regions:
            for region in self.regions:
                yield response.follow("/step/1", meta={"region": region})


@both_orders
@pytest.mark.parametrize("link_meta", [{}, {"section": "steps"}], ids=["bare", "meta"])
def test_a_paused_job_goes_on_and_honours_the_new_fingerprint(
    order, link_meta, tmp_path, monkeypatch
):
    job = order | {"JOBDIR": str(tmp_path)}
    arguments = {"spider": Regional, "link_meta": link_meta}
    first = run(ladder, DEFAULT, job, budget=12, regions=(), **arguments)
    assert not first.has_ended

    old = RequestFingerprinter.fingerprint

    def fingerprint(self, request):
        """Has other bytes for every request, and reads one more meta key."""
        return old(self, request)[::-1] + request.meta.get("region", "").encode()

    monkeypatch.setattr(RequestFingerprinter, "fingerprint", fingerprint)
    second = run(ladder, DEFAULT, job, regions=("north", "south"), **arguments)
    regional = [one.meta["region"] for one in second.sent if "region" in one.meta]
    steps = [url for url in first.urls + second.urls if url != "/"]
    assert sorted(regional) == ["north", "south"]
    assert len(set(steps)) == 59 and len(steps) == 59 + 2
