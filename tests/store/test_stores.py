import random

import pytest

from scrapy_urlcanon.store.disk import DiskFlagTable
from scrapy_urlcanon.store.flags import SEEN, SOURCE, FlagTable, digest, updated
from scrapy_urlcanon.store.recent import Recent
from scrapy_urlcanon.store.store import Store

from .contract import CODEC, StoreContract


class TestMemory(StoreContract):
    @pytest.fixture
    def store(self):
        return Store(CODEC)


class TestTemporaryFiles(StoreContract):
    @pytest.fixture
    def store(self, monkeypatch):
        monkeypatch.setattr("scrapy_urlcanon.store.aside.IN_MEMORY", 2)
        return Store(CODEC, DiskFlagTable())


@pytest.mark.parametrize(
    ("kind", "other"), [(FlagTable, DiskFlagTable), (DiskFlagTable, FlagTable)]
)
def test_flag_tables_and_their_dumps_behave_as_a_dict(kind, other):
    table, copy, rng, model = kind(), other(), random.Random(1), {}
    for _ in range(20_000):
        # With two shards in use, these few keys make the buckets grow.
        key = digest(str(rng.randrange(15_000)))[:-1] + bytes([rng.randrange(2)])
        change = rng.choice([SOURCE, SEEN, 1 << 7, 1 << 15]), rng.choice([0, 1 << 7])
        assert table.add(key, *change) == model.get(key, 0)
        model[key] = updated(model.get(key, 0), *change)
    for shard in table.dump():
        copy.load(*shard)
    assert all(table.get(key) == copy.get(key) == flags for key, flags in model.items())
    assert copy.get(digest("another")) == 0


def test_recent_keeps_what_is_used():
    recent = Recent(10)
    for n in range(1000):
        recent.put(n, "value")
        assert recent.get(0)
    assert len(list(recent.items())) <= 20
