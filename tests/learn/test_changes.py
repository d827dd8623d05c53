import random

import pytest

from scrapy_urlcanon import Normalizer, Rule
from scrapy_urlcanon.learn.changes import changes_between

SURE = Normalizer()


def rules(a, b):
    a, b = (SURE.keys("http://shop.test" + target)[1] for target in (a, b))
    return a, b, [[one.rule for one in change.candidates] for change in changes_between(a, b)]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("/d/", "/d/index.html", ["index-file:index.html"]),
        ("/d", "/d/", ["trailing-slash"]),
        ("/l?q=", "/l?q=&q=", ["repeated-pairs"]),
        ("/p7?a=x", "/p7?a=y", ["drop a on /*", "drop a on /p*", "drop a on /p7"]),
        (
            "/l",
            "/l?page=1",
            ["drop page on /*", "drop page on /l", "drop page=1 on /*", "drop page=1 on /l"],
        ),
        ("/l?k=hunter2", "/l?k=hunter2&v=s3cret", ["drop v on /*", "drop v on /l"]),
        ("/a", "/en/a", ["/en/{rest:path} is /{rest} on /en/*"]),
        ("/i/red_7/", "/i/blue_7/", ["/i/{slug}_{id:int}/ is /i/{id}/"]),
        ("/i/red_7/", "/i/red_8/", []),
        ("/tag/oak/", "/tag/oak/page/2/", []),
        ("/a/b/c", "/x/y", []),
        (
            "/by/ann/i/lamp",
            "/i/lamp",
            [
                "/by/{slug}/i/{rest:path} is /i/{rest}",
                "/by/ann/{rest:path} is /{rest} on /by/ann/*",
                "/by/ann/{rest:path} is /{rest} on /by/ann/i/*",
            ],
        ),
        ("/l", "/l?Zq8xT3vLm9Kp2Wn7Rb4Yc6Hd", []),
        ("/token=abc/l", "/token=abc/l?v=s3", ["drop v on /*", "drop v on /*/*", "drop v on /*/l"]),
    ],
)
def test_the_rules_that_would_ignore_a_change(a, b, expected):
    assert [str(rule) for rule in rules(a, b)[2][0]] == expected


def test_each_rule_merges_its_pair_and_can_be_written_down():
    rng, count = random.Random(1), 0
    segments = [
        "en",
        "de",
        "item",
        "7",
        "1",
        "red-7",
        "blue-7",
        "7-x.html",
        "",
        "a.b",
        "9f86d081884c7d65",
        "%7B",
        "*",
    ]
    queries = ["", "", "?a=1", "?a=2", "?a=1&b=x", "?b=x", "?a=%2A", "?f%5B%5D=1"]
    for _ in range(6000):
        path = rng.choices(segments, k=rng.randrange(1, 4))
        other = [*path]
        at = rng.randrange(len(path))
        other[at : at + rng.randrange(2)] = rng.choices(segments, k=rng.randrange(4))
        a, b, changes = rules(*("/" + "/".join(one) + rng.choice(queries) for one in (path, other)))
        for rule in changes[0] if len(changes) == 1 else ():
            count += 1
            assert Rule.from_json(rule.to_json()) == rule
            one, other = rule.apply(a), rule.apply(b)
            assert one in (other, b) or other == a, (a, b, rule)
    assert count > 1000
