"""The record of a crawl, and the figures that follow from it."""

import csv
import json
from dataclasses import astuple, dataclass
from itertools import accumulate
from math import inf
from pathlib import Path


@dataclass
class Download:
    """One request that reached the server. Its status is 0 if no response came."""

    url: str
    status: int
    redirect: str
    digest: str
    #: Whether this was the first download to give the callback this text.
    new: bool = False
    callback: bool = False
    #: The names of the items that were exported from this download, with a bar after each.
    items: str = ""


def write_downloads(path, downloads):
    seen = set()
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(Download.__annotations__)
        for download in downloads:
            if download.callback and download.digest not in seen:
                download.new = True
                seen.add(download.digest)
            writer.writerow(astuple(download))


class Crawl:
    """A finished crawl, read from ``STEM.tsv`` and ``STEM.json``."""

    def __init__(self, stem):
        stats = json.loads(Path(f"{stem}.json").read_text())
        with open(f"{stem}.tsv", encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))
        self.requests = stats["downloader/request_count"]
        self.complete = stats["finish_reason"] == "finished"
        self.errors = stats.get("log_count/ERROR", 0)
        self.pages = sum(row["callback"] == "True" for row in rows)
        #: For each download, the digest of the new page that it gave, or None.
        self.gains = [row["digest"] if row["new"] == "True" else None for row in rows]
        #: The first URL of each distinct page, by its digest.
        self.distinct = {row["digest"]: row["url"] for row in rows if row["new"] == "True"}
        #: The number of distinct pages after 0, 1, 2... requests.
        self.page_curve = list(accumulate((gain is not None for gain in self.gains), initial=0))
        #: The number of different items after 0, 1, 2... requests.
        self.item_curve, names = [0], set()
        for row in rows:
            names.update(row["items"].split("|")[:-1])
            self.item_curve.append(len(names))
        self.exported = stats.get("item_scraped_count", 0)

    def requests_for_items(self, wanted):
        """How many requests found that many different items, or infinity."""
        return next((n for n, items in enumerate(self.item_curve) if items >= wanted), inf)

    def cost_of_most(self, stock):
        """The requests that found 95% of stock's distinct pages, over the number of those pages."""
        found = accumulate(gain in stock.distinct for gain in self.gains)
        total = len(stock.distinct)
        return next((n / total for n, pages in enumerate(found, 1) if pages >= 0.95 * total), inf)

    def lost(self, stock):
        """The URLs at which stock Scrapy got a text that this crawl never gave its callback."""
        return [url for digest, url in stock.distinct.items() if digest not in self.distinct]
