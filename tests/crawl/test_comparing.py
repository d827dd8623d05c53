"""Crawls in which noise stands right beside what tells two pages apart."""

from hashlib import sha1
from itertools import cycle

from ..harness import page
from .shop import WORDS, run, shop


def test_a_sponsored_row_hides_no_page_of_a_list():
    cursors = [sha1(bytes([n])).hexdigest() for n in range(20)]
    ads, served = cycle(["lamp", "sofa", "desk", "rug", "vase"]), set()

    def render(path, params):
        if path != "/list":
            served.add(path)
            return page(path, extra=WORDS)
        n = cursors.index(params.get("after", cursors[0]))
        rows = [f"/ad/{next(ads)}", *(f"/job/{4 * n + row}" for row in range(4))]
        items = "".join(f'<li><a href="{row}">{row}</a></li>' for row in rows)
        more = [f"/list?after={cursor}" for cursor in cursors[n + 1 : n + 2]]
        return page("Jobs", *more, extra=f"<ul>{items}</ul>{WORDS * 5}")

    run(shop(["/list"], render))
    assert served >= {f"/job/{n}" for n in range(80)}
