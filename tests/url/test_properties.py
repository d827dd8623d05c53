import itertools
import pickle
import random
import subprocess
import sys
import unicodedata
from contextlib import closing
from urllib.parse import quote

import pytest
from w3lib.url import canonicalize_url, safe_url_string

from scrapy_urlcanon import URL, InvalidURL, Normalizer, clean, normalize
from scrapy_urlcanon.report.report import Report
from scrapy_urlcanon.url.builtin import RULES
from scrapy_urlcanon.url.normalizer import DEFAULT
from scrapy_urlcanon.url.parts import MAX_LENGTH
from scrapy_urlcanon.url.plain import NFC_UNSAFE

STARTS = [
    *["http://example.com/"] * 12, "https://a.b.example.com:8443/", "http://127.0.0.1:80/",
    "HTTP://Ex.COM.", "//h.test", "h.test:81", "http://u:p%41@h/", "http://@bücher.example。",
    "http:/h/", "http://[::0:1]", "http://0x7f.1/", "file://localhost/", "file:", "mailto:",
    "ftp://h:21/", "x://H/", "x:/", "http://", "", " http://h/",
]  # fmt: skip
PIECES = [
    *"////..;;??&&==##%%ab1F+ :@\\|[]'~é\u0301\u037e\u212a\t\x00\"", "..", "%2e", "%2E", "%2f",
    "%3B", "%3b", "%3D", "%25", "%20", "%41", "%34", "%2C", "%7C", "%5C", "%23", "%e9", "%C3%A9",
    "%CC%81", "index.html", "jsessionid=1", "utm_a=1", "PHPSESSID=", "a=1", "b=2", "q=", "://",
    "#/", "sort=1", "a=1&", "?a=1&", "/(S(a))/", "%3F",
]  # fmt: skip
SITES = {
    "example.com/a": {"drop_params": ["b"], "keep_params": ["utm_*"], "keep_fragments": True},
    "example.com/index.html": {"disabled_rules": ["sort-query", "session-ids"]},
}
RULES_BY_HAND = [
    {"site": "example.com", "param": "b"},
    {"site": "*.example.com", "match": "/a/{rest:path}", "same_as": "/{rest}"},
    {"site": "h", "path": "/B/", "only_params": ["a"]},
]


def texts(seed, count):
    rng = random.Random(seed)
    return [
        rng.choice(STARTS) + "".join(rng.choices(PIECES, k=rng.randrange(9))) for _ in range(count)
    ]


def nearly_plain_texts(seed, count):
    """URLs that are one piece away from taking a shortcut, or from missing it."""
    rng = random.Random(seed)
    path = [*"///aB1-._~+:", "/.", "://", "%2C", "%2c", "%7E", "%20", "%C3%A9", "index.html"]
    query = ["a=1", "b=", "a=2", "B=1", "ab=c+d", "sid=1", "utm_id=1", "=", "x", "", "c=%41"]

    def text():
        url = rng.choice(["http://example.com", "https://a.example.com:8443", "http://h:80"])
        url += rng.choice(["", "/", "/", "/"]) + "".join(rng.choices(path, k=rng.randrange(5)))
        url += rng.choice(["", "?" + "&".join(rng.choices(query, k=rng.randrange(4)))])
        return url + rng.choice(["", "", "", "#", "#top", "#!/a", rng.choice(PIECES)])

    return [text() for _ in range(count)]


def random_options(seed):
    rng = random.Random(seed)
    return {
        "disabled_rules": rng.sample(sorted(RULES), rng.choice([0, 1, 2, 6, 15])),
        "keep_fragments": rng.choice([False, False, True, "routes"]),
        "drop_params": rng.choice([[], ["s*t"]]),
        "sites": rng.choice([None, SITES]),
    }


def check_text(text, normalizer, long_way):
    """Every property that one text can show."""
    url = URL(text, normalizer)
    other = URL(text, long_way)
    forms = ("valid", "cleaned", "canonical", "normalized", "rules")
    assert [getattr(url, form) for form in forms] == [getattr(other, form) for form in forms]
    if url.cleaned is None:
        assert url.normalized is None
        return
    assert url.valid == (not normalizer.check(text)[2])
    assert URL(url.cleaned, normalizer).valid
    assert URL(url.canonical, normalizer).canonical == url.canonical
    assert normalizer.normalize(url.normalized) == url.normalized
    keys = normalizer.keys(text)
    assert keys == long_way.keys(text)
    assert keys[0] == normalizer.exact(text)
    assert normalizer.keys(keys[1])[1:] == keys[1:]


def check_against_w3lib(text):
    if URL(text).cleaned and text.lower().startswith(("http:", "https:")):
        assert DEFAULT.keys(text)[0] == canonicalize_url(text)


@pytest.mark.parametrize("seed", range(40))
def test_forms_are_idempotent_and_the_same_without_the_shortcut(seed):
    options = random_options(seed)
    normalizers = Normalizer(**options), Normalizer(**options, shortcut=False)
    for text in texts(seed, 200):
        check_text(text, *normalizers)


@pytest.mark.parametrize("seed", range(4))
def test_the_library_and_the_report_agree_on_nearly_plain_urls(seed):
    options = [{}, {"rules": RULES_BY_HAND}, random_options(2), random_options(3)][seed]
    normalizer, long_way = Normalizer(**options), Normalizer(**options, shortcut=False)
    sources = nearly_plain_texts(seed, 1500)
    with closing(Report(normalizer, detailed=True)) as report:
        report.add(sources)
        report.finish()
        (rows,) = report.rows()
    for at, text in enumerate(sources):
        check_text(text, normalizer, long_way)
        url = URL(text, long_way)
        if url.cleaned:
            assert normalizer.normalize(text) == rows.normalized[at] == url.normalized
            assert (rows.cleaned[at], rows.canonical[at]) == (url.cleaned, url.canonical)
            assert rows.rules[at] == url.rules, text


def test_what_w3lib_merges_we_merge():
    groups = {}
    for text in texts("merge", 6000):
        if URL(text).cleaned and text.lower().startswith("http"):
            check_against_w3lib(text)
            for spelling in (text, safe_url_string(text), canonicalize_url(text)):
                groups.setdefault(canonicalize_url(spelling), set()).add(normalize(spelling))
    assert len(groups) > 2000
    assert all(len(forms) == 1 for forms in groups.values())


def test_url_raises_on_no_string():
    rng = random.Random(1)
    for _ in range(3000):
        noise = "".join(chr(rng.randrange(rng.choice([128, 0x400, 0x11000]))) for _ in range(6))
        url = URL(rng.choice(STARTS) + noise)
        assert (url.normalized is None) == (url.error is not None)
        assert isinstance(url.rules, tuple)


def test_the_order_is_total_and_agrees_with_the_hash():
    urls = [URL(text) for text in [*texts(2, 120), "http://H/", "HTTP://h/", "http://h/"]]

    def pair(url):
        return not url.valid, url.source if url.cleaned is None else url.cleaned

    for a, b in itertools.product(urls, repeat=2):
        assert (a < b, a == b, a > b) == (pair(a) < pair(b), pair(a) == pair(b), pair(a) > pair(b))
        assert (a <= b, a >= b) == (not a > b, not a < b)
        assert a != b or hash(a) == hash(b)


def test_url_is_immutable_and_pickles():
    url = URL("http://h/?x=1", Normalizer(drop_params="x", sites=SITES))
    with pytest.raises(AttributeError):
        url.source = "other"
    assert pickle.loads(pickle.dumps(url)).normalized == "http://h/"
    assert url != "http://h/?x=1"


@pytest.mark.parametrize(
    ("piece", "start", "end"),
    [
        ("/..", "", "/"),
        ("/", "", "/"),
        ("/a/%2e%2E", "", "/"),
        ("&a=1", "/?", "/?a=1"),
        (";utm_a=1", "/?", "/"),
    ],
)
def test_long_urls(piece, start, end):
    assert normalize("http://h" + start + piece * 100_000) == "http://h" + end


def test_too_long():
    for function in (clean, normalize):
        with pytest.raises(InvalidURL, match="too long"):
            function("http://h/" + "a" * MAX_LENGTH)


def test_the_library_imports_no_scrapy_and_opens_no_socket():
    code = (
        "import sys; sys.addaudithook(lambda e, _: e in ('socket.connect', 'socket.getaddrinfo') and sys.exit(1));"
        "from scrapy_urlcanon import Normalizer, URL;"
        "n = Normalizer(sites={'example.co.uk': {'drop_params': ['a']}});"
        "print(n.normalize('http://www.example.co.uk/?a=1'), 'scrapy' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "http://www.example.co.uk/ False\n"


def test_escapes_that_the_shortcut_passes_are_stable_under_nfc():
    passed = [chr(code) for code in range(0x80, 0xD800) if not NFC_UNSAFE.search(quote(chr(code)))]
    assert len(passed) > 30_000
    assert all(
        unicodedata.is_normalized("NFC", char) and not unicodedata.combining(char)
        for char in passed
    )
    second_halves = {unicodedata.normalize("NFD", chr(code))[1:][-1:] for code in range(0xD800)}
    assert second_halves.isdisjoint(passed)


@pytest.mark.parametrize(
    ("text", "disabled"),
    [
        ("mailto:%34", []),
        ("x:%34", ["default-scheme", "unreserved"]),
        ("http://h/..;", ["dot-segments"]),
        ("ftp://h/%%34b", ["encode", "unreserved", "escape-case"]),
        ("http://a[@h/", []),
        ("http://h.11..", ["idn"]),
    ],
)
def test_texts_that_fuzzing_found(text, disabled):
    check_text(
        text,
        Normalizer(disabled_rules=disabled),
        Normalizer(disabled_rules=disabled, shortcut=False),
    )
