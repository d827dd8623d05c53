"""Script: runs the operations of this folder's Lua files on a Redis server."""

import hashlib
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any, NamedTuple

from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError, NoScriptError, ResponseError, TimeoutError
from redis.retry import Retry

FORMAT = 2
#: A worker that has given no sign of life for this many seconds counts as dead.
LEASE = 10.0
#: The longest that the reactor waits for a reply, in seconds. After that, Redis counts as away.
TIMEOUT = 2.0

_PARTS = ("keys", "flags", "requests", "workers", "format1", "main")
_SOURCE = b"\n".join(files(__package__).joinpath(f"{part}.lua").read_bytes() for part in _PARTS)
_SHA = hashlib.sha1(_SOURCE, usedforsecurity=False).hexdigest()

#: An operation's name in the Lua files, and its arguments.
Operation = tuple[Any, ...]


class UnusableRedis(Exception):
    """The server or its keys don't suit the add-on. The message says what to change."""


class Keys(NamedTuple):
    """The names that scrapy-redis uses for one spider."""

    dupefilter: str
    queue: str
    #: Whether the dupefilter's key is a set, so that we can see it being deleted.
    is_set: bool = True

    @property
    def base(self) -> str:
        return f"{self.dupefilter}:urlcanon:"


def connect(client: Any) -> Any:
    """A connection to the client's server that never retries, sleeps or decodes a reply."""
    if (pool := getattr(client, "connection_pool", None)) is None:
        raise UnusableRedis("scrapy_urlcanon needs its keys on one Redis server, not on a cluster.")
    ours = {
        "retry": Retry(NoBackoff(), 0),
        "decode_responses": False,
        "socket_timeout": TIMEOUT,
        "socket_connect_timeout": TIMEOUT,
    }
    return pool.connection_class(**pool.connection_kwargs | ours)


class Script:
    """Each call is atomic. It raises RedisError if it fails, and may then have run or not."""

    def __init__(self, client: Any, keys: Keys) -> None:
        self._connection = connect(client)
        self._base = keys.base
        self._header = keys.base, keys.dupefilter * keys.is_set, keys.queue, int(LEASE * 1000)

    def check_server(self) -> None:
        """Raise UnusableRedis unless the server runs scripts and our keys have a known format."""
        try:
            self.run("format")  # This loads the script, so that the next call tries EVALSHA.
            found = self.run("format")
        except ResponseError as error:
            raise UnusableRedis(
                f"scrapy_urlcanon needs to run Lua scripts on Redis, which answered: {error}. "
                'Allow EVAL and EVALSHA, as with "ACL SETUSER <user> +eval +evalsha".'
            ) from None
        if found > FORMAT:
            raise UnusableRedis(
                f"The Redis keys {self._base}* have format {found}, and this version of "
                f"scrapy_urlcanon reads up to format {FORMAT}. Upgrade it, or delete those keys."
            )

    def call(self, worker: str, epoch: str, number: int, operations: Iterable[Operation]) -> Any:
        """A worker's numbered call, which Redis runs once however often it is sent."""
        arguments = [0, *self._header, worker, epoch, number]
        for name, *values in operations:
            arguments += name, len(values), *values
        try:
            return self._send(arguments)
        except ConnectionError:  # A proxy or the server may have closed just this connection.
            return self._send(arguments)

    def run(self, *operation: Any, worker: str = "") -> Any:
        """Run an operation that needs no epoch and does no harm if it runs twice."""
        try:
            return self.call(worker, "", 0, [operation])[0]
        except TimeoutError:
            return self.call(worker, "", 0, [operation])[0]

    def scan(self, name: str, *values: Any) -> None:
        """Run an operation that takes a cursor, until it has seen all of our keys."""
        pattern = re.sub(r"[*?\[\]\\]", r"\\\g<0>", self._base) + "*"
        cursor = b"0"
        while (cursor := self.run(name, cursor, pattern, *values)) != b"0":
            pass

    def _send(self, arguments: list[Any]) -> Any:
        try:
            self._connection.send_command("EVALSHA", _SHA, *arguments)
            return self._connection.read_response()
        except NoScriptError:
            self._connection.send_command("EVAL", _SOURCE, *arguments)
            return self._connection.read_response()

    def lease_key(self, worker: str) -> str:
        return f"{self._base}{FORMAT}:lease:{worker}"

    def close(self) -> None:
        self._connection.disconnect()
