"""Writing an input's own rows or records, for ``--dedupe --records``."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from ..url.display import printable
from .formats import suggested_input
from .readers.source import InputError, Record
from .spool import Spool


class WholeRecords:
    """Keeps each record's text in a temporary file, and writes those that bring a new page."""

    def __init__(self, output: Path | None) -> None:
        self._output = output
        #: The first input's format and header, which the other inputs must share.
        self._shape: tuple[str, str] | None = None
        self._header = ""
        self._records: Spool[tuple[int, str]] = Spool()

    def add(self, format: str, record: Record) -> None:
        """Raises InputError if the record can't go into one file with the others."""
        urls, text = record
        if urls is None:
            self._add_header(format, text)
        elif self._shape and self._shape[0] == format:
            self._records.append((len(urls), text))
        else:
            raise InputError("--records works on CSV, TSV, JSON and logs, and this is none of them")

    def _add_header(self, format: str, header: str) -> None:
        name = self._output.name.lower() if self._output else ""
        if name.endswith((".json", ".gz")) or suggested_input(name) not in (None, format):
            right = {"table": ".csv or .tsv", "json": ".jsonl"}.get(format, ".log")
            raise InputError(f"--records keeps its format, so give -o a name that ends in {right}")
        shape = format, header.lstrip("\ufeff")
        if self._shape is None:
            self._shape = shape
            self._header = header + "\n" * bool(shape[1])
        elif shape != self._shape:
            raise InputError("--records needs the same format and header in every input")

    def write(self, firsts: Iterator[bool], out: TextIO) -> None:
        """``firsts`` says of each URL whether it is its page's first. A record with none is kept."""
        if isinstance(out, io.TextIOWrapper) and not out.isatty():
            out.reconfigure(errors="surrogateescape")  # Bytes that didn't decode go out unchanged.
        shown = _on_terminal if out.isatty() else str
        out.write(shown(self._header))
        for records in self._records.batches():
            kept = [text for count, text in records if not count or sum(islice(firsts, count))]
            out.write(shown("".join([f"{text}\n" for text in kept])))

    def close(self) -> None:
        self._records.close()


def _on_terminal(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
