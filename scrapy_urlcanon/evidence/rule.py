"""A site's own rule: a parameter that may be left out."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from ..url.options import matcher
from ..url.parts import split_key
from ..url.query import name_and_value, without

_SEPARATOR = re.compile(r"[&;]|%3B")
# "?v1700000000" has a new name each time: read it as "v*" with that number.
_NUMBER = re.compile(r"[0-9]{6,}")


class ParamRule(NamedTuple):
    #: A path, or a pattern with ``*``.
    path: str
    param: str
    #: The one value that equals leaving the parameter out. None for any.
    value: str | None = None
    #: Other parameters with the value that each must have; None for "absent".
    when: tuple[tuple[str, str | None], ...] = ()

    def matches(self, path: str, params: Mapping[str, str]) -> bool:
        return (
            self.param in params
            and self.value in (None, params[self.param])
            and all(params.get(name) == value for name, value in self.when)
            and (path == self.path or bool(_path_matcher(self.path)(path)))
        )

    def __str__(self) -> str:
        what = self.param if self.value is None else f"{self.param}={self.value}"
        terms = [f"no {name}" if value is None else f"{name}={value}" for name, value in self.when]
        return f"drop {what} on {self.path}" + (f" beside {' and '.join(terms)}" if terms else "")


#: A guess's name, or a learned rule.
Name = str | ParamRule


def name_from_json(value: Any) -> Name:
    if isinstance(value, str):
        return value
    path, param, only, when = value
    return ParamRule(path, param, only, tuple((name, wanted) for name, wanted in when))


@lru_cache(maxsize=1024)
def _path_matcher(pattern: str) -> Callable[[str], object]:
    return matcher([pattern])


def _read(name: str, value: str) -> tuple[str, str]:
    if not value and (number := _NUMBER.search(name)):
        return name.replace(number[0], "*"), number[0]
    return name, unquote_plus(value, errors="backslashreplace")


def parameters(query: str) -> dict[str, str]:
    """A query's decoded parameters. The values of a repeated name are joined."""
    found: dict[str, str] = {}
    for field in filter(None, _SEPARATOR.split(query)):
        name, value = _read(*name_and_value(field))
        found[name] = f"{found[name]}&{value}" if name in found else value
    return found


def path_of(head: str) -> str:
    return "/" + head.split("/", 3)[-1]


def leave_out(url: str, rules: Iterable[ParamRule], fired: list[Name]) -> str:
    """Apply rules in turn. Each sees what the earlier ones left, as when it was learned."""
    head, query, fragment = split_key(url)
    if not query:
        return url
    path, params = path_of(head), parameters(query)
    count = len(params)
    for rule in rules:
        if rule.matches(path, params):
            del params[rule.param]
            fired.append(rule)
    if len(params) == count:
        return url
    query = without(query, lambda name, value: _read(name, value)[0] not in params)
    return f"{head}?{query}{fragment}" if query else head + fragment
