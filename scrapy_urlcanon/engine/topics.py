"""The names of the topics under which a store keeps requests. Job folders and Redis hold them."""

from zlib import crc32

POSTPONED, KEPT = "postponed ", "kept "
#: Requests that are to be decided on again soon, since the reason to drop them has proved wrong.
RELEASED = f"{POSTPONED}0"
# Requests of one pattern wait together. Beyond this many patterns on a domain, some share a topic.
_GROUPS = 64


def postponed_topic(level: int, domain: str, pattern: str) -> str:
    return f"{POSTPONED}{level} {domain} {crc32(pattern.encode('utf-8', 'replace')) % _GROUPS}"


def level_and_domain(topic: str) -> tuple[int, str]:
    """Of a topic that starts with POSTPONED. The domain is "" where it has requests of several."""
    _, level, *rest = topic.split(" ")
    return int(level), "".join(rest[:1])


def kept_topic(domain: str, name: str = "") -> str:
    """Where a domain's dropped requests are kept. With no ``name``, it starts all such topics."""
    return f"{KEPT}{domain} {name}"
