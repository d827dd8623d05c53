"""The names of the topics under which a store keeps requests. Job folders and Redis hold them."""

from functools import lru_cache
from zlib import crc32

POSTPONED, KEPT = "postponed ", "kept "
#: Requests that are to be decided on again soon, since the reason to drop them has proved wrong.
RELEASED = f"{POSTPONED}0"
# Requests of one group wait together. Beyond this many groups on a domain, some share a topic.
_GROUPS = 256


def group_of(domain: str, name: str) -> str:
    """What the topics of a group's requests end with, whichever level they have."""
    return f"{domain} {crc32(name.encode('utf-8', 'replace')) % _GROUPS}"


def postponed_topic(level: int, group: str) -> str:
    return f"{POSTPONED}{level} {group}"


@lru_cache(maxsize=1024)
def level_and_domain(topic: str) -> tuple[int, str]:
    """Of a topic that starts with POSTPONED. The domain is "" where it has requests of several."""
    _, level, *rest = topic.split(" ")
    return int(level), "".join(rest[:1])


def kept_topic(domain: str, name: str = "") -> str:
    """Where a domain's dropped requests are kept. With no ``name``, it starts all such topics."""
    return f"{KEPT}{domain} {name}"
