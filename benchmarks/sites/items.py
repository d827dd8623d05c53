"""The items that the spider finds on a page. Each function yields pairs of a name and an item.

The name says which of the site's items it is. Only the benchmark sees it.
"""

import re

MARKER = re.compile(rb"ITEM\d{4}")


def every_marker(response):
    """Each item that the page shows. The site puts a marker such as ITEM0042 in an item's text."""
    for marker in sorted(set(MARKER.findall(response.body))):
        yield marker.decode(), {"reference": marker.decode()}


def only_marker(response):
    """The item whose own page this is. Such a page shows exactly one marker."""
    found = list(every_marker(response))
    return found if len(found) == 1 else []


def wordpress_article(response):
    """The post or static page whose own page this is."""
    if b"singular" in response.body and response.css("body.singular"):
        title = response.css("h1.entry-title::text").get()
        text = " ".join(" ".join(response.css(".entry-content ::text").getall()).split())
        yield title, {"title": title, "text": text, "url": response.url}
