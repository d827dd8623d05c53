"""Decides what is fetched, dropped or postponed. It has no clock and knows nothing of Scrapy."""
