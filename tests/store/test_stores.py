import random

import pytest
from scrapy_urlcanon.store.shelf import Codec, LocalShelf

from scrapy_urlcanon.store.disk import DiskMarks
from scrapy_urlcanon.store.flags import SEEN, SOURCE, FlagTable, digest, updated
from scrapy_urlcanon.store.recent import Recent

CODEC = Codec(str.encode, bytes.decode)


def check_marks(marks, keys, steps):
    """They behave as a dict would."""
    rng, model = random.Random(1), {}
    for _ in range(steps):
        key, old = (key := digest(str(rng.randrange(keys)))), model.get(key, 0)
        change = [
            rng.choice([SOURCE, 1 << 7, 1 << 15]),
            rng.choice([0, 1 << 7]),
            rng.choice([0, SEEN, 1 << 15]),
        ]
        assert marks.add(key, *change) == old
        model[key] = updated(old, *change)
    assert all(marks.get(key) == flags for key, flags in model.items())
    return model


@pytest.mark.parametrize(("kind", "other"), [(FlagTable, DiskMarks), (DiskMarks, FlagTable)])
def test_marks_and_their_dump(kind, other):
    marks, copy = kind(), other()
    model = check_marks(marks, 50_000, 60_000)
    for shard in marks.dump():
        copy.load(*shard)
    assert all(copy.get(key) == flags for key, flags in model.items())
    assert copy.get(digest("another")) == 0


def check_shelf(shelf):
    for n in range(1200):
        assert shelf.put(f"t {n % 2}", str(n))
    shelf.put("u", "other")
    assert sorted(shelf.topics("t ")) == ["t 0", "t 1"]
    assert shelf.take_last("t 1") == "1199"
    taken = []
    for item in shelf.take("t 0"):
        taken.append(item)
        shelf.put("t 0", item)  # What is put back isn't taken again.
    assert taken == list(shelf.take("t 0")) == [str(n) for n in range(0, 1200, 2)]
    assert (list(shelf.topics("t ")), shelf.take_last("t 0")) == (["t 1"], None)


@pytest.mark.parametrize("in_memory", [0, 100, 5000])
def test_shelf(monkeypatch, in_memory):
    monkeypatch.setattr("scrapy_urlcanon.store.shelf.IN_MEMORY", in_memory)
    check_shelf(LocalShelf(CODEC))


def test_recent_keeps_what_is_used():
    recent = Recent(10)
    for n in range(1000):
        recent.put(n, "value")
        assert recent.get(0)
    assert len(list(recent.items())) <= 20
