"""An input file as bytes, text or lines, in pieces of bounded size."""

import codecs
import gzip
import io
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import BinaryIO

from w3lib.encoding import read_bom

#: No line or record may be longer. A URL past its own limit is merely invalid.
MAX_RECORD = 16 * 1024 * 1024
TOO_LONG = f"over {MAX_RECORD // 2**20} MB"
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")
_CHUNK = 256 * 1024


class InputError(Exception):
    """A file that can't be read as asked. The message names the cause."""


class Source:
    def __init__(
        self,
        file: BinaryIO,
        gzipped: bool,
        encoding: str | None,
        warn: Callable[[str], None],
        on_read: Callable[[int], object],
    ) -> None:
        self._file = file
        self._gzipped = gzipped
        self.encoding = encoding
        self.warn = warn
        self._on_read = on_read

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._on_read(len(data))
        return data

    def chunks(self) -> Iterator[bytes]:
        stream = gzip.GzipFile(fileobj=self, mode="rb") if self._gzipped else self  # type: ignore[call-overload]
        return iter(lambda: stream.read(_CHUNK), b"")

    def text(self) -> Iterator[str]:
        """Bytes that don't decode become lone surrogates, which no valid URL has."""
        chunks = self.chunks()
        first = next(chunks, b"")
        marked, mark = read_bom(first)
        encoding = marked or self.encoding or "utf-8"
        warned = False

        def keep(error: UnicodeError) -> tuple[str, int]:
            nonlocal warned
            assert isinstance(error, UnicodeDecodeError)
            if not warned:
                warned = True
                self.warn(
                    f"some lines aren't {encoding}, and count as invalid; name the right one with --encoding"
                )
            return "".join(
                chr(0xDC00 + byte) for byte in error.object[error.start : error.end]
            ), error.end

        codecs.register_error("urlcanon", keep)
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(encoding)("urlcanon"), True
        )
        start = decoder.decode(first.removeprefix(mark or b""))
        if len(_CONTROL.findall(sample := start[:4096])) > 2 + len(sample) // 100:
            raise InputError(
                "not a text file (a gzipped one needs .gz; UTF-16 without a byte-order mark needs --encoding)"
            )
        yield from chain([start], map(decoder.decode, chunks))
        yield decoder.decode(b"", True)

    def lines(self) -> Iterator[list[str]]:
        rest = ""
        for text in self.text():
            if "\n" in text:
                *lines, rest = (rest + text).split("\n")
                yield lines
            elif len(rest := rest + text) > MAX_RECORD:
                raise InputError(f"a line is too long: {TOO_LONG}")
        if rest:
            yield [rest]
