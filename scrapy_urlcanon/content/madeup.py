"""Telling a URL that the spider made up from one that a page gave it."""

from .page import MAX_PARSED_BODY
from .words import is_token

_SEPARATORS = b"/?&;=#\"'<>\\()[]{},:"
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


class GivenWords:
    """The words of a page and of its URL, from which each of its links is put together."""

    def __init__(self, url: str, body: bytes) -> None:
        self._words = set(_words(url.encode()) + _words(body[:MAX_PARSED_BODY]))

    def made_up(self, url: str) -> str:
        """A word of a URL that the page never gave, a token if there is one. Otherwise "".

        That is the ``8`` of ``/case/8`` where a spider counts ids, or a poll's ``?_=1799120000``.
        A word with an escape is left out, since the page may have written it in another way.
        """
        own = [word.decode() for word in _words(url.encode()) if word not in self._words]
        return max((word for word in own if not {*"%+"} & {*word}), key=is_token, default="")


def _words(data: bytes) -> list[bytes]:
    return data.translate(_TO_SPACES).split()
