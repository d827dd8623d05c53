import random
import zlib

import pytest

from scrapy_urlcanon.store.flags import SOURCE, digest
from scrapy_urlcanon.store.journal import JournalStore
from scrapy_urlcanon.store.journalfile import JournalFile
from scrapy_urlcanon.store.journalrequests import QUEUED

from .contract import CODEC, A, B, StoreContract, take_all


@pytest.fixture(params=[False, True], ids=["keys in memory", "keys on disk"])
def reopen(request, tmp_path):
    """Each call ends the store before it, as a kill would, and opens the file again."""
    stores = []

    def describe(text):
        return zlib.crc32(text.encode()), 0

    def reopen():
        for store in stores:
            store.close()
        stores.append(JournalStore(JournalFile(tmp_path / "j"), CODEC, describe, request.param))
        return stores[-1]

    yield reopen
    stores[-1].close()


class TestJournal(StoreContract):
    @pytest.fixture
    def store(self, reopen):
        return reopen()


def test_a_kill_keeps_all_that_was_committed_and_nothing_else(reopen):
    store = reopen()
    for name in "ab":
        store.commit()
        store.see(digest(name))
        store.note(digest(f"note {name}"), 7)
        store.publish(["fact", name])
        store.keep_counts({"counts": {name: 1}})
        store.set_aside("one", f"{name}1")
        store.set_aside("two", f"{name}2")
        store.move("one", "two")
    store = reopen()
    assert (store.is_seen(A), store.is_seen(B)) == (True, False)
    assert (store.noted(digest("note a")), store.noted(digest("note b"))) == (7, 0)
    assert (store.sync(busy=False), store.sync(busy=False)) == ([["fact", "a"]], [])
    assert store.kept_counts() == {"counts": {"a": 1}}
    assert take_all(store, "two") == ["a2", "a1"]
    store.commit()
    assert len(reopen().requests.by_priority(QUEUED)[0]) == 2  # Taken, and not yet done.


def test_keys_outlast_snapshots_and_kills(reopen, monkeypatch):
    monkeypatch.setattr("scrapy_urlcanon.store.journalkeys.LOG_BYTES", 2000)
    rng, store, model = random.Random(2), reopen(), {}
    for step in range(3000):
        key = digest(str(rng.randrange(1000)))
        assert store.flags.add(key, SOURCE) == model.get(key, 0)
        model[key] = store.flags.get(key)
        if step % 40 == 0:
            store.commit()
            store = reopen() if step % 400 == 0 else store
    query = "SELECT total(length(records)) FROM key_log"
    assert store.file.database.execute(query).fetchone()[0] <= 2000


def test_what_a_full_disk_refused_is_written_later(reopen, caplog):
    store = reopen()
    store.file.database.execute("PRAGMA max_page_count = 1")
    store.see(A)
    store.publish(["fact"])
    store.set_aside("one", "r" * 50_000)
    assert not store.commit() and not store.commit()
    assert caplog.text.count("Can't write") == 1
    store.file.database.execute("PRAGMA max_page_count = 1000")
    assert store.commit()
    store = reopen()
    assert store.is_seen(A) and store.sync(busy=False) == [["fact"]]
    assert take_all(store, "one") == ["r" * 50_000]
