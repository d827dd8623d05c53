"""The shortcuts that ``Normalizer(shortcut=False)`` doesn't switch off."""

import random
import re

from w3lib.url import canonicalize_url

from scrapy_urlcanon.url.display import MASK, redact
from scrapy_urlcanon.url.parts import PLAIN_HOST


def joined(pieces, count):
    rng = random.Random(1)
    return ["".join(rng.choices(pieces, k=rng.randrange(1, 8))) for _ in range(count)]


def test_w3lib_leaves_a_plain_host_alone():
    pieces = ["a", "com", "f", "0", "0x", "1.", "255", "256", ".", "-", "_", "xn--", "A"]
    hosts = [host for host in joined(pieces, 8000) if re.fullmatch(PLAIN_HOST, host)]
    assert len(hosts) > 200
    for host in hosts:
        assert canonicalize_url(f"http://{host}/") == f"http://{host}/"


def test_an_ordinary_path_hides_no_secret(monkeypatch):
    pieces = [*"//-_.?#=&@%", "story", "News", "1234567890", "aB3dE5g", "aB3dE5gH7jK9", "eyJ"]
    pieces += ["ghp_", "sk_live_", "AIza", "?token=", "a-long-title-of-a-story"]
    urls = [f"https://shop.example/{rest}" for rest in joined(pieces, 8000)]
    masked = list(map(redact, urls))
    assert 200 < sum(MASK in url for url in masked) < 7000
    monkeypatch.setattr("scrapy_urlcanon.url.display._ORDINARY_HEAD", re.compile("(?!)"))
    assert masked == list(map(redact, urls))
