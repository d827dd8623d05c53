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
    ],
)
def test_shapes_of_json(read, text):
    assert read("a.json", text) == [A, B]


def test_an_access_log_in_json(read):
    log = lines(*({"request_uri": path, "referer": A} for path in ("/a", "/b?x=1&y=2")))
    assert read("access.log", log, *BASE) == [A, B]
    assert "'request_uri', 'referer'; choose with --column" in read("access.log", log)
