"""The store that workers share through Redis."""

import json
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Generic

from .connection import Connection
from .flags import DONE, HELD, SEEN, FlagTable, updated
from .shelf import Codec, T
from .store import RECENT_PAGES, TICK, Store

#: A worker that hasn't been heard from for this many seconds counts as dead.
LEASE = 10
_CACHED = 2_000_000
_BATCH = 500
_KNOWN = SEEN | HELD

logger = logging.getLogger(__name__)


class RedisMarks:
    """A local cache answers wherever the answer can't have changed.

    No worker takes back a count or DONE, and SEEN and HELD only replace each other.
    """

    def __init__(self, redis: Connection) -> None:
        self._redis = redis
        self.forget()

    def forget(self) -> None:
        self._cache = FlagTable()
        self._size = 0

    def peek(self, key: bytes) -> int:
        return self._cache.get(key)

    def get(self, key: bytes) -> int:
        cached = self._cache.get(key)
        return cached if cached & DONE else self._update([(key, 0, 0, 0)])[0]

    def add(self, key: bytes, flags: int, clear: int = 0, unless: int = 0) -> int:
        cached = self._cache.get(key)
        if unless & _KNOWN == _KNOWN and cached & _KNOWN or unless & cached & DONE:
            return cached
        return self._update([(key, flags, clear, unless)])[0]

    def add_all(self, entries: Iterable[tuple[bytes, int]]) -> list[int]:
        known = [(key, flags, self._cache.get(key)) for key, flags in entries]
        news = [updated(old, flags, 0, 0) != old for _, flags, old in known]
        asked = [
            (key, flags, 0, 0) for (key, flags, _), new in zip(known, news, strict=True) if new
        ]
        answers = iter(self._update(asked) if asked else ())
        return [next(answers) if new else old for (_, _, old), new in zip(known, news, strict=True)]

    def _update(self, entries: list[tuple[bytes, int, int, int]]) -> list[int]:
        olds = self._redis.run(lambda: self._redis.update(entries), None)
        if olds is None:
            return [0] * len(entries)
        if self._size > _CACHED:
            self.forget()
        for (key, *change), old in zip(entries, olds, strict=True):
            # Adding a counted flag twice would count it twice.
            new = updated(old, *change)
            if fresh := new & ~self._cache.get(key):
                self._size += not self._cache.add(key, fresh, clear=0xFFFF & ~new)
        return olds


class RedisShelf(Generic[T]):
    """A list for each topic, and a sorted set of the topics."""

    _PUT = "redis.call('ZADD', KEYS[2], 0, ARGV[1]) return redis.call('RPUSH', KEYS[1], ARGV[2])"
    _TAKE = """
    local items = redis.call('LRANGE', KEYS[1], ARGV[2], ARGV[3])
    if #items > 0 then redis.call('LTRIM', KEYS[1], ARGV[4], ARGV[5]) end
    local left = redis.call('LLEN', KEYS[1])
    if left == 0 then redis.call('ZREM', KEYS[2], ARGV[1]) end
    return {items, left}
    """

    def __init__(self, redis: Connection, codec: Codec[T]) -> None:
        self._redis = redis
        self._codec = codec

    def _eval(self, script: str, topic: str, *args: object, otherwise: Any) -> Any:
        redis = self._redis
        return redis.run(
            lambda: redis.client.eval(
                script, 2, f"{redis.prefix}shelf:{topic}", f"{redis.prefix}topics", topic, *args
            ),
            otherwise,
        )

    def put(self, topic: str, item: T) -> bool:
        data = self._codec.encode(item)
        return data is not None and bool(self._eval(self._PUT, topic, data, otherwise=0))

    def take(self, topic: str) -> Iterator[T]:
        count, due = _BATCH, None
        while count:
            rows, left = self._eval(self._TAKE, topic, 0, count - 1, count, -1, otherwise=((), 0))
            yield from (item for data in rows if (item := self._codec.decode(data)) is not None)
            due = left if due is None else min(left, due - count)
            count = min(due, _BATCH)

    def take_last(self, topic: str) -> T | None:
        rows, _ = self._eval(self._TAKE, topic, -1, -1, 0, -2, otherwise=((), 0))
        return self._codec.decode(rows[0]) if rows else None

    def topics(self, prefix: str) -> Iterator[str]:
        redis = self._redis
        after, end = prefix.encode(), b"(" + prefix.encode() + b"\xff"

        def batch() -> Any:
            return redis.client.zrangebylex(f"{redis.prefix}topics", b"(" + after, end, 0, _BATCH)

        while found := redis.run(batch, None):
            after = found[-1]
            yield from (topic.decode() for topic in found)


class RedisPages:
    """Two hashes, the younger of which replaces the older when it is full."""

    _PUT = """
    if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[3]) then redis.call('RENAME', KEYS[1], KEYS[2]) end
    redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
    """
    _GET = "return redis.call('HGET', KEYS[1], ARGV[1]) or redis.call('HGET', KEYS[2], ARGV[1])"

    def __init__(self, redis: Connection) -> None:
        self._redis = redis

    def _eval(self, script: str, *args: object) -> Any:
        redis = self._redis
        return redis.run(
            lambda: redis.client.eval(
                script, 2, f"{redis.prefix}pages", f"{redis.prefix}older", *args
            ),
            None,
        )

    def get(self, key: bytes) -> Any:
        return json.loads(self._eval(self._GET, key) or "null")

    def put(self, key: bytes, value: Any) -> None:
        self._eval(self._PUT, key, json.dumps(value), RECENT_PAGES)


class RedisStore(Store[T]):
    marks: RedisMarks
    shared = True

    def __init__(
        self, client: Any, key: str, flush_key: str | None, rules: str, codec: Codec[T]
    ) -> None:
        self._redis = Connection(client, key, flush_key, self._reset)
        self._rules = rules
        self._outbox: list[str] = []
        self._sent: dict[str, int] = {}
        self._totals: dict[str, dict[str, int]] = {}
        self._read = 0
        self._others_busy = False
        self._alone = True
        self.marks = RedisMarks(self._redis)
        self.shelf = RedisShelf(self._redis, codec)
        self.pages = RedisPages(self._redis)

    def _reset(self) -> None:
        self.marks.forget()
        self._read = 0

    def publish(self, event: object) -> None:
        self._outbox.append(json.dumps([self._redis.worker, event]))

    def sync(self, busy: bool) -> list[Any]:
        return self._redis.run(lambda: self._sync(busy), [])

    def _sync(self, busy: bool) -> list[Any]:
        redis = self._redis
        redis.update([])
        now = redis.client.time()[0]  # The workers' own clocks may differ.
        events, rules = redis.prefix + "events", redis.prefix + "rules"
        commands = redis.client.pipeline(transaction=False)
        for leases, held in ((redis.prefix + "busy", busy), (redis.prefix + "alive", True)):
            commands.zadd(leases, {redis.worker: now + LEASE if held else 0})
            commands.zremrangebyscore(leases, 0, now)
        commands.sadd(rules, self._rules)
        if self._outbox:
            commands.rpush(events, *self._outbox)
        commands.zcard(redis.prefix + "busy").zcard(redis.prefix + "alive")
        commands.scard(rules).lrange(events, self._read, -1)
        *_, workers, alive, rule_sets, new = commands.execute()
        self._alone = alive == 1
        self._outbox = []
        self._read += len(new)
        self._others_busy = workers > busy
        if rule_sets > 1 and not self.mixed_rules:
            logger.warning(
                "Workers with different URLCANON_* rules have used this Redis. Until its keys are "
                "flushed, only exact duplicates are dropped, so that no page is lost."
            )
        self.mixed_rules = rule_sets > 1
        return [event for worker, event in map(json.loads, new) if worker != redis.worker]

    def others_busy(self) -> bool:
        return self._others_busy

    def totals(self, counts: Mapping[str, int]) -> Mapping[str, int]:
        def send() -> None:
            self._redis.update([])  # Notices a flush.
            prefix = self._redis.prefix
            commands = self._redis.client.pipeline()
            for name, count in counts.items():
                commands.hincrby(prefix + "counts", name, count - self._sent.get(name, 0))
            self._totals[prefix] = dict(zip(counts, commands.execute(), strict=True))
            self._sent = dict(counts)

        self._redis.run(send, None)
        # A worker that finishes first may flush, and what it flushed still counts.
        return {name: sum(epoch.get(name, 0) for epoch in self._totals.values()) for name in counts}

    def clear(self) -> None:
        if not self._alone:
            time.sleep(3 * TICK)  # For the others to read the last counts.
        self._redis.run(self._redis.clear, None)
        self._totals.clear()
