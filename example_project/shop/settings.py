import os

# The example stays on 127.0.0.1. Scrapy's cookie middleware would download the public suffix list.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""

BOT_NAME = "shop"
SPIDER_MODULES = ["shop.spiders"]

ADDONS = {"scrapy_urlcanon.Addon": 500}

ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS_PER_DOMAIN = 4
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
LOG_LEVEL = "INFO"
