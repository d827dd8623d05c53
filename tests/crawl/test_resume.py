import errno
import logging
import shutil
from pathlib import Path

import pytest
from scrapy import dupefilters
from scrapy.squeues import PickleLifoDiskQueue

from ..harness import ADDON, DUPEFILTER, MIDDLEWARE, Worker, crawl, page, status
from .test_components import NoSecrets
from .test_guesses import folders

PAGES = {"home", *(f"p{n}" for n in range(1, 120))}
PAUSE = {"CLOSESPIDER_PAGECOUNT": 30}


def tree(request):
    """Each page is linked first in a spelling that fails, for every tenth page."""
    path, _, query = request.path.partition("?")
    n = int(path[2:] or 0)
    if query == "utm_id=1" and n % 10 == 0:
        return status(404)
    links = [
        f"/p{child}{q}"
        for child in range(4 * n + 1, min(4 * n + 5, 120))
        for q in ("?utm_id=1", "")
    ]
    return page(f"p{n}" if n else "home", *links)


@pytest.fixture
def job(tmp_path):
    (tmp_path / "job").mkdir()
    (tmp_path / "job" / "notes.txt").write_text("mine")
    yield {"JOBDIR": str(tmp_path / "job"), "CONCURRENT_REQUESTS": 4}
    assert (tmp_path / "job" / "notes.txt").read_text() == "mine"


DISK = (
    {"DUPEFILTER_CLASS": "scrapy.dupefilters.DiskDupeFilter"}
    if hasattr(dupefilters, "DiskDupeFilter")
    else {}
)


@pytest.mark.parametrize(
    "setup", [ADDON, MIDDLEWARE, DUPEFILTER, ADDON | DISK, ADDON | {"DUPEFILTER_CLASS": NoSecrets}]
)
def test_pause_and_resume(serve, job, setup):
    site = serve(tree)
    runs = [crawl(site, setup, job, PAUSE), crawl(site, setup, job, PAUSE), crawl(site, setup, job)]
    pages = runs[0].pages + runs[1].pages + runs[2].pages
    assert pages == dict.fromkeys(PAGES, 1) | {"home": 3}
    assert runs[2]["saved"] == 108
    if setup is not DUPEFILTER:
        assert runs[2]["distinct/normalized"] == 120


def test_evidence_and_drops_carry_over(serve, job):
    routes = folders(30)
    routes["/d0/"] = routes["/d0/index.html"] = page("d0", "/d1/", "/d1/index.html")
    site = serve(routes)
    first = crawl(site, ADDON, job, {"CLOSESPIDER_PAGECOUNT": 20})
    assert first["saved"] > 3
    site.routes |= {f"/d{n}/index.html": page(f"other{n}") for n in range(30)}
    second = crawl(site, ADDON, job)
    assert (second["refuted/index-file"], second["saved"]) == (1, 0)
    assert set(site.hits) == set(site.routes)


@pytest.mark.parametrize("pause_first", [False, True])
@pytest.mark.parametrize("setup", [ADDON, MIDDLEWARE, {}], ids=["addon", "middleware", "stock"])
def test_kill(serve, job, tmp_path, setup, pause_first, caplog):
    site = serve(tree)
    pages = set(crawl(site, setup, job, PAUSE).pages) if pause_first else set()
    pages |= set(Worker(tmp_path, "killed", [site.url], setup, job, die_at=40).result().pages)
    assert pages != PAGES
    resumed = crawl(site, setup or ADDON, job)
    assert pages | set(resumed.pages) == PAGES
    assert "fetched again" in caplog.text or not (setup or pause_first)
    if setup and pause_first:
        assert len(resumed.pages) < len(PAGES) - 20


def tear(pattern, keep):
    def damage(folder):
        for path in folder.glob(pattern):
            if path.is_file() and path.name != "notes.txt":
                path.write_bytes(path.read_bytes()[: int(path.stat().st_size * keep)])

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        tear("urlcanon/state", 0.7),
        tear("urlcanon/state", 0),
        tear("requests.queue/**/*", 0.5),
        tear("**/*", 0.5),
        lambda folder: shutil.rmtree(folder / "urlcanon"),
        lambda folder: shutil.rmtree(folder / "requests.queue"),
    ],
)
def test_damaged_folders(serve, job, damage, caplog):
    site = serve(tree)
    first = crawl(site, ADDON, job, PAUSE)
    damage(Path(job["JOBDIR"]))
    assert set(first.pages + crawl(site, ADDON, job, errors=None).pages) == PAGES
    assert "fetched again" in caplog.text


@pytest.mark.parametrize("where", ["queue", "state"])
def test_a_full_disk(serve, job, monkeypatch, caplog, where):
    site, push = serve(tree), PickleLifoDiskQueue.push

    def full(*args):
        if where == "state" or "/p2" in args[1].url:
            raise OSError(errno.ENOSPC, "No space left on device")
        push(*args)

    with monkeypatch.context() as patch:
        patch.setattr(*((PickleLifoDiskQueue, "push") if where == "queue" else ("os.fsync",)), full)
        first = crawl(site, ADDON, job, PAUSE, errors=None)
    assert set(first.pages + crawl(site, ADDON, job).pages) == PAGES
    assert "fetched again" in caplog.text


def test_changed_rules_and_a_folder_begun_by_stock(serve, job, caplog):
    caplog.set_level(logging.WARNING)
    site = serve(lambda r: page(r.path, *(f"/p?n={n}&v={v}" for n in range(12) for v in "ab")))
    pages = crawl(site, job, {"CLOSESPIDER_PAGECOUNT": 2}).pages
    pages += crawl(
        site, ADDON, job, {"URLCANON_DROP_PARAMS": "v", "CLOSESPIDER_PAGECOUNT": 8}
    ).pages
    pages += crawl(site, ADDON, job).pages
    assert len(pages) == 25
    assert "begun without this add-on" in caplog.text and "other URLCANON_* rules" in caplog.text


def test_a_newer_format_is_refused_and_left_alone(serve, job):
    state = Path(job["JOBDIR"], "urlcanon", "state")
    state.parent.mkdir()
    state.write_text('{"format": 99}\n')
    with pytest.raises(ValueError, match="format 99"):
        crawl(serve(tree), ADDON, job)
    assert state.exists()
