import json

import pytest

from . import BASE, A, B


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(
            [["urlkey", "original", "status"], ["com,example)/a", A, "200"], ["c)/", B, "200"]]
        ),
        lines([A, 200], [B, 301]),
        lines({"address": "3 Mill Lane", "site": A}, {"address": "4 Mill Lane", "site": B}),
        lines({"url": A, "image": B}, {"Link": B, "image": A}, {"image": A}),
        lines({"request": {"url": A}}, {"request": {"url": B}}),
        lines({"rows": [{"keys": [A], "clicks": 1}, {"keys": [B], "clicks": 2}]}),
        lines(
            {"log": {"pages": [{"id": 1}], "entries": [{"request": {"url": u}} for u in (A, B)]}}
        ),
        f"// exported\n```json\n{lines({'url': A}, {'url': B})}```",
        lines({"urls": [A, B]}),
        lines({"rows": [{"url": A}]}, {"rows": [{"url": B}]}),
        lines({"details": [{"url": A}]}, *({"details": {"url": u}} for u in (A, B))),
        lines(*({"details": {"url": u}} for u in (A, B)), {"details": [{"url": A}]}),
    ],
)
def test_shapes_of_json(read, text):
    assert read("a.json", text) == [A, B]


def test_an_access_log_in_json(read):
    log = lines(*({"request_uri": path, "referer": A} for path in ("/a", "/b?x=1&y=2")))
    assert read("access.log", log, *BASE) == [A, B]
    assert "'request_uri', 'referer'; choose with --column" in read("access.log", log)


def test_a_browsers_har_file(read):
    entries = [
        {"_initiator": {"url": A}, "request": {"url": url}, "response": {"redirectURL": A}}
        for url in (A, B)
    ]
    har = json.dumps({"log": {"pages": [{"title": A}], "entries": entries}}, indent=1)
    assert read("a.har", har) == [A, B]
    assert read("a.har", har, "--column", "response.redirectURL") == [A, A]


def test_referers_are_not_taken_for_the_requests(read):
    log = lines(*({"request": "GET /c HTTP/1.1", "http_referer": url} for url in (A, B)))
    assert "only 'http_referer' holds URLs" in read("a.log", log, *BASE)
    assert read("a.log", log, "--column", "http_referer") == [A, B]


def test_a_field_of_records_is_not_read_as_urls(read):
    text = lines({"old": [{"url": A}], "new": [{"url": B}]})
    assert "choose from 'old', 'new'" in read("a.json", text)
    assert "'new' holds a list of records" in read("a.json", text, "--column", "new")
