"""The ticket that follows a request from the dupefilter to its answer.

It rides in ``meta``, so redirects inherit it and queues store it. It is taken
off before the spider sees the response, so a spider that copies ``meta`` can't
pass a new request off as a redirect. It is a plain tuple, which every queue can
serialize.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..store.flags import DIGEST_SIZE

TICKET = "_urlcanon"
#: Marks the stand-in that carries a drop from the downloader to the dupefilter.
DISCARD = "_urlcanon_discard"
#: On a request that waits behind its rewritten self.
STANDBY = "_urlcanon_standby"
#: On a rewritten request that no filter sees: the URL that the spider wrote.
ORIGINAL = "_urlcanon_original"
#: Says that ``dont_cache`` is ours to take off again.
UNCACHED = "_urlcanon_uncached"


#: What besides the URL keeps requests apart: from the page's own spellings, and from
#: those that only a guess or a learned rule relates to it. The two differ under a
#: custom fingerprinter alone, which is asked about a URL that each group shares.
Scopes = tuple[str, str]


class Ticket(NamedTuple):
    url: str
    scopes: Scopes
    #: The exact keys of this request and those that redirected to it, joined.
    chain: bytes
    #: The keys of the pages whose other spellings wait for this chain, joined.
    claims: bytes
    #: Whether it must be fetched, whatever a site confirms while it is queued.
    final: bool


def each_key(keys: bytes) -> Iterator[bytes]:
    return (keys[at : at + DIGEST_SIZE] for at in range(0, len(keys), DIGEST_SIZE))
