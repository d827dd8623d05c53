"""The engine's decisions as tables, with no Scrapy and no reactor."""

import subprocess
import sys

import pytest

from scrapy_urlcanon import Normalizer
from scrapy_urlcanon.content.page import Body
from scrapy_urlcanon.engine.engine import Engine
from scrapy_urlcanon.engine.pages import PageState
from scrapy_urlcanon.engine.visit import FETCH, Drop, Postpone, Visit
from scrapy_urlcanon.store.aside import Codec
from scrapy_urlcanon.store.flags import digest
from scrapy_urlcanon.store.store import Store

ORIGIN = "http://shop.test"


class Script:
    """Runs lines such as ``/a -> fetch`` and ``/a = 200 Hello`` against one engine."""

    def __init__(self, learn="reorder", **options):
        self.normalizer = Normalizer(**options)
        self.store = Store(Codec(None, None, lambda request: False))
        self.facts = []
        self.store.publish = self.facts.append
        self.engine = Engine(self.normalizer, self.store, learn, seed=1)
        self.sent = {}

    def visit(self, target, callback="parse", depth=0, **fields):
        exact, sure, full = self.normalizer.keys(ORIGIN + target)
        scope = f"{callback} "
        key = digest(scope + sure)
        return Visit(ORIGIN + target, exact, sure, full, key, callback, scope, depth, **fields)

    def decide(self, target, **fields):
        visit = self.visit(target, **fields)
        decision = self.engine.decide(visit)
        if decision is FETCH:
            self.sent[target] = visit
            return "check" if visit.is_check else "fetch"
        if isinstance(decision, Drop):
            self.store.set_aside(decision.topic, target)
            return f"drop {decision.name}"
        return "postpone" if isinstance(decision, Postpone) else "wait"

    def answer(self, target, status, text=""):
        """Returns whether the callback gets the page."""
        visit, deliver = self.sent.pop(target), False
        if status == "200":
            body = (
                Body(text.encode(), "json")
                if "{" in text
                else Body(f"<h1>{text}</h1>".encode(), "html")
            )
            deliver = self.engine.on_response(visit, self.engine.read(visit, body)).deliver
        elif status == "302":
            self.engine.on_redirect(visit, ORIGIN + text, is_followed=True)
        else:
            self.engine.on_failure(visit)
        self.freed = [
            topic
            for change in self.engine.take_changes()
            for topic in self.engine.topics_freed_by(*change)
        ]
        return deliver

    def run(self, lines):
        for line in filter(None, map(str.strip, lines.split(";;"))):
            target, sign, *words = line.split(" ", 3)
            if sign == "=":
                self.answer(target, *words)
                continue
            fields = {"->": {}, "other->": {"callback": "other"}, "late->": {"level": 5}}[sign]
            assert self.decide(target, **fields) == " ".join(words), line

    def fetch(self, target, text, **fields):
        assert self.decide(target, level=5, **fields) in ("fetch", "check")
        return self.answer(target, "200", text)


FETCHED = "/a?utm_id=1 -> fetch ;; /a?utm_id=1 = 200 A ;; "
TABLE = {
    "a spelling waits for one in flight": "/a -> fetch ;; /a?gclid=1 -> wait",
    "a spelling of a fetched page is dropped": FETCHED + "/a -> drop tracking",
    "another callback gets the page too": FETCHED + "/a other-> fetch",
    "a failure postpones the next spelling": "/a -> fetch ;; /a = 404 ;; /a?gclid=1 -> postpone",
    "a failure uses up no spelling": "/a -> fetch ;; /a = 404 ;; "
    + " ;; ".join(f"/a?gclid={n} late-> fetch ;; /a?gclid={n} = 302 /" for n in range(9)),
    "a second value is checked, and the rest wait": FETCHED
    + "/a?utm_id=2 -> check ;; /a?utm_id=3 -> wait",
    "a check that passes drops the rest": FETCHED
    + "/a?utm_id=2 -> check ;; /a?utm_id=2 = 200 A ;; /a?utm_id=3 -> drop tracking",
    "a check that fails makes the name inferred": FETCHED
    + "/a?utm_id=2 -> check ;; /a?utm_id=2 = 200 B ;; /a?utm_id=3 -> postpone ;; "
    "/a?utm_id=3 late-> fetch ;; /a late-> fetch",
    "a check with no answer is tried again": FETCHED
    + "/a?utm_id=2 -> check ;; /a?utm_id=2 = 404 ;; /a?utm_id=3 -> check",
    "one check serves a path shape": "/p/1?utm_id=1 -> fetch ;; /p/1?utm_id=1 = 200 A ;; "
    "/p/1?utm_id=2 -> check ;; /p/1?utm_id=2 = 200 A ;; /p/2?utm_id=1 -> fetch ;; "
    "/p/2?utm_id=1 = 200 B ;; /p/2?utm_id=2 -> drop tracking ;; /q?utm_id=1 -> fetch ;; "
    "/q?utm_id=1 = 200 Q ;; /q?utm_id=2 -> check",
    "a page that isn't HTML is checked": '/a?utm_id=1 -> fetch ;; /a?utm_id=1 = 200 {"n":1} ;; /a -> check',
    "a generic name is checked": "/a -> fetch ;; /a = 200 A ;; "
    "/a?sid=9e107d9d372bb6826bd81d3542a419d6 -> check",
    "a guess postpones": "/d/ -> fetch ;; /d/ = 200 D ;; /d/index.html -> postpone ;; "
    "/d/index.html late-> fetch",
    "a refuted guess doesn't": "/d/ -> fetch ;; /d/ = 200 D ;; /d late-> fetch ;; /d = 200 E ;; "
    "/e/ -> fetch ;; /e/ = 200 F ;; /e late-> fetch ;; /e = 200 G ;; "
    "/f/ -> fetch ;; /f/ = 200 H ;; /f -> fetch",
}


@pytest.mark.parametrize("name", TABLE)
def test_decisions(name):
    Script().run(TABLE[name])


@pytest.mark.parametrize(
    ("lines", "state"),
    [
        ("", PageState.NEW),
        ("/a -> fetch", PageState.IN_FLIGHT),
        ("/a -> fetch ;; /a = 200 A", PageState.FETCHED),
        ("/a -> fetch ;; /a = 302 /b", PageState.FAILED),
        ("/a -> fetch ;; /a = 404 ;; /a?gclid=1 late-> fetch", PageState.IN_FLIGHT),
        (
            "/a -> fetch ;; /a = 404 ;; /a?gclid=1 late-> fetch ;; /a?gclid=1 = 200 A",
            PageState.FETCHED,
        ),
    ],
)
def test_states(lines, state):
    script = Script()
    script.run(lines)
    assert script.engine.pages.state(script.visit("/a").key) is state


def test_what_the_user_declares_needs_no_check():
    Script(drop_params="v").run(
        '/a?v=1 -> fetch ;; /a?v=1 = 200 {"n":1} ;; /a?v=2 -> drop drop-params'
    )


def test_a_page_fetched_deeper_down_settles_no_request_higher_up():
    script = Script()
    script.fetch("/a", "A", depth=2)
    assert [script.decide("/a?gclid=1", depth=n, may_postpone=False) for n in (3, 2, 1)] == [
        "drop tracking"
    ] * 2 + ["fetch"]


@pytest.mark.parametrize("fields", [{"may_drop": False}, {"may_postpone": False}])
def test_what_is_spared(fields):
    script = Script()
    script.fetch("/d/", "D")
    assert script.decide("/d/index.html", **fields) == "fetch"


def taught(learn):
    script = Script(learn)
    for n in range(40):
        script.fetch(f"/item/{n}", f"Item {n}")
    for n in range(10):
        assert script.fetch(f"/item/{n}?from={'ab'[n % 2]}", f"Item {n}")
    return script


@pytest.mark.parametrize(
    ("learn", "decisions"),
    [
        ("off", {"fetch"}),
        ("reorder", {"postpone"}),
        ("suggest", {"postpone"}),
        ("apply", {"drop learned"}),
    ],
)
def test_what_a_learned_rule_does(learn, decisions):
    script = taught(learn)
    assert {script.decide(f"/item/{n}?from=c") for n in range(10, 40)} - {
        "check",
        "wait",
    } == decisions


def test_a_failed_check_frees_what_was_skipped_and_is_told_to_other_workers():
    script = taught("apply")
    skipped = [n for n in range(10, 14) if script.decide(f"/item/{n}?from=c") == "drop learned"]
    for target in list(script.sent):
        script.answer(target, "200", f"Item {target[6:8]}")
    assert script.fetch("/item/39?from=c", "Cheaper", is_last_check=True)
    assert [script.store.take(topic) for topic in script.freed] == [f"/item/{skipped[0]}?from=c"]
    other = Script("apply")
    other.engine.take_facts(script.facts[:1])
    assert other.engine.book.reduce(ORIGIN + "/item/1?from=z")[0] == ORIGIN + "/item/1"
    other.engine.take_facts(script.facts)
    assert not other.engine.book.has_rules("shop.test")


def test_the_engine_imports_no_scrapy():
    code = "import sys, scrapy_urlcanon.engine.engine; print('scrapy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
