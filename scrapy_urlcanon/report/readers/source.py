"""An input file as bytes, text or lines, in pieces of bounded size."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from w3lib.encoding import html_body_declared_encoding, read_bom

#: No line or record may be longer. A URL past its own limit is merely invalid.
MAX_RECORD = 16 * 1024 * 1024
TOO_LONG = f"over {MAX_RECORD // 2**20} MB"
_CONTROL = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f]")
_CHUNK = 32 * 1024
_HEAD = 256 * 1024
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_OTHER_FORMATS = {
    b"PAR1\x15": "a Parquet file; export its URLs as CSV",
    b"ARROW1\0": "an Arrow file; export its URLs as CSV",
    b"SQLite format 3\0": "an SQLite database; export its URLs as CSV",
    b"%PDF-": "a PDF file; copy its URLs to a text file",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; unpack it first",
    b"7z\xbc\xaf": "a 7-Zip archive; unpack it first",
}

#: What every reader yields: some URLs, and the row or record that held them, as it was written.
#: A reader that keeps that text starts with the file's header, whose URLs are None.
Record = tuple[list[str] | None, str]


class InputError(Exception):
    """A file that can't be read as asked. The message names the cause."""


@dataclass(frozen=True)
class Choices:
    """What the user said about the inputs. Each field is the option of that name."""

    input_format: str | None = None
    column: str | None = None
    sheet: str | None = None
    base: str | None = None
    encoding: str | None = None

    @cached_property
    def origin(self) -> str:
        """What ``base`` puts before a path: ``https://example.com``, or else nothing."""
        return "/".join(re.split("[/?#]", self.base or "")[:3])


class _Peeked:
    """A stream whose first bytes, ``head``, can be looked at before they are read."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.head = read(_HEAD)
        self._read_head, self._read_rest = io.BytesIO(self.head).read, read
        self.position = 0

    def read(self, size: int) -> bytes:
        data = self._read_head(size) or self._read_rest(size)
        self.position += len(data)
        return data


class Source:
    """One input, unpacked if it is compressed. It can be read once, in any one of its forms."""

    def __init__(
        self, read: Callable[[int], bytes], choices: Choices, warn: Callable[[str], None]
    ) -> None:
        self.choices = choices
        self.warn = warn
        self.stream = _Peeked(read)
        for magic, unpack in _UNPACKERS.items():
            if self.stream.head.startswith(magic):
                self.stream = _Peeked(unpack(self.stream).read)
        head = self.stream.head
        for magic, advice in _OTHER_FORMATS.items():
            if head.startswith(magic):
                raise InputError(f"it is {advice}")
        marked, mark = read_bom(head)
        self.byte_order_mark = mark or b""
        declared = html_body_declared_encoding(head) if head.lstrip().startswith(b"<") else None
        if "utf-16" in (declared or ""):  # .NET declares that for any text, but this was ASCII.
            declared = None
        self._encoding = marked or choices.encoding or declared or "utf-8"

    @cached_property
    def sample(self) -> str:
        """The text's beginning, in whole lines if it has any."""
        head = self.stream.head
        text = head.removeprefix(self.byte_order_mark).decode(self._encoding, "replace")
        if len(_CONTROL.findall(start := text[:4096])) > 2 + len(start) // 100:
            raise InputError("not a text file (UTF-16 without a byte-order mark needs --encoding)")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        return text if len(head) < _HEAD else text.rpartition("\n")[0] or text

    def chunks(self) -> Iterator[bytes]:
        return iter(lambda: self.stream.read(_CHUNK), b"")

    def text(self) -> Iterator[str]:
        """Bytes that don't decode become lone surrogates, which no valid URL has."""
        if not self.sample:
            return
        warned = False

        def keep(error: UnicodeError) -> tuple[str, int]:
            nonlocal warned
            assert isinstance(error, UnicodeDecodeError)
            if not warned:
                warned = True
                self.warn(
                    f"some text isn't {self._encoding}, and a URL with such text counts as invalid; "
                    "name the right encoding with --encoding"
                )
            bad = error.object[error.start : error.end]
            return "".join(chr(0xDC00 + byte) for byte in bad), error.end

        codecs.register_error("urlcanon", keep)
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder(self._encoding)("urlcanon"), True
        )
        self.stream.read(len(self.byte_order_mark))
        yield from map(decoder.decode, self.chunks())
        yield decoder.decode(b"", True)

    def line_batches(self) -> Iterator[list[str]]:
        rest = ""
        for text in self.text():
            if "\n" in text:
                *lines, rest = (rest + text).split("\n")
                yield lines
            elif len(rest := rest + text) > MAX_RECORD:
                raise InputError(f"a line is too long: {TOO_LONG}")
        if rest:
            yield [rest]

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(self.line_batches())
