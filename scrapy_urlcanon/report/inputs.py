"""From a file's name to its URLs, whatever its format."""

import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass

from .feeds import read_json
from .formats import input_format
from .sitemaps import read_sitemap
from .source import InputError, Source
from .tables import read_table

_READERS: dict[str, Callable[[Source, str | None], Iterator[list[str]]]] = {
    "list": lambda source, column: source.lines(),
    "csv": read_table,
    "json": read_json,
    "sitemap": read_sitemap,
}
# With the marks that copying, pasting and joining files leave behind.
_PADDING = " \t\r\n\v\f\x1a\x85\xa0\u2007\u200b\u200e\u202f\u2028\u2029\u3000\ufeff"


@dataclass
class Reader:
    warn: Callable[[str], None]
    on_read: Callable[[int], object] = int
    format: str | None = None
    column: str | None = None
    encoding: str | None = None

    def read(self, name: str) -> Iterator[list[str]]:
        """Batches of trimmed URLs. "-" is standard input. Raises InputError."""
        label = "standard input" if name == "-" else name
        empty = True
        try:
            with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
                gzipped = name.lower().endswith(".gz")
                source = Source(
                    file,
                    gzipped,
                    self.encoding,
                    lambda text: self.warn(f"{label}: {text}"),
                    self.on_read,
                )
                for texts in _READERS[self.format or input_format(name)](source, self.column):
                    if urls := [
                        url for text in texts if (url := text.strip(_PADDING)) and url[0] != "#"
                    ]:
                        empty = False
                        yield urls
        except EOFError:
            raise InputError(f"{label}: the gzip data is cut off") from None
        except IsADirectoryError:
            raise InputError(f"{label}: is a folder, not a file") from None
        except (InputError, OSError, UnicodeError, zlib.error) as error:
            raise InputError(f"{label}: {getattr(error, 'strerror', None) or error}") from None
        if empty:
            self.warn(f"{label}: no URLs: it is empty")
