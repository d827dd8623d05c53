"""Kinds: groups a site's URLs by the sort of page that they probably give."""

import re

from ..url.parts import split_key
from .shapes import pairs_of, segment_shape

#: Where a folder has had this many different names in it, a name there is an id or a title.
_MANY_NAMES = 12
_MAX_FOLDERS = 5000
_MAX_PARTS = 12
# A segment such as "sort:newest" is a parameter.
_NAMED = re.compile(r"[A-Za-z_-]{1,20}(?::|%3A)")


class Kinds:
    """``/users/7/ann?tab=votes`` is of the kind ``/users/*/*?tab``, once there are many users."""

    def __init__(self) -> None:
        self._names: dict[str, set[str]] = {}

    def of(self, url: str) -> str:
        head, query, _ = split_key(url)
        _, _, kind, *segments = head.split("/")
        for at, segment in enumerate(segments[:_MAX_PARTS]):
            named = ":" in segment and _NAMED.match(segment)
            if named:
                kind = f"{kind}/{named[0]}"
                continue
            shape = "*" if segment.count("-") > 1 else segment_shape(segment)
            if shape != "*" and shape and (at or len(segments) == 1):
                shape = self._name_in(kind, shape)
            kind = f"{kind}/{shape}"
        names = sorted({name for name, _ in pairs_of(query)[:_MAX_PARTS]})
        return f"{kind}?{'&'.join(names)}"[:300]

    def _name_in(self, folder: str, name: str) -> str:
        if (names := self._names.get(folder)) is None:
            names = set()
            if len(self._names) < _MAX_FOLDERS:
                self._names[folder] = names
        if len(names) < _MANY_NAMES:
            names.add(name)
        return name if len(names) < _MANY_NAMES else "*"
