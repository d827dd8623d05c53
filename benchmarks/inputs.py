"""URLs and sites to measure on."""

import gzip
import json
import random
from html import escape
from itertools import count, islice
from pathlib import Path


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


def many(path, size):
    """The list over and over, each time on new hosts."""
    urls = [url for url in read(path) if url.startswith(("http://", "https://"))]
    return islice((url.replace("://", f"://r{lap}.", 1) for lap in count() for url in urls), size)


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
        "xml": ("<urlset>\n", lambda url: f"<url><loc>{escape(url)}</loc></url>", "</urlset>"),
    }[kind]
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8") as file:
        file.write(start)
        file.writelines(line(url) + "\n" for url in urls)
        file.write(end)
    return path


def write_site(folder, pages, links, query="", paragraphs=0):
    """A tree of static pages, each with ``links`` more links to pages that others link to."""
    rng = random.Random(1)
    folder.mkdir()
    text = "<p>A line of <b>ordinary</b> length, with <i>some</i> markup.</p>" * paragraphs
    for n in range(pages):
        children = [f"{child}.html{query}" for child in range(4 * n + 1, min(4 * n + 5, pages))]
        others = [f"{rng.randrange(40)}.html#part-{rng.randrange(30)}" for _ in range(links)]
        anchors = "".join(
            f'<p>Some words on <a href="{href}">this</a>.' for href in children + others
        )
        (folder / f"{n}.html").write_text(f"<!doctype html><h1>Page {n}</h1>{text}{anchors}")
