"""Reading servers' access logs, crawlers' logs and web archives' indexes."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from .source import InputError, Record, Source

#: Gives a line's URL, "" for a line that isn't about a request, or None for one it can't read.
Parse = Callable[[str], str | None]

_ACCESS = re.compile(r'"[A-Z]+ ((?:[^"\\]|\\.)+?)(?: HTTP/[\d.]+)?"')
_ESCAPE = re.compile(r'\\x([0-9A-Fa-f]{2})|\\(["\\])')
_SCRAPY = re.compile(
    r"DEBUG: (?:Crawled \(\d+\)|Redirecting \(.*?\) to <\S+ \S+> from) <\S+ (\S+)>"
)
_HERITRIX = re.compile(r"\S+ +-?\d+ +\S+ (\S+)")


def _access(line: str) -> str | None:
    """Apache and nginx write odd bytes as ``\\xC3`` and a quote as ``\\"``."""
    match = _ACCESS.search(line)
    return _ESCAPE.sub(lambda m: m[2] or f"%{m[1].upper()}", match[1]) if match else None


def _scrapy(line: str) -> str:
    match = _SCRAPY.search(line)
    return match[1] if match else ""


def _heritrix(line: str) -> str | None:
    match = _HERITRIX.match(line)
    return match[1] if match else None


class _Cdx:
    """CDX, whose first line may give the fields' order, and CDXJ, which ends a line with JSON."""

    def __init__(self) -> None:
        self._at = 2

    def __call__(self, line: str) -> str | None:
        cells = line.split()
        if cells[0] == "CDX":
            self._at = cells.index("a") - 1 if "a" in cells else self._at
            return ""
        if line[0] in "!@":
            return ""
        with suppress(ValueError, LookupError):
            if " {" in line:
                return str(json.loads(line[line.index(" {") :])["url"])
            return cells[self._at]
        return None


class _W3c:
    """The log of IIS and CloudFront, in which a ``#Fields:`` line names the columns."""

    def __init__(self) -> None:
        self._names: list[str] = []

    def __call__(self, line: str) -> str | None:
        if line.startswith("#"):
            self._names = line.split()[1:] if line.startswith("#Fields:") else self._names
            return ""
        cells = line.split("\t" if "\t" in line else None)
        fields = dict(zip(self._names, cells, strict=False))
        path, query = fields.get("cs-uri-stem") or fields.get("cs-uri"), fields.get("cs-uri-query")
        return f"{path}?{query}" if path and query not in (None, "-") else path


#: What a line of each kind of log starts with, and what makes its parser.
_KINDS: dict[str, Callable[[], Parse]] = {
    r"#Fields: .*cs-uri": _W3c,
    r" ?CDX(?: [A-Za-z])+ *$|\S+ \d{14,17} (?:\S+:\S+ \S+ \S|\{)": _Cdx,
    r"\d{4}-\d\d-\d\d \S+ \[scrapy\.": lambda: _scrapy,
    r"(?:\d{4}-\d\d-\d\dT\S+|\d{17}) +-?\d+ +(?:\d+|-) \w+:\S+ \S+ ": lambda: _heritrix,
    r'(?:[^\s"]+ ){1,12}"[A-Z]+ \S+ HTTP/[\d.]+" ': lambda: _access,
}


def log_parser(sample: str) -> Parse | None:
    """A parser for the log that starts with ``sample``, if it is one."""
    for start, make in _KINDS.items():
        if re.search(f"(?m)^(?:{start})", sample[:20_000]):
            return make()
    return None


def read_log(source: Source) -> Iterator[Record]:
    parse = log_parser(source.sample)
    if parse is None:
        raise InputError("not an access log, a log of Scrapy or Heritrix, or a CDX index")
    yield None, ""
    origin = source.choices.origin
    unread = found = 0
    for line in filter(str.strip, source.lines()):
        url = parse(line)
        unread += url is None
        found += bool(url)
        if url and url[0] == "/":
            if not origin:
                raise InputError(
                    "this log has paths with no host; name the site, as in --base https://example.com"
                )
            url = origin + url
        yield [url] if url and url != "*" else [], line  # "OPTIONS *" asks for no URL.
    if not found and parse is _scrapy:
        raise InputError("this Scrapy log names no response; Scrapy logs them at LOG_LEVEL=DEBUG")
    if unread:
        source.warn(f"{unread:,} of its lines name no URL, and were skipped")
