import pickle
import random
import re

import pytest

from scrapy_urlcanon import URL, Normalizer, OptionError, Rule
from scrapy_urlcanon.url.query import parameters
from scrapy_urlcanon.url.rewrites import DropParam
from scrapy_urlcanon.url.ruleset import RuleSet
from scrapy_urlcanon.url.template import Template

from .test_properties import PIECES, check_text

UUID = "0b9f6a52-7c1e-4d3a-9a55-2f1d8c7e6b40"


def rule(site="h.test", **fields):
    return Rule.from_json({"site": site, **fields})


def at(url):
    return "http://h.test" + url if url.startswith("/") else url


@pytest.mark.parametrize(
    ("fields", "words", "cases"),
    [
        (
            {"path": "/item/*", "param": "from"},
            "drop from on /item/*",
            {"/item/a/7?from=x&id=1": "/item/a/7?id=1", "/item/7;from=x": "/item/7", "/b?from=x": None,
             "/item/7?from=%2Fa%3Fb%3D1": "/item/7", "/item/7?from=feed%3Fid%3D1": None},
        ),
        (
            {"path": "/list", "param": "page", "value": 1},
            "drop page=1 on /list",
            {"/list?page=1": "/list", "/list?page=10": None, "/list?page=1&page=2": None, "/lists?page=1": None},
        ),
        (
            {"path": "/w", "param": "sort", "when": {"do": "show", "q": None}},
            "drop sort on /w beside do=show and no q",
            {"/w?do=show&sort=1": "/w?do=show", "/w?do=show%3Bsort%3D1": "/w?do=show",
             "/w?do=edit&sort=1": None, "/w?do=show&q=&sort=1": None},
        ),
        ({"param": "v{int}"}, "drop v{int} on /*", {"/?v1700000000=": "/", "/?view=1": None}),
        ({"param": "f%5Bx%5D"}, "drop f%5Bx%5D on /*", {"/?f%5Bx%5D=1": "/"}),
        ({"param": "é*"}, "drop é* on /*", {"/?%C3%A9t=1&a=1": "/?a=1"}),
        ({"path": "/café bar/*", "param": "a"}, "drop a on /café bar/*",
         {"/caf%C3%A9%20bar/?a=1": "/caf%C3%A9%20bar/"}),
        (
            {"path": "/s", "only_params": ["q", "page"]},
            "keep only page, q on /s",
            {"/s?a=1&page=2&q=x": "/s?page=2&q=x", "/s?q=a%3Bb%3D1": None, "/s?a=1%3Fq%3D2": None},
        ),
        ({"only_params": []}, "drop the query on /*", {"/s?a=1": "/s"}),
        (
            {"match": "/en/{rest:path}", "same_as": "/{rest}"},
            "/en/{rest:path} is /{rest}",
            {"/en/a/b?x=1": "/a/b?x=1", "/en/": "/", "/end/a": None},
        ),
        (
            {"match": "/é/{slug}_{id:int}/", "same_as": "/{id}/"},
            "/é/{slug}_{id:int}/ is /{id}/",
            {"/%C3%A9/a_1_22/": "/22/", "/%C3%A9/a/b_2/": None, "/%C3%A9/a_x/": None},
        ),
        ({"match": "/{a}{n:int}", "same_as": "/{n}/"}, None, {"/a%20": None, "/a%201": "/1/"}),
        ({"match": "/{id:uuid}/{v:float}", "same_as": "/{id}"}, None, {f"/{UUID}/1.5": f"/{UUID}",
             f"/{UUID}/1.": None}),
        (
            {"site": "m.h.test", "same_site": "H.test"},
            "same site as h.test",
            {"https://m.h.test:81/a": "https://h.test:81/a", "http://am.h.test/": None},
        ),
        ({"site": "old.test:81", "same_site": "h.test"}, None, {"http://old.test:81/": "/", "http://old.test/": None}),
        ({"site": "h.test:443", "param": "a"}, None, {"https://h.test/?a=1": "https://h.test/", "/?a=1": None}),
        (
            {"site": "*.h.test", "param": "a"},
            None,
            {"/?a=1": "/", "http://u@a.b.h.test:81/?a=1": "http://u@a.b.h.test:81/", "http://ah.test/?a=1": None,
             "ftp://h.test/?a=1": None},
        ),
        ({"builtin": "www"}, "www", {"http://www.h.test/": "/", "http://www.g.test/": None}),
        ({"builtin": "https"}, "https", {"/a": "https://h.test/a"}),
        ({"builtin": "trailing-slash"}, "trailing-slash", {"/a?b=1": "/a/?b=1", "/index.html": None}),
        ({"builtin": "duplicate-slashes"}, None, {"/a//b": "/a/b"}),
        ({"builtin": "nfc"}, None, {"/e%CC%81?e%CC%81=1": "/%C3%A9?%C3%A9=1"}),
        ({"builtin": "repeated-pairs"}, None, {"/?a=1&a=1": "/?a=1"}),
        ({"builtin": "index-file:index.html"}, "index-file:index.html", {"/a/index.html": "/a/", "/index.php": None}),
    ],
)  # fmt: skip
def test_rules(fields, words, cases):
    one = rule(**fields)
    assert words in (None, str(one))
    assert Rule.from_json(one.to_json()) == one
    normalizer = Normalizer(rules=[one.to_json()])
    for url, result in cases.items():
        url, result = at(url), at(result or url)
        assert one.apply(url) == RuleSet([one]).apply(url) == result
        assert normalizer.normalize(url, guesses=False) == result
        assert normalizer.matched_rules(url, guesses=False) == [one] * (url != result)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"parm": "a"}, "Did you mean 'param'"),
        ({}, "exactly one of"),
        ({"param": "a", "same_site": "g.test"}, "exactly one of"),
        ({"only_params": ["a"], "value": "1"}, '"value" goes with "param"'),
        ({"param": "page=1"}, '"param": "page", "value": "1"'),
        ({"param": "?page"}, "Write 'page'"),
        ({"param": "a,b"}, "one rule for each name"),
        ({"param": "a", "when": {"a": None}}, "rules out"),
        ({"param": "a", "path": "/list?page=1"}, 'Write "/list"'),
        ({"param": "a", "path": "https://h.test/list"}, 'Write "/list"'),
        ({"param": "a", "path": "h.test/list"}, 'Write "/list"'),
        ({"param": "a", "path": "/item/{id}"}, 'Write "/item/*"'),
        ({"param": "a", "path": "^/item"}, "not a regular expression"),
        ({"param": "a", "site": "h.test/list"}, 'Write "h.test"'),
        ({"param": "a", "site": "h.*"}, "*.shop.example"),
        ({"param": "a", "site": "a.test,b.test"}, "one host"),
        ({"only_params": "q,page"}, "must be a list"),
        ({"match": "/{slug}"}, 'needs "same_as"'),
        ({"match": "/a/{slug}", "same_as": "/{slg}"}, "Did you mean 'slug'"),
        ({"match": "/a/{id:integer}", "same_as": "/{id}"}, "'int'"),
        ({"match": "/a/{id", "same_as": "/"}, "{name}"),
        ({"match": "/en/*", "same_as": "/*"}, "{rest:path}"),
        ({"match": "/{rest:path}", "same_as": "/en/{rest}"}, "grow for ever"),
        ({"same_site": "h.test"}, "changes nothing"),
        ({"builtin": "trailing_slash"}, "'trailing-slash'"),
    ],
)
def test_a_rule_that_could_match_nothing_is_refused(fields, message):
    with pytest.raises(OptionError, match=re.escape(message)) as error:
        Normalizer(rules=[{"site": "h.test", **fields}])
    assert str(error.value).startswith("rules[0]")


def test_a_rule_needs_its_site():
    with pytest.raises(OptionError, match=re.escape('"*" for every site')):
        Rule.from_json({"param": "a"})


@pytest.mark.parametrize("query", ["a%2A=1", "a%2Cb=1", "a%26b=1", "=1", "+a=1", "1700000000="])
def test_every_name_that_a_crawl_sees_makes_a_rule_for_that_name_alone(query):
    (name,) = parameters(query)
    assert RuleSet([rule(param=name)]).apply(at(f"/?{query}&ab=1")) == at("/?ab=1")


def test_templates_match_as_a_regular_expression_would():
    rng = random.Random(1)
    types = {"str": "[^/]+", "path": ".*", "int": "[0-9]+", "float": r"[0-9]+(?:\.[0-9]+)?"}
    matched = 0
    for _ in range(600):
        parts = [(rng.choice([*types]), rng.choice(["", "_", "/", "1", ".a"])) for _ in range(3)]
        text = "/a" + "".join(f"{{x{i}:{kind}}}{then}" for i, (kind, then) in enumerate(parts))
        pattern = "/a" + "".join(f"({types[kind]}){re.escape(then)}" for kind, then in parts)
        template = Template(text)
        for _ in range(30):
            path = "/a" + "".join(rng.choices("111._/a", k=rng.randrange(9)))
            expected, found = re.fullmatch(pattern, path), template.match(path)
            assert (found and tuple(found[f"x{i}"] for i in range(3))) == (
                expected and expected.groups()
            )
            matched += bool(found)
    assert matched > 150


def test_a_hostile_path_ends():
    assert Template("/{a}_{b}_{c:path}_{d:int}/x").match("/" + "_" * 50_000) is None


def test_a_set_rewrites_host_then_path_then_parameters():
    rules = [
        rule(builtin="trailing-slash"),
        rule(path="/a", param="x"),
        rule(match="/en/{rest:path}", same_as="/{rest}"),
        rule("m.h.test", same_site="h.test"),
    ]
    ruleset, fired = RuleSet(rules), []
    assert ruleset.apply("http://m.h.test/en/en/a?x=1", fired) == at("/a/")
    assert fired == rules[::-1]
    ruleset.remove(rules[1])
    assert (len(ruleset), rules[1] in ruleset) == (3, False)
    assert ruleset.apply(at("/a?x=1")) == at("/a/?x=1")
    ruleset.add(rules[1])
    assert ruleset.apply(at("/a?x=1")) == at("/a/")


def test_a_circle_gives_one_form():
    hops = [("/a", "/bb"), ("/bb", "/c"), ("/c", "/a")]
    ruleset = RuleSet([rule(param="x"), *(rule(match=a, same_as=b) for a, b in hops)])
    assert {ruleset.apply(at(f"{path}?x=1")) for path, _ in hops} == {at("/a")}


def test_rules_that_grow_a_url_together_leave_it_alone():
    ruleset = RuleSet(
        [rule(match="/a/{x}", same_as="/b/{x}1"), rule(match="/b/{x}", same_as="/a/{x}1")]
    )
    assert ruleset.apply(at("/a/1")) == at("/a/1")


POOL = [
    {"param": "a"}, {"param": "b", "value": "2"}, {"param": "s*", "path": "/a*"},
    {"param": "q", "when": {"a": None}}, {"only_params": ["a"], "path": "/b*"},
    {"match": "/a{x:path}", "same_as": "/{x}"}, {"match": "/{x}/", "same_as": "/{x}"},
    {"match": "/b", "same_as": "/1"}, {"match": "/1", "same_as": "/b"}, {"same_site": "h.test"},
    {"builtin": "nfc"}, {"builtin": "duplicate-slashes"}, {"builtin": "index-file"},
    {"builtin": "trailing-slash"}, {"builtin": "repeated-pairs"}, {"builtin": "https"},
]  # fmt: skip


@pytest.mark.parametrize("seed", range(25))
def test_forms_are_idempotent_under_any_rules_and_the_index_hides_none(seed):
    rng = random.Random(seed)
    rules = [
        rule(rng.choice(["*", "example.com"]), **one) for one in rng.sample(POOL, rng.randint(1, 5))
    ]
    normalizers = Normalizer(rules=rules), Normalizer(rules=rules, shortcut=False)
    plain = Normalizer()
    for _ in range(120):
        text = "http://example.com/" + "".join(rng.choices(PIECES, k=rng.randrange(8)))
        check_text(text, *normalizers)
        sure = plain.keys(text)[1]
        for one in rules:
            result = one.apply(sure)
            assert (RuleSet([one]).apply(sure) == sure) == (result == sure)
            assert plain.keys(result)[0] == result


def test_the_short_forms_are_rules():
    sites = {"h.test": {"drop_params": "a"}, "www.g.test/forum": {"drop_params": "b"}}
    normalizer = Normalizer(drop_params=["sort"], sites=sites)
    assert [(one.site, str(one), one.kind) for one in normalizer.user_rules] == [
        ("*", "drop sort on /*", "drop-params"),
        ("*.h.test", "drop a on /*", "drop-params"),
        ("www.g.test", "drop b on /forum and below", "drop-params"),
    ]
    assert URL(at("/?sort=1&gclid=2"), normalizer).rules == (
        "sort-query",
        "tracking",
        "drop sort on /*",
    )
    assert pickle.loads(pickle.dumps(normalizer)).user_rules == normalizer.user_rules


def test_keep_beats_every_rule():
    normalizer = Normalizer(keep_params=["ID"], rules=[rule(only_params=[]), rule(param="id")])
    assert normalizer.normalize(at("/?id=1&a=2")) == at("/?id=1")
    assert (normalizer.keeps(at("/"), "id"), normalizer.keeps(at("/"), "a")) == (True, False)


def test_rules_are_described_and_pickled():
    normalizer = Normalizer(rules=[Rule("H.test", DropParam("a"))])
    assert normalizer.describe() != Normalizer().describe()
    assert pickle.loads(pickle.dumps(normalizer)).normalize(at("/?a=1")) == at("/")


def test_listed_parameters():
    token = "a1" * 16
    url = at(
        f"/(X(1)S(abc))/a;JSESSIONID=1?ASPSESSIONIDQQ=2&gclid=3&sid={token}&utm_id=4&utm_term=5&utm_x=6"
    )
    normalizer = Normalizer(drop_params=["gclid"], keep_params=["utm_id"])
    assert sorted(normalizer.listed(normalizer.exact(url))) == [
        ("session-ids", "(s)", "X(1)S(abc)", False),
        ("session-ids", "aspsessionid", "2", False),
        ("session-ids", "jsessionid", "1", False),
        ("session-ids", "sid", token, True),
        ("tracking", "utm_term", "5", False),
    ]
    assert normalizer.listed(at("/?sid=7")) == ()
