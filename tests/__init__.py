"""The tests. They reach no address but 127.0.0.1."""

import os

# Scrapy's cookie middleware would otherwise download the public suffix list.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
