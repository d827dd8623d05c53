"""Opening an SQLite database for a crawl."""

import sqlite3
from functools import partial

#: ``scrapy shell`` builds a crawl in one thread, and then runs it in another.
connect = partial(sqlite3.connect, check_same_thread=False)
