"""Stored crawls that the tests write, and the command that reads them."""

import gzip
import json
from argparse import Namespace
from datetime import UTC, datetime
from hashlib import sha1
from typing import NamedTuple

import pytest
from scrapy.settings import Settings

from scrapy_urlcanon.commands.urllearn import Command

SITE = "http://shop.test"
START = 1_900_000_000
TEXT = "<p>A fine product, made from the best materials and shipped within three days.</p>" * 9


class Stored(NamedTuple):
    path: str
    body: str | bytes
    referer: str = ""
    status: int = 200
    headers: str = ""
    method: str = "GET"

    @property
    def blocks(self):
        """The request's headers, the response's headers and its body."""
        request = f"Referer: {SITE}{self.referer}\r\n" * bool(self.referer)
        body = self.body.encode() if isinstance(self.body, str) else self.body
        return request.encode(), f"{self.headers}Content-Type: text/html\r\n".encode(), body


def html(name, extra="", *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<html><body><h1>{name}</h1>{TEXT}{extra}<nav>{anchors}</nav></body></html>"


def shop(extra=lambda number, origin: "", pages=20):
    """Each product, bare and with two values of ``from``."""
    return [
        Stored(f"/p/{n}{f'?from={origin}' * bool(origin)}", html(f"Lamp {n}", extra(n, origin)))
        for origin in ("", "home", "list")
        for n in range(pages)
    ]


def write_cache(folder, crawl):
    """One request each second, in folders whose names say nothing of that order."""
    for at, stored in enumerate(crawl):
        key = sha1(stored.path.encode()).hexdigest()
        (entry := folder / "spider" / key[:2] / key).mkdir(parents=True)
        meta = {"url": SITE + stored.path, "method": stored.method, "status": stored.status}
        (entry / "meta").write_text(repr(meta | {"timestamp": START + at}))
        names = "request_headers", "response_headers", "response_body"
        for name, block in zip(names, stored.blocks, strict=True):
            (entry / name).write_bytes(block)
    return folder


def warc_records(crawl, start=START, request_first=False):
    """A body that came before is stored as a revisit."""
    seen = set()
    for at, stored in enumerate(crawl):
        request, headers, body = stored.blocks
        digest = sha1(body).hexdigest()
        kind, body = ("revisit", b"") if digest in seen else ("response", body)
        seen.add(digest)
        pair = [
            (kind, b"HTTP/1.1 %d X\r\n%s\r\n%s" % (stored.status, headers, body)),
            ("request", f"{stored.method} {stored.path} HTTP/1.1\r\n".encode() + request + b"\r\n"),
        ]
        for kind, block in pair[:: -1 if request_first else 1]:
            yield (
                f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {SITE}{stored.path}\r\n"
                f"WARC-Date: {datetime.fromtimestamp(start + at, UTC):%Y-%m-%dT%H:%M:%SZ}\r\n"
                f"WARC-Payload-Digest: sha1:{digest}\r\nContent-Length: {len(block)}\r\n\r\n"
            ).encode() + block + b"\r\n\r\n"  # fmt: skip


def write_warc(path, records):
    path.write_bytes(b"".join(map(gzip.compress if path.suffix == ".gz" else bytes, records)))
    return path


class Run(NamedTuple):
    status: int
    out: str
    err: str
    entries: list

    @property
    def figures(self):
        """For each rule in the file: what it drops or does, what it saves and what it loses."""
        return {
            e.get("param") or e.get("builtin") or e["match"]: (e.get("saved"), e.get("lost"))
            for e in self.entries
        }


@pytest.fixture
def urllearn(tmp_path, capsys):
    def run(*sources, **settings):
        """A source is a path, or a list of Stored for a cache."""
        paths = [write_cache(tmp_path / "cache", s) if isinstance(s, list) else s for s in sources]
        command, file = Command(), tmp_path / "rules.json"
        command.settings = Settings(settings)
        command.run(list(map(str, paths)), Namespace(output=str(file)))
        entries = json.loads(file.read_text())["rules"] if file.exists() else None
        return Run(command.exitcode, *capsys.readouterr(), entries)

    return run
