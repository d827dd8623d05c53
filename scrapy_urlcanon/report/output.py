"""Where a report goes, and in which format."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from .html import write_html
from .report import Report, Rows
from .writers import MoreColumns, write_csv, write_explained, write_json_lines


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Write a file that takes the place of ``path`` only once it is whole."""
    if path.exists() and not path.is_file():  # A device or a pipe.
        with path.open("w", encoding="utf-8") as file:
            yield file
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_rows(
    report: Report,
    rows: Iterable[Rows],
    format: str,
    out: TextIO,
    colour: bool = False,
    more: MoreColumns | None = None,
) -> None:
    """Only CSV and JSON Lines take ``more``."""
    if format == "html":
        write_html(report, out)
    elif format == "csv":
        write_csv(rows, out, more)
    elif format == "jsonl":
        write_json_lines(rows, out, more)
    else:
        write_explained(rows, out, colour)
