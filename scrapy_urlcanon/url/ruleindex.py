"""Finding the few rules, among many of one site, that may act on a URL."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Generic, TypeVar
from urllib.parse import unquote

from .profile import sure_path
from .query import read, split_query
from .rewrites import Builtin, DropParam, OnlyParams, SamePath, SameSite
from .rule import Rule
from .template import template

_T = TypeVar("_T")
#: A rule behind the two numbers that give its turn: its stage, and when it was added.
Ranked = tuple[int, int, Rule]
_STAGES = {SameSite: 0, SamePath: 1, DropParam: 2, OnlyParams: 2, Builtin: 3}


class Prefixes(Generic[_T]):
    """Finds the items of all the prefixes with which a text starts, by binary search."""

    def __init__(self, items: Mapping[str, list[_T]]) -> None:
        self._prefixes = sorted({"", *items})
        self._parents: list[int] = []
        self._items: list[list[_T]] = []
        for at, prefix in enumerate(self._prefixes):
            parent = self._longest(prefix, at - 1) if at else 0
            self._parents.append(parent)
            self._items.append((self._items[parent] if at else []) + items.get(prefix, []))

    def _longest(self, text: str, at: int) -> int:
        while not text.startswith(self._prefixes[at]):
            at = self._parents[at]
        return at

    def find(self, text: str) -> list[_T]:
        return self._items[self._longest(text, bisect_right(self._prefixes, text) - 1)]


class RuleIndex:
    """One site's rules, by the parameter that they drop and the literal start of their path."""

    def __init__(self, rules: Iterable[tuple[Rule, int]]) -> None:
        by_name: dict[str | None, dict[str, list[Ranked]]] = defaultdict(lambda: defaultdict(list))
        for rule, number in rules:
            ranked = _STAGES[type(rule.rewrite)], number, rule
            for name in _names(rule):
                by_name[name][_path_prefix(rule)].append(ranked)
        self._unnamed = Prefixes(by_name.pop(None)) if None in by_name else None
        self._named: dict[str, Prefixes[Ranked]] = {}
        patterns: dict[str, list[Prefixes[Ranked]]] = defaultdict(list)
        for name, by_path in by_name.items():
            assert name is not None
            if "*" in name:
                patterns[name.partition("*")[0]].append(Prefixes(by_path))
            else:
                self._named[name] = Prefixes(by_path)
        self._patterns = Prefixes(patterns) if patterns else None

    def find(self, path: str, query: str) -> list[Ranked]:
        found = [*self._unnamed.find(path)] if self._unnamed else []
        if ";" in path:
            query += path[path.find(";") :]
        if query and (self._named or self._patterns):
            for name in {form for one in split_query(query) for form in (one[0], read(*one)[0])}:
                if name in self._named:
                    found += self._named[name].find(path)
                for by_path in self._patterns.find(name) if self._patterns else ():
                    found += by_path.find(path)
        return found


def _names(rule: Rule) -> set[str | None]:
    rewrite = rule.rewrite
    return {rewrite.name, unquote(rewrite.name)} if isinstance(rewrite, DropParam) else {None}


def _path_prefix(rule: Rule) -> str:
    prefix = sure_path(rule.path).partition("*")[0]
    if isinstance(rule.rewrite, SamePath):
        return max(prefix, template(rule.rewrite.match).prefix, key=len)
    return prefix
