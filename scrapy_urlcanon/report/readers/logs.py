"""Reading servers' access logs, crawlers' logs and web archives' indexes."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from operator import itemgetter

from .columns import refuse_several_hosts
from .source import InputError, Record, Source

#: Gives a line's URL, "" for a line that isn't about a request, or None for one it can't read.
Parse = Callable[[str], str | None]

_ACCESS = re.compile(r'"[A-Z]+ ((?:[^"\\ ]++|\\.| (?!HTTP/[\d.]+"))++)(?: HTTP/[\d.]+)?"')
_ESCAPE = re.compile(r'\\x([0-9A-Fa-f]{2})|\\(["\\])')
#: The host before the client's address, as in Apache's format "vhost_combined".
_VIRTUAL_HOST = re.compile(r"([\w.-]++)(?<=[A-Za-z])(?::(\d+))? [^\s-]\S* - \S+ \[")
#: The headers that HAProxy puts in braces, and what follows a request, its referer and its agent.
_EXTRA_FIELDS = re.compile(r'(\{[^"{\n]*\} )?"[A-Z]+ [^"\n]*"(?: \d+ \S+ "[^"\n]*" "[^"\n]*")?(.*)')
_FIELD = re.compile(r'"[^"]*"|[^\s"{}|=]+')
_SCHEMES = {"80": "http", "443": "https"}
_SCRAPY = re.compile(
    r"DEBUG: (?:Crawled \(\d+\)|Redirecting \(.*?\) to <\S+ \S+> from) <\S+ (\S+)>"
)
_HERITRIX = re.compile(r"\S+ +-?\d+ +\S+ (\S+)")


def _on_host(path: str, host: str, port: str, scheme: str, base: str) -> str:
    """A path with its line's host. The line's scheme or port counts before the scheme of ``base``."""
    if not host or not path.startswith("/"):
        return path
    scheme = scheme.lower() or _SCHEMES.get(port) or base.partition(":")[0]
    if not scheme:
        raise InputError(
            f"this log doesn't say whether its URLs are http or https; add --base https://{host[:80]}"
        )
    if port and port not in _SCHEMES and ":" not in host:
        host = f"{host}:{port}"
    return f"{scheme}://{host}{path}"


def _access(base: str, line: str) -> str | None:
    """Apache and nginx write odd bytes as ``\\xC3`` and a quote as ``\\"``."""
    if not (match := _ACCESS.search(line)):
        return None
    path = match[1]
    if "\\" in path:
        path = _ESCAPE.sub(lambda m: m[2] or f"%{m[1].upper()}", path)
    host = _VIRTUAL_HOST.match(line)
    return _on_host(path, host[1], host[2] or "", "", base) if host else path


def _extra_fields(sample: str) -> Iterator[str]:
    """The fields that an access log has beyond the usual ones. Any of them may be the host."""
    for before, after in _EXTRA_FIELDS.findall(sample):
        yield from (field.strip('"') for field in _FIELD.findall(before + after))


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

    #: For the path, query, host, port and scheme: the fields that may hold it, the best first.
    _FIELDS = (
        ("cs-uri-stem", "cs-uri"),
        ("cs-uri-query",),
        ("x-host-header", "cs-host", "cs(host)"),  # CloudFront's cs(Host) is its own name.
        ("s-port",),
        ("cs-protocol", "cs-uri-scheme"),
    )

    def __init__(self, base: str) -> None:
        self._base = base
        self._take_names([])

    def _take_names(self, names: list[str]) -> None:
        """A field that the log lacks is read from one more cell, after the line's own."""
        self._width = len(names)
        places = [[names.index(name) for name in fit if name in names] for fit in self._FIELDS]
        self._pick = itemgetter(*(found[0] if found else self._width for found in places))

    def __call__(self, line: str) -> str | None:
        if line.startswith("#"):
            if line.startswith("#Fields:"):
                self._take_names(line.lower().split()[1:])
            return ""
        cells = _w3c_cells(line.strip(), self._width)
        if len(cells) != self._width:
            return None
        path, query, host, port, scheme = [
            "" if cell == "-" else cell for cell in self._pick([*cells, ""])
        ]
        if path and query and "?" not in path:
            path = f"{path}?{query}"
        return _on_host(path, host, port, scheme, self._base) or None


def _w3c_cells(line: str, width: int) -> list[str]:
    """A field may stand in quotes, but IIS also writes the stray quotes that a client sent."""
    delimiter = "\t" if "\t" in line else " "
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            if len(cells) == width:
                return cells
    return line.split("\t") if delimiter == "\t" else line.split()


#: What a line of each kind of log starts with, and what makes its parser from ``--base``.
_KINDS: dict[str, Callable[[str], Parse]] = {
    r"#Fields: .*cs-uri": _W3c,
    r" ?CDX(?: [A-Za-z])+ *$|\S+ \d{14,17} (?:\S+:\S+ \S+ \S|\{)": lambda _: _Cdx(),
    r"\d{4}-\d\d-\d\d \S+ \[scrapy\.": lambda _: _scrapy,
    r"(?:\d{4}-\d\d-\d\dT\S+|\d{17}) +-?\d+ +(?:\d+|-) \w+:\S+ \S+ ": lambda _: _heritrix,
    r' *(?:[^\s"]++ ++)++"[A-Z]+ \S+ HTTP/[\d.]+"(?!\S)': lambda base: partial(_access, base),
}


def log_parser(source: Source) -> Parse | None:
    """A parser for the input, if it is a log."""
    for start, make in _KINDS.items():
        if re.search(f"(?m)^(?:{start})", source.sample[:20_000]):
            return make(source.choices.origin)
    return None


def read_log(source: Source) -> Iterator[Record]:
    parse = log_parser(source)
    if parse is None:
        raise InputError("not an access log, a log of Scrapy or Heritrix, or a CDX index")
    yield None, ""
    origin = ""
    unread = found = 0
    for line in filter(str.strip, source.lines()):
        url = parse(line)
        unread += url is None
        found += bool(url)
        if url and url[0] == "/":
            origin = origin or _origin_of_paths(source)
            url = origin + url
        yield [url] if url and url != "*" else [], line  # "OPTIONS *" asks for no URL.
    if not found and parse is _scrapy:
        raise InputError("this Scrapy log names no response; Scrapy logs them at LOG_LEVEL=DEBUG")
    if unread and not found:
        raise InputError("it looks like a log, but none of its lines names a URL in a known way")
    if unread:
        source.warn(f"{unread:,} of its lines name no URL, and were skipped")


def _origin_of_paths(source: Source) -> str:
    """Raises InputError unless ``--base`` can stand for the host that a line lacks."""
    refuse_several_hosts(_extra_fields(source.sample))
    if not source.choices.origin:
        raise InputError(
            "this log has paths with no host; name the site, as in --base https://example.com"
        )
    return source.choices.origin
