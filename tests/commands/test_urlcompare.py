import subprocess
import sys

import pytest

from scrapy_urlcanon import Normalizer
from scrapy_urlcanon.url.comparison import compare


def urlcompare(folder, *args):
    command = [sys.executable, "-m", "scrapy", "urlcompare", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_one_page_by_the_rules_of_the_project(tmp_path):
    (tmp_path / "scrapy.cfg").write_text("[settings]\ndefault = shop_settings\n")
    (tmp_path / "shop_settings.py").write_text('URLCANON_DROP_PARAMS = ["sort"]\n')
    result = urlcompare(tmp_path, "http://H.test/a?gclid=1&sort=up", "http://h.test/a")
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "One page.",
        "A: http://h.test/a",
        '   Rules: lowercase, tracking, "drop sort on /*" for every site',
        "B: http://h.test/a",
        "   Rules: none",
    ]


@pytest.mark.parametrize(
    ("args", "status", "text"),
    [
        (["h.test/a", "h.test/a/"], 0, "One page, but only by a guess."),
        (["h.test/a", "h.test/a/", "--no-guesses"], 1, "A guess would make them one page"),
        (["h.test/?id=1&a=1", "h.test/?id=2&a=1"], 1, "They differ in the query (id)."),
        (["h.test/a"], 2, "give two URLs"),
        (["h.test/a", "/a"], 2, "URL B doesn't parse: no scheme and no host."),
        (["h.test", "h.test", "-s", "URLCANON_DROP_PARAMS=page=1"], 2, "Write 'page'"),
    ],
)
def test_exit_status(tmp_path, args, status, text):
    result = urlcompare(tmp_path, *args)
    assert result.returncode == status
    assert text in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("guesses", "b", "same", "text"),
    [
        ("verify", "h.test/a/", True, "trailing-slash (a guess)"),
        ("trust", "h.test/a/", True, "fetches only one"),
        ("off", "h.test/a/", False, "guesses are off"),
        ("verify", "https://www.h.test/a", False, "the www and https guesses"),
    ],
)
def test_guesses_are_named_as_such(guesses, b, same, text):
    comparison = compare(Normalizer(guesses=guesses), "h.test/a", b)
    assert comparison.same is same
    assert text in "\n".join(comparison.lines)
