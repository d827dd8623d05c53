import json
import pickle
from datetime import date

import pytest

from scrapy_urlcanon import Normalizer, OptionError, Rule
from scrapy_urlcanon.url.rewrites import SamePath
from scrapy_urlcanon.url.rulesfile import Entry, RulesFile

RULES = [
    {"site": "h.test", "path": "/café/*", "param": "from", "note": "Où?"},
    {"site": "h.test", "param": "a", "origin": "learned", "reviewed": False, "lost": 0},
    {"site": "h.test", "param": "b", "refuted": "2020-01-01", "differed": "title"},
]
TEXT = json.dumps({"format": 3, "note": "Ours.", "rules": RULES}, indent=2, ensure_ascii=False)


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "rules.json"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return RulesFile(path, must_exist=True)

    return load


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        json.dumps(RULES),
    ],
    ids=["BOM", "UTF-16", "CRLF", "bare list"],
)
def test_files_as_users_save_them(load, content):
    assert load(content).entries == load(TEXT).entries


def test_saving_keeps_order_and_notes_and_writes_no_default(load):
    file = load(TEXT)
    file.entries[Rule.from_json({"site": "g.test", "builtin": "www"})] = Entry(saved=3)
    file.entries[Rule("g.test", SamePath("/a*", "/"))] = Entry()
    file.save()
    added = {"site": "g.test", "builtin": "www", "saved": 3}
    assert json.loads(file.path.read_bytes()) == json.loads(TEXT) | {"rules": [*RULES, added]}
    assert list(file.path.parent.iterdir()) == [file.path]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"site": "h.test", "param": "a"},\n]', r"line \d.*no comma"),
        ("[\n// Ours.\n]", "line 2.*no comments"),
        (" ", "it is empty"),
        ("[{'site': 1}]", "double quotes"),
        (TEXT.encode("cp1252"), "Save it as UTF-8"),
        ('{"format": 4, "rules": []}', "format is 4"),
        ('[{"site": "h.test", "param": "a", "param": "b"}]', "'param' stands twice"),
        ('[{"site": "h.test", "param": "a", "pined": true}]', "rule 1.*'pinned'"),
        ('[{"site": "h.test", "param": "a", "enabled": "false"}]', "true or false"),
        ('[{"site": "h.test", "param": "a", "refuted": "May"}]', "a date"),
        ('["from"]', "rule 1 must be a dict"),
    ],
)
def test_a_wrong_file_names_the_cause(load, content, message):
    with pytest.raises(OptionError, match=f"rules.json is wrong: .*{message}"):
        load(content)


def test_a_missing_file(tmp_path):
    assert RulesFile(tmp_path / "none.json", must_exist=False).entries == {}
    with pytest.raises(OptionError, match="Can't read"):
        Normalizer(rules_file=tmp_path / "none.json")


def test_format_1_loads_whole_and_means_what_it_did(load):
    learned = {"site": "h.test:81", "path": "/*", "enabled": True, "confirmations": 12, "saved": 4}
    rules = [
        learned
        | {
            "param": "v*",
            "example": ["http://h.test:81/?v1700000000=", "http://h.test:81/?api_key=SECRET"],
        },
        learned | {"param": "a,b", "when": {"t*": None}},
        learned | {"param": "off", "enabled": False},
        {"site": "https://H.test/", "path": "list", "param": "page", "value": "1"},
    ]
    file = load(json.dumps({"format": 1, "rules": rules}))
    assert [entry.origin for entry in file.entries.values()] == ["learned"] * 3 + ["user"]
    url = "http://h.test:81/list?v1700000001&view=2&a,b=3&off=4&page=1"
    normalizer = Normalizer(rules_file=file.path)
    assert normalizer.normalize(url, guesses=False) == "http://h.test:81/list?off=4&view=2"
    file.save()
    assert "SECRET" not in file.path.read_text()
    assert RulesFile(file.path, must_exist=True).entries == file.entries
    file.path.unlink()
    assert pickle.loads(pickle.dumps(normalizer)).user_rules == normalizer.user_rules


@pytest.mark.parametrize(
    ("fields", "on"),
    [
        ({}, True),
        ({"enabled": False, "pinned": True}, False),
        ({"refuted": "2030-01-01"}, False),
        ({"refuted": "2030-01-01", "pinned": True}, True),
        ({"refuted": "2030-01-01", "refuted_until": "2030-02-01"}, False),
        ({"refuted": "2030-01-01", "refuted_until": "2030-01-31"}, True),
    ],
)
def test_when_a_rule_is_on(fields, on):
    assert Entry(**fields).is_on(date(2030, 2, 1)) is on


def test_a_shortlink_rule_is_saved_and_rewrites_no_url(load):
    rule = {"site": "h.test", "builtin": "shortlink"}
    file = load(json.dumps([rule]))
    file.save()
    assert json.loads(file.path.read_text())["rules"] == [rule]
    assert Normalizer(rules_file=file.path).normalize("http://h.test/?p=1") == "http://h.test/?p=1"
    for wrong in ({"site": "*"}, {"path": "/blog/*"}):
        with pytest.raises(OptionError, match="one host"):
            load(json.dumps([rule | wrong]))
