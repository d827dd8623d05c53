import json
import logging
import random
import time
import uuid
from urllib.parse import parse_qsl, urlsplit

import pytest

from ..harness import ADDON, IN_ORDER, OFFLINE, crawl, page

APPLY = {"URLCANON_LEARN": "apply"}
WORDS = "Made of solid oak, with brass fittings and a finish that lasts for years in any weather."


def shop(links, render, robots=None):
    """A site whose home page has ``links``. ``render`` takes a path and parameters."""

    def web(url):
        parts = urlsplit(url)
        if parts.path == "/robots.txt":
            return 200, {}, robots
        if parts.path == "/":
            return page("home", *links)
        return render(parts.path, dict(parse_qsl(parts.query.replace(";", "&"), True)))

    return web


def run(web, *settings):
    return crawl(["http://shop.test/"], ADDON, OFFLINE, IN_ORDER, *(settings or [APPLY]), web=web)


def grid(template, pages=30, values="abcd"):
    return [template.format(n=n, v=v) for n in range(pages) for v in values]


def item(path, params):
    return page(f"item {params.get('id', path)}", extra=WORDS)


def noisy_item(path, params):
    token = uuid.uuid4().hex
    trail = "".join(
        f'<a href="/item?id=0&from=a">{random.random()}</a> ' for _ in range(random.randrange(1, 4))
    )
    noise = f"""<!-- {token} --><script>var t = {time.time()}</script><input type="hidden" value="{token}">
        <div class="trace">You visited: {trail}</div><img src="/pixel?{time.time_ns() // 10**6}">
        <p>At 12:{random.randrange(10, 60)}:{random.randrange(10, 60)}, in 0.{random.randrange(99)} seconds.
        Request ID: {token}</p><img src="/logout?csrf={token}">"""
    return page(f"item {params['id']}", extra=WORDS + noise)


@pytest.mark.parametrize(
    ("template", "render"),
    [
        ("/item?id={n}&from={v}", item),
        ("/item?id={n}&from={v}", noisy_item),
        ("/item?from={v};id={n}", item),
        ("/items/{n}/view?from={v}", item),
        ("/item?id={n}&from={v}&also={v}", item),
    ],
)
def test_a_parameter_that_changes_nothing(template, render):
    result = run(shop(grid(template), render))
    assert len(result.pages) == 31
    assert result["saved/learned"] == 121 - result.pages.total() >= 55
    assert not result.spider.failures


def test_noise_on_one_path_picks_the_page_on_another():
    def render(path, params):
        return page(f"{path} {params['id']} {params['v'] if path == '/b' else ''}", extra=WORDS)

    result = run(shop(grid("/a?id={n}&v={v}") + grid("/b?id={n}&v={v}"), render))
    assert len(result.pages) == 1 + 30 + 120
    assert result["saved"] >= 55


@pytest.mark.parametrize(
    "difference",
    [
        "<p>Price: 1{v}.99</p>",
        '<a href="/more{v}">more</a>',
        '<a href="/item?id={n}{v}000&amp;v=1">more</a>',
        '<img src="/img/{v}123456789abcdef0123456789abcdef.png">',
        '<script type="application/ld+json">{{"offer": {v}}}</script>',
        '<span data-price="{v}.50"></span>',
        "<p>Departs at 1{v}:07, arrives 1{v}:22</p>",
        "<p>Your code is {v}f3a9c2b7d4e6f1a8b5c</p>",
    ],
)
def test_one_small_difference_makes_another_page(difference):
    def render(path, params):
        small = path == "/item" and len(params["id"]) < 3
        return page(
            "item",
            extra=f"{WORDS} {params.get('id')} "
            + difference.format(n=params.get("id"), v=params.get("v")) * small,
        )

    assert run(shop(grid("/item?id={n}&v={v}", values="123"), render))["saved"] == 0


def test_a_value_that_equals_leaving_it_out():
    def render(path, params):
        return page(f"list {params['id']} page {params.get('page', '1')}", extra=WORDS)

    links = [f"/list?id={n}{page}" for page in ("", "&page=1") for n in range(40)]
    links += [f"/list?id={n}{page}" for n in range(40, 80) for page in ("", "&page=2", "&page=1")]
    result = run(shop(links, render))
    assert len(result.pages) == 1 + 80 + 40
    assert result["saved"] >= 15


def test_a_parameter_that_matters_only_beside_a_value_of_another(caplog):
    caplog.set_level(logging.INFO)

    def render(path, params):
        return page(
            f"{params['id']} {params['do']} {params['sort'] * (params['do'] == 'list')}",
            extra=WORDS,
        )

    links = [
        f"/w?id={n}&do={do}&sort={v}" for n in range(30) for do in ("show", "list") for v in "abc"
    ]
    result = run(shop(links, render))
    assert len(result.pages) == 1 + 30 + 90
    assert result["saved"] >= 30
    assert "drop sort on /w beside do=show: confirmed" in caplog.text


def test_a_case_not_yet_tested_is_checked():
    def render(path, params):
        return page(f"item {params['id']} {params['v'] * ('print' in params)}", extra=WORDS)

    links = grid("/i?id={n}&v={v}", 60)
    links[200:200] = ["/i?id=1&v=a&print=1", "/i?id=1&v=b&print=1"]
    assert len(run(shop(links, render)).pages) == 1 + 60 + 2


def test_a_parameter_that_starts_to_matter():
    def render(path, params):
        return page(f"item {params['id']} {params['v'] * (int(params['id']) >= 200)}", extra=WORDS)

    result = run(shop(grid("/item?id={n}&v={v}", 230, "ab"), render))
    assert len(result.pages) == 1 + 200 + 60
    assert result["released"] > 100
    assert result["refuted/learned"] >= 1


@pytest.mark.parametrize(
    "miss",
    [
        (404, {}, "<p>Gone</p>"),
        page("Sorry", extra=f"That page was not found. {WORDS}"),
        page("Search", extra=f"No results. {WORDS}"),
        (200, {}, '<div id="app"></div><script src="/app.js"></script>'),
    ],
)
def test_blank_pages_confirm_nothing(miss):
    def render(path, params):
        return page("found", extra=WORDS) if params["word"] == "77" else miss

    result = run(shop([f"/find?word={n}" for n in range(100)], render))
    assert (result.pages["found"], result["saved"]) == (1, 0)


def test_one_page_for_many_ids_is_a_miss_in_any_language():
    def render(path, params):
        return page("found" if params["id"] == "77" else "Ei löytynyt", extra=WORDS)

    assert run(shop([f"/item?id={n}" for n in range(100)], render)).pages["found"] == 1


def test_a_value_that_links_carry_to_where_it_matters():
    def render(path, params):
        if path == "/hub":
            return page(
                f"hub {params['id']}", f"/text?id={params['id']}&lang={params['lang']}", extra=WORDS
            )
        return page(f"text {params['id']} {params['lang']}", extra=WORDS)

    assert len(run(shop(grid("/hub?id={n}&lang={v}"), render)).pages) == 1 + 30 + 120


def test_hints_speed_learning_up_and_prove_nothing():
    def canonical(path, params, matters=False):
        body = page(f"item {params['id']} {params['v'] * matters}", extra=WORDS)[2]
        return (
            200,
            {},
            body.replace(
                "<body>", f'<head><link rel="canonical" href="/i?id={params["id"]}"></head><body>'
            ),
        )

    links, robots = grid("/i?id={n}&v={v}", values="ab"), "User-agent: *\nClean-param: x&v /i"
    obey = APPLY | {"ROBOTSTXT_OBEY": True}
    unhinted = run(shop(links, item))["saved"]
    assert run(shop(links, canonical))["saved"] > unhinted > 0
    assert run(shop(links, item, robots), obey)["saved"] > unhinted
    assert len(run(shop(links, lambda *args: canonical(*args, True), robots), obey).pages) == 61


def test_suggest_then_keep_then_edit(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    path = tmp_path / "rules.json"
    web, file = shop(grid("/item?id={n}&from={v}"), item), {"URLCANON_RULES_FILE": str(path)}
    assert run(web, {"URLCANON_LEARN": "off"})["saved"] == 0
    for _ in range(2):
        assert run(web, file, {"URLCANON_LEARN": "suggest"}).pages.total() == 121
    assert 'drop from on /item: confirmed by 90 pairs, "apply" would have saved 90' in caplog.text
    saved = json.loads(path.read_text())
    (rule,) = saved["rules"]
    assert (saved["format"], rule["site"], rule["path"], rule["param"]) == (
        1,
        "shop.test",
        "/item",
        "from",
    )
    assert len(rule["example"]) == 2

    result = run(web, file)
    assert (len(result.pages), result["saved"] > 65) == (31, True)

    rule |= {"enabled": False, "note": "mine"}
    path.write_text(json.dumps(saved))
    assert run(web, file)["saved"] == 0
    run(web, file, APPLY)
    assert json.loads(path.read_text())["rules"][0] == rule


def test_a_kept_rule_that_no_longer_holds_is_withdrawn(tmp_path):
    path = tmp_path / "rules.json"
    path.write_text(json.dumps({"format": 1, "rules": [{"site": "shop.test", "param": "id"}]}))
    result = run(
        shop(grid("/item?id={n}", values="a"), item), APPLY, {"URLCANON_RULES_FILE": str(path)}
    )
    assert len(result.pages) == 31
    assert json.loads(path.read_text())["rules"][0]["enabled"] is False
