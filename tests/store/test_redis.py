import pytest

from scrapy_urlcanon.store.flags import SOURCE, digest

from ..redis_server import Relay, Server, redis, wait_until
from .contract import CODEC, A, B, StoreContract, take_all


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path) as server:
        yield server


@pytest.fixture
def join(server):
    from scrapy_urlcanon.store.redis.script import Keys
    from scrapy_urlcanon.store.redis.store import RedisStore

    stores = []

    def join(port=server.port):
        stores.append(RedisStore(redis.Redis("127.0.0.1", port), Keys("k[*]", "q"), "rules", CODEC))
        stores[-1].requests.kind = "fifo"
        return stores[-1]

    yield join
    for store in stores:
        store.close()


class TestRedis(StoreContract):
    @pytest.fixture
    def store(self, join):
        return join()


def test_flags_overflow_into_further_hashes(server, join):
    store, entries = join(), [(digest(f"many {n}"), SOURCE) for n in range(40_000)]
    for old in (0, SOURCE, 3 * SOURCE):
        store.flags.forget()
        for at in range(0, len(entries), 2000):
            assert set(store.flags.add_all(entries[at : at + 2000])) == {old}
    assert server.client.keys("*:m1:*")
    store.clear()
    assert server.client.keys() == []


def test_workers_share_notes_claims_facts_topics_and_counts(join):
    a, b = join(), join()
    assert not b.has("postponed 1")
    a.note(A, 2)
    assert a.claim(B)
    a.publish(["noise", "shop.example", []])
    a.set_aside("postponed 1", "r1")
    assert (a.totals({"distinct": 3}), b.totals({"distinct": 4})) == (
        {"distinct": 3},
        {"distinct": 7},
    )
    a.sync(busy=True)
    assert [b.sync(busy=False), b.sync(busy=False)] == [[["noise", "shop.example", []]], []]
    assert (b.noted(A), b.is_claimed(B), b.claim(B)) == (2, True, False)
    assert b.others_are_busy() and b.has("postponed 1")
    assert b.take("postponed 1") == "r1"


def test_a_key_reaches_redis_only_with_its_request_and_only_once(server, join):
    a, b, c = join(), join(), join()
    assert [a.see(A), b.see(A)] == [False, False]
    for store in (a, b):
        store.requests.push(store.take_new_key(), 0, b"request", is_start=True)
    assert server.client.lrange("q", 0, -1) == [b"request"]
    assert c.see(A)


def test_a_dead_workers_claims_end_and_its_requests_return(server, join):
    dead, other = join(), join()
    dead.set_aside("a", "r1")
    assert dead.take("a") == "r1" and dead.claim(A)
    other.sync(busy=False)
    assert other.others_are_busy() and other.requests.pop() is None
    server.expire_leases()
    other.sync(busy=False)
    assert not other.others_are_busy()
    assert other.claim(A) and other.requests.pop() == "r1"


@pytest.mark.parametrize("times", [1, 2])
def test_a_call_runs_once_although_its_reply_is_lost(server, join, times):
    with Relay(server, lambda data: b"take" in data and relay.lost < times) as relay:
        store = join(relay.port)
        store.set_aside("a", "r1")
        store.set_aside("a", "r2")
        first = store.take("a")
        assert relay.lost == times
        wait_until(lambda: not store.sync(busy=True) and not store.session.is_away)
        assert [first or store.requests.pop(), *take_all(store, "a")] == ["r1", "r2"]
        assert store.requests.pop() is None


def test_a_crawl_that_another_worker_has_closed_is_no_loss(server, join, caplog):
    first, last = join(), join()
    last.requests.push(A, 0, b"start", is_start=True)
    last.totals({"distinct": 2})
    first.totals({"distinct": 3})
    first.is_closing = True
    first.clear()
    server.client.delete("q")
    assert last.totals({"distinct": 2}) == {"distinct": 5}
    assert last.requests.pop() is None and not caplog.text


def test_a_flush_between_two_jobs_brings_back_no_start_request(server, join):
    store = join()
    store.requests.push(A, 0, b"start", is_start=True)
    assert store.requests.pop()
    store.sync(busy=False)
    server.client.delete("k[*]")
    assert [store.requests.pop(), store.requests.pop()] == [None, None]


def test_ten_thousand_topics(server, join):
    store, other, topics = join(), join(), [f"postponed {n:05} ü" for n in range(10_000)]
    for topic in topics:
        store.set_aside(topic, "r")
    store.sync(busy=False)
    server.client.config_resetstat()
    assert other.topics("postponed ") == topics and all(map(other.has, topics))
    assert other.take(topics[0]) == "r" and not other.has(topics[0])
    other.sync(busy=False)
    assert server.client.info("commandstats")["cmdstat_evalsha"]["calls"] <= 4
    assert store.session.is_working and not store.has(topics[0])


def test_only_the_last_worker_to_close_is_told_so(join):
    workers = join(), join()
    for worker in workers:
        worker.sync(busy=False)
    assert [worker.session.ask("begin_closing") for worker in workers] == [0, 1]
