"""Printing to a reader that may stop early, as in ``scrapy urlreport urls.txt | head``."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def until_pipe_closes() -> Iterator[None]:
    """Ends the block quietly once nobody reads the standard output any more."""
    try:
        yield
        print(end="", flush=True)
    except BrokenPipeError:  # Python flushes once more at exit, and must not fail there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
