"""URLs and sites to measure on."""

import gzip
import json
import random
import re
from collections import Counter
from functools import cache
from html import escape
from itertools import count, cycle, islice
from pathlib import Path
from string import punctuation
from urllib.parse import quote

from .server import CLOCK, REQUEST_ID


def made_up(size=100_000):
    """Stands in for a real list: a third have a query, and a few need cleaning."""
    rng = random.Random(1)
    tails = [
        "",
        "",
        "/",
        "/",
        ".html",
        ".html",
        "?id={}",
        "?page=2&id={}",
        "?id={}&utm_source=feed",
    ]
    for n in range(size):
        name = "caf%c3%a9" if n % 50 == 0 else "story"
        yield f"https://www.site{rng.randrange(20_000)}.test/news/{name}-{n}" + rng.choice(
            tails
        ).format(n)


def read(path):
    return list(made_up()) if path == "made-up" else Path(path).read_text("utf-8").splitlines()


@cache
def _absolute(path):
    """Cached, so that freeing the list doesn't upset a measurement of memory."""
    return [url for url in read(path) if url.startswith(("http://", "https://"))]


def many(path, size):
    """The list over and over, each time on new hosts."""
    urls = _absolute(path)
    return islice((url.replace("://", f"://r{lap}.", 1) for lap in count() for url in urls), size)


def _haproxy_line(url):
    return (
        "Jan  4 12:14:14 proxy haproxy[143]: 192.0.2.7:33317 [04/Jan/2027:12:14:14.655] web app/one"
        f' 10/0/30/69/109 200 2750 - - ---- 1/1/1/1/0 0/0 "GET {quote(url, safe=punctuation)} HTTP/2.0"'
    )


def write(path, urls):
    """Save URLs in the format that the path's extension names."""
    kind = path.name.split(".")[1]
    start, line, end = {
        "txt": ("", lambda url: url, ""),
        "csv": ("Address,Status\n", lambda url: '"{}",200'.format(url.replace('"', '""')), ""),
        "jsonl": ("", lambda url: json.dumps({"url": url, "status": 200}), ""),
        "json": (
            "[\n",
            lambda url: json.dumps({"url": url, "status": 200}) + ",",
            '{"url": null}]',
        ),
        "har": (
            '{"log": {"version": "1.2", "entries": [\n',
            lambda url: json.dumps({"request": {"method": "GET", "url": url}}) + ",",
            '{"request": {"method": "GET", "url": "http://site.test/"}}]}}',
        ),
        "log": ("", _haproxy_line, ""),
        "xml": ("<urlset>\n", lambda url: f"<url><loc>{escape(url)}</loc></url>", "</urlset>"),
    }[kind]
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as file:
        file.write(start)
        file.writelines(line(url) + "\n" for url in urls)
        file.write(end)
    return path


def commonest_hosts(path):
    found = (re.match(r"https?://([a-z0-9.-]+\.[a-z]+)/", url) for url in read(path))
    return [host for host, _ in Counter(match[1] for match in found if match).most_common(1000)]


def rules(hosts, size):
    """Hand rules of five kinds, spread evenly over the hosts."""
    for n, host in zip(range(size), cycle(hosts)):
        yield {"site": host} | [
            {"param": f"p{n}"},
            {"path": f"/s{n}/*", "param": "from"},
            {"path": f"/s{n}", "only_params": ["q", "page"]},
            {"match": f"/s{n}/{{rest:path}}", "same_as": "/{rest}"},
            {"match": f"/s{n}/{{slug}}_{{id:int}}/", "same_as": f"/s{n}/{{id}}/"},
        ][n % 5]


def write_site(folder, pages, links=0, queries=("",), paragraphs=0):
    """A tree of static pages, in which a page links to each child once with each of ``queries``.

    Each page has ``links`` more links, to pages that others link to.
    """
    rng = random.Random(1)
    text = "<p>A line of <b>ordinary</b> length, with <i>some</i> markup.</p>" * paragraphs
    for n in range(pages):
        children = [
            f"{child}.html" + query.format(page=child, parent=n)
            for child in range(4 * n + 1, min(4 * n + 5, pages))
            for query in queries
        ]
        others = [
            f"{rng.randrange(min(40, pages))}.html#part-{rng.randrange(30)}" for _ in range(links)
        ]
        anchors = "".join(
            f'<p>Some words on <a href="{href}">this</a>.' for href in children + others
        )
        Path(folder, f"{n}.html").write_text(f"<!doctype html><h1>Page {n}</h1>{text}{anchors}")


def write_api(folder, pages, records=1000):
    """The pages of a JSON API. No two share a record, and each answer has a new request id."""
    seller = {"type": "business", "country": "Germany", "rating": 4.5}
    same = {"currency": "EUR", "status": "active", "tags": ["new", "sale", "eco"], "seller": seller}
    for n in range(pages):
        ids = range(n * records, (n + 1) * records)
        data = [{"id": at, "name": f"Item {at}", "price": at % 997, **same} for at in ids]
        answer = {"request_id": REQUEST_ID, "data": data}
        Path(folder, f"{n}.json").write_text(json.dumps(answer))


def write_large_pages(folder, pages, rows=2000):
    """A tree of different pages, which all have the same title and heading, and show the time.

    Four pages have a second URL, from which the add-on can learn that the time is noise.
    """
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghiklmnoprstuw", k=7)) for _ in range(5000)]
    menu = "".join(f"<li>{word}</li>" for word in words[:100])
    for n in range(pages):
        links = [f"{child}.html" for child in range(4 * n + 1, min(4 * n + 5, pages))]
        links += [f"{link}?utm_source=menu" for link in links] * (n == 0)
        table = "".join(
            f"<tr><td>{n * rows + row}</td><td>{' '.join(rng.choices(words, k=6))}</td>"
            "<td>In stock</td></tr>"
            for row in range(rows)
        )
        Path(folder, f"{n}.html").write_text(
            f"<!doctype html><title>Catalogue</title><h1>Catalogue</h1><ul>{menu}</ul>"
            f"<p>It is now {CLOCK}.</p><table>{table}</table>"
            + "".join(f'<a href="{link}">More</a>' for link in links)
        )
