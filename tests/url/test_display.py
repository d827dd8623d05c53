import random
import string

import pytest

from scrapy_urlcanon.url.display import example, is_secret, printable, redact

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmVk"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://ann:p@ss@h/a@b", "http://ann:***@h/a@b"),
        ("ann:pw@h/", "ann:***@h/"),
        (
            "http://h/?next=https://ann:pw@g/&password=x",
            "http://h/?next=https://ann:***@g/&password=***",
        ),
        (
            "http://h/?next=https%3A%2F%2Fann%3Apw%40g%2F",
            "http://h/?next=https%3A%2F%2Fann%3A***%40g%2F",
        ),
        ("http://h:80/@ann", "http://h:80/@ann"),
    ],
)
def test_redact(url, shown):
    assert redact(url) == shown


def test_printable():
    assert printable("é\x1b[2J\u202e") == "é\\x1b[2J\\u202e"


@pytest.mark.parametrize(
    "url",
    [
        *(f"http://h/?{name}=SECRET&a=1" for name in [
            "os_password", "api_key", "apiKey", "accessToken", "client_secret", "X-Amz-Signature",
            "X-Amz-Credential", "auth", "sig", "PHPSESSID", "user%5Bpassword%5D", "sid", "key",
        ]),
        "http://SECRET@h/", "http://SECRET:@h/", "http://h/a;jsessionid=SECRET/b",
        "http://h/#access_token=SECRET", "http://h/#/a?token=SECRET", "http://h/?pw=a;SECRET",
        "http://h/?a=1;pw=SECRET", "http://h/?a=1%3Bpw%3DSECRET", "http://h/?u=/a?token=SECRET",
        "http://h/?u=%2Fa%3Ftoken%3DSECRET", "http://h/?u=%252Fa%253Ftoken%253DSECRET",
        "http://h/?token%3DSECRET", "http://h/go/%2Fa%3Ftoken%3DSECRET", "http://h/?u=token%3DSECRET",
        "http://h/(S(aaaaaaaaaaSECRETaaaaaaaa))/a", f"http://h/reset/{JWT}SECRET",
        "http://h/?pw=a?SECRET=1", "http://h/a&token=SECRET",
    ],
)  # fmt: skip
def test_secrets_are_masked(url):
    assert "SECRET" not in redact(url)
    assert "***" in redact(url)


@pytest.mark.parametrize(
    "url",
    [
        "https://d1a2b3c4d5e6f7g8h9i0j1k2.cdn.example/2024/05/top-10-things-to-do-in-paris-2024.html",
        "http://h/wiki/InternationalBusinessMachines?author=ann&keyword=x&passenger=2&sid=12345",
        "http://h/dp/B07XJ8C8F5?id=507f1f77bcf86cd799439011&date=2024-05-01&sort_key=name&code=DE",
        "http://h/0b9f6a52-7c1e-4d3a-9a55-2f1d8c7e6b40/caf%C3%A9?v=dQw4w9WgXcQ&next=%2Fa%3Fb%3D1",
        "http://h/secretary?token=",
        "mailto:ann@example.com",
    ],
)
def test_ordinary_urls_stay_readable(url):
    assert redact(url) == url


@pytest.mark.parametrize(
    "alphabet",
    [
        "0123456789abcdef",
        string.ascii_lowercase + string.digits,
        string.ascii_letters + string.digits,
    ],
)
def test_random_tokens_are_masked(alphabet):
    rng = random.Random(1)
    tokens = ["".join(rng.choices(alphabet, k=32)) for _ in range(300)]
    assert sum(redact(f"http://h/a/{t}?x={t}") == "http://h/a/***?x=***" for t in tokens) >= 297
    assert sum(is_secret("x", token) for token in tokens) >= 297


@pytest.mark.parametrize(
    "piece", ["a", "/", "//", "=", "%25", "a=", ";", "?", "%3D", "eyJ", "(S(", "@"]
)
def test_long_urls_end(piece):
    for start in ("http://h/", "http://h/?", "http://h/?@a="):
        assert example(start + piece * 30_000, []).startswith("http://")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("/a;v=1?user=ann&page=1&e=#x=2", "/a;v=***?user=***&page=1&e=#x=***"),
        ("/?a=1%3Bpage%3D2%3Bb%3D3", "/?a=***%3Bpage%3D2%3Bb%3D***"),
        ("/?a=one;two", "/?a=***"),
        ("/?token=1&page=1", "/?token=***&page=1"),
    ],
)
def test_an_example_shows_only_the_values_that_it_is_about(url, shown):
    assert example(f"http://h{url}", {"page", "token"}) == f"http://h{shown}"


def test_a_secret_in_a_value_that_holds_json():
    url = "http://h.test/p?q=%7B%22user%22%3A%22ann%22%2C%22password%22%3A+%22hunter2%22%7D"
    assert "hunter2" not in redact(url) and "ann" in redact(url)
