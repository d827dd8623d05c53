"""The engine's decisions as tables, with no Scrapy and no reactor."""

import subprocess
import sys
from functools import partial

import pytest

from scrapy_urlcanon.engine.observation import Reading
from scrapy_urlcanon.engine.pages import PageState
from scrapy_urlcanon.engine.visit import LAST_LEVEL
from scrapy_urlcanon.learn.sample import Gain
from scrapy_urlcanon.rules.evidence import Status

from .script import ORIGIN, Script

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
    "a check that fails drops no more": FETCHED
    + "/a?utm_id=2 -> check ;; /a?utm_id=2 = 200 B ;; /a?utm_id=3 late-> fetch ;; /a late-> fetch",
    "a check with no answer is tried again": FETCHED
    + "/a?utm_id=2 -> check ;; /a?utm_id=2 = 404 ;; /a?utm_id=3 -> check",
    "one check serves a path shape": "/p/1?utm_id=1 -> fetch ;; /p/1?utm_id=1 = 200 A ;; "
    "/p/1?utm_id=2 -> check ;; /p/1?utm_id=2 = 200 A ;; /p/2?utm_id=1 late-> fetch ;; "
    "/p/2?utm_id=1 = 200 B ;; /p/2?utm_id=2 -> drop tracking ;; /q?utm_id=1 late-> fetch ;; "
    "/q?utm_id=1 = 200 Q ;; /q?utm_id=2 -> check",
    "a page that isn't HTML is checked": '/a?utm_id=1 -> fetch ;; /a?utm_id=1 = 200 {"n":1} ;; /a -> check',
    "a generic name is checked": "/a -> fetch ;; /a = 200 A ;; "
    "/a?sid=9e107d9d372bb6826bd81d3542a419d6 -> check",
    "a download that fails settles nothing": "/a -> fetch ;; /a = error ;; /a?gclid=1 late-> fetch",
    "an answer that unrelated URLs give settles nothing": "/news/today -> fetch ;; "
    "/news/today = 200 Sorry ;; /contact -> fetch ;; /contact = 200 Sorry ;; "
    "/contact?gclid=1 -> postpone ;; /news/today?gclid=1 late-> fetch",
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
        assert script.fetch(f"/item/{n}?from={'ab'[n % 2]}", f"Item {n}") is Gain.NOTHING
    return script


@pytest.mark.parametrize(
    ("learn", "decision"),
    [
        ("off", "fetch"),
        ("reorder", "postpone"),
        ("suggest", "postpone"),
        ("apply", "drop learned"),
    ],
)
def test_what_a_learned_rule_does(learn, decision):
    script = taught(learn)
    decisions = [script.decide(f"/item/{n}?from=c") for n in range(10, 40)]
    # Under "apply", a check waits for its turn among the postponed requests.
    assert set(decisions) <= {decision, *["postpone"] * (learn == "apply")}
    assert decisions.count(decision) >= 20


def test_a_failed_check_frees_what_was_skipped_and_is_told_to_other_workers():
    script = taught("apply")
    skipped = [n for n in range(10, 14) if script.decide(f"/item/{n}?from=c") == "drop learned"]
    for target in list(script.sent):
        script.answer(target, "200", f"Item {target[6:8]}")
    assert script.fetch("/item/39?from=c", "Cheaper", is_last_check=True) is Gain.NEW
    freed = [
        one for t in script.effects.release for one in iter(partial(script.store.take, t), None)
    ]
    assert sorted(freed) == [f"/item/{n}?from=c" for n in skipped] != []
    assert [one.status for one in script.effects.changed_rules] == [Status.REFUTED]
    other = Script("apply")
    other.engine.take_facts(script.facts[:1])
    assert other.engine.book.reduce(ORIGIN + "/item/1?from=z")[0] == ORIGIN + "/item/1"
    other.engine.take_facts(script.facts)
    assert not other.engine.book.has_rules("shop.test")


def test_requests_that_carry_different_data_are_different_requests():
    script = Script()
    script.fetch("/a", "A", data="red")
    assert script.decide("/a?gclid=1", data="red") == "drop tracking"
    assert script.decide("/a?gclid=2", data="blue") == "fetch"


@pytest.mark.parametrize(("referer", "plan"), [("/a", "check"), ("/b", "drop tracking")])
def test_a_pages_link_to_another_spelling_of_itself_is_checked(referer, plan):
    script = Script()
    script.fetch("/a", "A")
    assert script.decide("/a?gclid=1", referer=referer) == plan


@pytest.mark.parametrize("answer", [("200", "A"), ("404",), ("302", "/b"), ("error",)])
def test_any_ending_wakes_those_that_wait(answer):
    script = Script()
    script.run("/a -> fetch")
    wait = script.engine.decide(script.visit("/a?gclid=1"))
    script.answer("/a", *answer)
    assert wait.key in script.effects.wake
    assert script.decide("/a?gclid=1") != "wait"


def test_what_a_maintenance_page_has_dropped_is_released():
    script = Script()
    script.fetch("/news/today", "Sorry")
    assert script.decide("/news/today?gclid=1") == "drop tracking"
    script.fetch("/contact", "Sorry")
    assert [script.store.take(topic) for topic in script.effects.release] == ["/news/today?gclid=1"]


def article(name, extra=""):
    words = " ".join(f"{name}{a}{b}" for a in "abcdef" for b in "ghijk")
    return f"<h1>{name}</h1><p>{words}</p>{extra}"


@pytest.mark.parametrize(
    ("text", "items", "gain"),
    [
        (article("oak"), [], Gain.NEW),
        (article("elm"), [], Gain.NOTHING),
        (article("elm"), [{"name": "An elm tree"}], Gain.NOTHING),
        (article("elm"), [{"name": "Another tree"}], Gain.NEW),
        ("<h1>Trees</h1><p>elm</p><p>ash</p>", [], Gain.THIN),
        ("<h1>Trees</h1><p>elm</p><p>ash</p>", [{"name": "Another tree"}], Gain.NEW),
    ],
    ids=[
        "new text",
        "copy",
        "copy, old item",
        "copy, new item",
        "known text",
        "known text, new item",
    ],
)
def test_what_a_response_adds(text, items, gain):
    script = Script()
    for name in ("ash", "elm", "fir"):
        script.fetch(f"/tree/{name}", article(name), {"name": f"An {name} tree"})
    assert script.fetch("/tree/elm?view=2", text, *items) is gain


@pytest.mark.parametrize(
    ("text", "price", "is_redundant"),
    [(article("elm"), 5, True), (article("elm"), 6, False), (article("oak"), 5, False)],
    ids=["copy", "other item", "other page"],
)
def test_only_an_equal_item_of_a_duplicate_is_redundant(text, price, is_redundant):
    script = Script()
    script.fetch("/p", article("elm"), {"url": ORIGIN + "/p", "name": "A tree", "price": 5})
    assert script.redundant == [False]
    script.fetch("/p?v=2", text, {"url": ORIGIN + "/p?v=2", "name": "A tree", "price": price})
    assert script.redundant == [is_redundant]


def test_a_reading_names_the_earlier_page_and_the_best_url():
    script, text = Script(), '<head><link rel="canonical" href="/elm"></head>' + article("elm")
    script.fetch("/elm?utm_source=x", text)
    assert script.reading == Reading(Gain.NEW, ORIGIN + "/elm", ORIGIN + "/elm")
    script.fetch("/elm?view=2", text)
    assert script.reading == Reading(
        Gain.NOTHING, ORIGIN + "/elm", ORIGIN + "/elm", ORIGIN + "/elm?utm_source=x"
    )


@pytest.mark.parametrize(("learn", "least", "most"), [("reorder", 500, 800), ("apply", 40, 100)])
def test_endless_copies_end_only_after_a_long_stretch(learn, least, most):
    script, target = Script(learn), "/a/"
    script.fetch(target, "Folder")
    for _ in range(most):
        referer, target = target, target + "a/"
        plan = script.decide(target, referer=referer, level=LAST_LEVEL)
        if plan.startswith("drop"):
            break
        script.answer(target, "200", "Folder")
    assert (plan, target.count("a/") > least) == ("drop endless", True)


def test_the_engine_imports_no_scrapy():
    code = "import sys, scrapy_urlcanon.engine.engine; print('scrapy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
