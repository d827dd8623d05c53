"""Path templates in Starlette's syntax, such as ``/item/{slug}_{id:int}/``."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from .options import OptionError, unknown
from .profile import sure_path

_HEX = "[0-9a-fA-F]"
#: For each type of placeholder, the longest text that it takes, and an example.
_TYPES = {
    "str": (re.compile("[^/]+"), "a"),
    "path": (re.compile(".*"), "a"),
    "int": (re.compile("[0-9]+"), "1"),
    "float": (re.compile(r"[0-9]+(?:\.[0-9]+)?"), "1"),
    "uuid": (re.compile(rf"{_HEX}{{8}}(?:-?{_HEX}{{4}}){{3}}-?{_HEX}{{12}}"), "1" * 32),
}
_PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(?::([^{}]*))?\}")
# Stands in for each placeholder while the text around it is escaped.
_MARK = "zZplaceholderZz"


class Placeholder(NamedTuple):
    name: str
    type: str
    #: The literal text that follows it.
    then: str


class Template:
    """Matches a path as Starlette does, each placeholder taking as much as it can.

    Time is linear in the path's length for each placeholder. A regular expression with several
    would take quadratic time or more on a path such as ``/______``.
    """

    def __init__(self, text: str) -> None:
        marked = _PLACEHOLDER.sub(_MARK, text)
        if "{" in marked or "}" in marked:
            raise OptionError("a placeholder is written {name} or {name:int}.")
        found = _PLACEHOLDER.findall(text)
        #: The literal text before the first placeholder.
        self.prefix, *literals = sure_path(marked).split(_MARK)
        if len(literals) != len(found):
            raise OptionError("a normalized path has no '..' segment.")
        self.placeholders = [
            Placeholder(name, kind or "str", then)
            for (name, kind), then in zip(found, literals, strict=True)
        ]
        for placeholder in self.placeholders:
            if placeholder.type not in _TYPES:
                raise unknown("a placeholder can't have the type", placeholder.type, _TYPES)

    def fill(self, values: Mapping[str, str]) -> str:
        return self.prefix + "".join([values[name] + then for name, _, then in self.placeholders])

    def example(self) -> str:
        """A path that matches."""
        return self.fill({name: _TYPES[kind][1] for name, kind, _ in self.placeholders})

    def match(self, path: str) -> dict[str, str] | None:
        """The text of each placeholder, or None."""
        if not path.startswith(self.prefix):
            return None
        for placeholder in self.placeholders:
            if placeholder.then not in path:
                return None
        return self._match(path, 0, len(self.prefix), [len(path)] * len(self.placeholders))

    def _match(self, path: str, at: int, start: int, limits: list[int]) -> dict[str, str] | None:
        """Each placeholder's ends are tried from right to left, and ``limits`` skips tried ones."""
        if at == len(limits):
            return {} if start == len(path) else None
        name, kind, then = self.placeholders[at]
        longest = _TYPES[kind][0].match(path, start, limits[at]) if start <= limits[at] else None
        if not longest:
            return None
        first = longest.end() if kind == "uuid" else start + (kind != "path")
        for end in _places(then, path, first, longest.end()):
            if kind == "float" and path[end - 1] == ".":
                continue
            if (values := self._match(path, at + 1, end + len(then), limits)) is not None:
                values[name] = path[start:end]
                return values
        limits[at] = first - 1
        return None


def _places(text: str, path: str, first: int, last: int) -> Iterator[int]:
    """Where ``text`` starts, from ``last`` down to ``first``, but not inside an escape."""
    while last >= first and (last := path.rfind(text, first, last + len(text))) >= 0:
        if "%" not in path[max(last - 2, 0) : last]:
            yield last
        last -= 1


template = lru_cache(maxsize=8192)(Template)
