"""What every store must do. Subclass StoreContract, and give it a ``store`` fixture.

The store starts empty and is built with CODEC, so its requests are strings.
"""

import random

from scrapy_urlcanon.store.aside import Codec
from scrapy_urlcanon.store.flags import CANONICAL, SOURCE, SOURCE_AGAIN, digest
from scrapy_urlcanon.store.store import MAX_NOTE

#: A request that starts with "lambda" can't be serialized.
CODEC = Codec(
    lambda request: None if request.startswith("lambda") else request.encode(),
    bytes.decode,
    lambda request: True,
)
A, B = digest("a"), digest("b")


def take_all(store, topic):
    return list(iter(lambda: store.take(topic), None))


class StoreContract:
    def test_a_key_is_new_once(self, store):
        assert not store.is_seen(A)
        assert [store.see(A), store.see(A), store.see(B)] == [False, True, False]
        assert store.is_seen(A) and not store.is_seen(digest("c"))

    def test_a_note_replaces_the_one_before(self, store):
        assert store.noted(A) == 0
        assert [store.note(A), store.note(A, MAX_NOTE), store.note(A, 2)] == [0, 1, MAX_NOTE]
        assert (store.noted(A), store.noted(B)) == (2, 0)
        assert not store.is_seen(A)

    def test_the_tally_shares_entries_with_the_keys(self, store):
        assert store.flags.add_all([(A, SOURCE), (A, SOURCE), (B, CANONICAL)]) == [0, SOURCE, 0]
        assert store.flags.add_all([(A, SOURCE)]) == [SOURCE | SOURCE_AGAIN]
        assert [store.see(A), store.see(A)] == [False, True]

    def test_a_claim_lasts_until_it_is_given_up(self, store):
        assert [store.claim(A), store.claim(A), store.claim(B)] == [True, False, True]
        store.unclaim(A)
        assert (store.is_claimed(A), store.is_claimed(B)) == (False, True)
        assert store.claim(A)

    def test_requests_come_back_by_topic_and_in_order(self, store):
        for n in range(6):
            store.set_aside(f"kept {n % 2}", f"r{n}")
        store.set_aside("postponed 1", "other")
        assert sorted(store.topics("kept ")) == ["kept 0", "kept 1"]
        assert store.take("kept 1", newest=True) == "r5"
        assert take_all(store, "kept 0") == ["r0", "r2", "r4"]
        assert (store.has("kept 0"), store.has("kept 1")) == (False, True)
        assert store.topics("kept ") == ["kept 1"]
        assert store.take("unknown") is None

    def test_a_topic_moves_behind_its_target(self, store):
        for topic, request in [("a", "r0"), ("b", "r1"), ("a", "r2")]:
            store.set_aside(topic, request)
        store.move("a", "b")
        store.move("unknown", "b")
        assert not store.has("a")
        assert take_all(store, "b") == ["r1", "r0", "r2"]

    def test_a_request_that_cannot_be_serialized_is_kept_too(self, store):
        store.set_aside("a", "lambda 1")
        store.set_aside("a", "r1")
        store.move("a", "b")
        assert store.has("b")
        assert sorted(take_all(store, "b")) == ["lambda 1", "r1"]

    def test_a_lone_worker_is_told_nothing_new(self, store):
        store.sync(busy=True)
        store.publish(["noise", "shop.example", []])
        assert store.sync(busy=False) == []
        assert not store.others_are_busy()

    def test_random_operations_agree_with_plain_lists_and_dicts(self, store):
        rng, seen, notes, topics = random.Random(1), set(), {}, {"a": [], "b": [], "c": []}
        for step in range(600):
            name, (topic, other) = str(rng.randrange(100)), rng.sample(sorted(topics), 2)
            assert store.see(digest(name)) == (name in seen)
            seen.add(name)
            assert store.note(digest(f"note {name}"), step + 1) == notes.get(name, 0)
            notes[name] = step + 1
            draw = rng.random()
            if draw < 0.55:
                store.set_aside(topic, f"r{step}")
                topics[topic].append(f"r{step}")
            elif draw < 0.9:
                newest = draw < 0.65
                expected = topics[topic].pop(-newest) if topics[topic] else None
                assert store.take(topic, newest) == expected
            elif draw < 0.95:
                store.move(topic, other)
                topics[other] += topics[topic]
                topics[topic] = []
            else:
                store.sync(busy=True)
        assert {topic: take_all(store, topic) for topic in topics} == topics
