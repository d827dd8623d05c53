"""What a rule can do to a URL.

Each rewrite is a frozen value. Its ``apply`` takes an http(s) URL in its sure normalized form and
gives one in that form. ``keeps(url, name)`` names the parameters that must stay.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from . import builtin
from .options import matcher
from .parts import DEFAULT_PORTS, join_key, path_of, split_key
from .profile import DEFAULTS, sure_head, sure_path
from .query import (
    parameters,
    read,
    split_query,
    with_facets_in_order,
    without,
    without_path_parameters,
)
from .sites import address_of, host_of
from .template import template

Keeps = Callable[[str, str], object]


def keeps_nothing(url: str, name: str) -> bool:
    return False


@lru_cache(maxsize=8192)
def _name_matcher(*names: str) -> Callable[[str], object]:
    """A name may be typed as the URL spells it: ``f%5Bx%5D`` for ``f[x]``."""
    return matcher({*names, *(unquote(name) for name in names if "%2A" not in name)})


@dataclass(frozen=True, slots=True)
class DropParam:
    """Drops a parameter from the query and from the last segment's ``;parameters``.

    Names and values are decoded text, as ``query.parameters`` gives them. In ``name``, ``*``
    matches any text, and ``v{int}`` is the cache buster of ``?v1700000000``.
    """

    name: str
    #: The one value that equals leaving the parameter out. None stands for any value.
    value: str | None = None
    #: Other parameters, sorted, with the value that each must have. None stands for "absent".
    when: tuple[tuple[str, str | None], ...] = ()

    kind = "drop-params"

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        head, query, fragment = split_key(url)
        found = parameters(query) if self.when or self.value is not None else {}
        if self.when and any(found.get(name) != value for name, value in self.when):
            return url
        named = _name_matcher(self.name)

        def drops(name: str, value: str) -> bool:
            seen, value = read(name, value)
            # Of "?page=1&page=2" a server may take either, so neither is the one value.
            return bool(
                (named(name) or named(seen))
                and self.value in (None, found.get(seen, value))
                and not keeps(url, name)
            )

        if ";" in head and (shorter := without_path_parameters(head, drops)) != head:
            head = sure_head(shorter)
        return join_key(head, query and without(query, drops), fragment)

    def to_json(self) -> dict[str, Any]:
        value = {} if self.value is None else {"value": self.value}
        return {"param": self.name, **value, **({"when": dict(self.when)} if self.when else {})}

    def words(self, path: str) -> str:
        what = self.name if self.value is None else f"{self.name}={self.value}"
        terms = [f"no {name}" if value is None else f"{name}={value}" for name, value in self.when]
        return f"drop {what} on {path}" + (f" beside {' and '.join(terms)}" if terms else "")


@dataclass(frozen=True, slots=True)
class OnlyParams:
    """Drops every query parameter but the named ones.

    What ``;`` joins to a named parameter stays, since it may be part of the value.
    """

    names: tuple[str, ...]

    kind = "only-params"

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        head, query, fragment = split_key(url)
        named = _name_matcher(*self.names)
        kept = [
            field
            for field in query.split("&")
            if any(
                named(name) or named(read(name, value)[0]) or keeps(url, name)
                for name, value in split_query(field.replace("%3F", ";").replace("?", ";"))
            )
        ]
        return join_key(head, "&".join(kept), fragment)

    def to_json(self) -> dict[str, Any]:
        return {"only_params": list(self.names)}

    def words(self, path: str) -> str:
        what = f"keep only {', '.join(self.names)}" if self.names else "drop the query"
        return f"{what} on {path}"


@dataclass(frozen=True, slots=True)
class SamePath:
    """Rewrites a path that fits the template ``match`` by the template ``same_as``."""

    match: str
    same_as: str
    #: Makes the rule hold only where the ``same_as`` page doesn't link to the other, as on a site
    #: that lists each page's translations. Only a crawl can tell, so ``apply`` then does nothing.
    unless_linked: bool = False

    kind = "same-path"

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        if self.unless_linked:
            return url
        head, query, fragment = split_key(url)
        path = path_of(head)
        if (values := template(self.match).match(path)) is None:
            return url
        head = head.removesuffix(path) + template(self.same_as).fill(values)
        return join_key(sure_head(head), query, fragment)

    def to_json(self) -> dict[str, Any]:
        unless = {"unless_linked": True} if self.unless_linked else {}
        return {"match": self.match, "same_as": self.same_as, **unless}

    def words(self, path: str) -> str:
        return f"{self.match} is {self.same_as}{_on(path)}{' unless linked from there' * self.unless_linked}"


@dataclass(frozen=True, slots=True)
class SameSite:
    """Replaces the host. The URL's port stays, unless ``host`` has one."""

    host: str

    kind = "same-site"

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        old = address_of(url)
        port = old.removeprefix(host_of(old)) if host_of(self.host) == self.host else ""
        return with_address(url, self.host + port)

    def to_json(self) -> dict[str, Any]:
        return {"same_site": self.host}

    def words(self, path: str) -> str:
        return f"same site as {self.host}{_on(path)}"


def with_address(url: str, address: str) -> str:
    """``url`` at another ``host`` or ``host:port``."""
    scheme, _, authority, rest = url.split("/", 3)
    user, at_sign, _ = authority.rpartition("@")
    address = address.removesuffix(f":{DEFAULT_PORTS[scheme[:-1]]}")
    return f"{scheme}//{user}{at_sign}{address}/{rest}"


#: The guesses that a Builtin can name. ``index-file`` takes a file: ``index-file:index.html``.
BUILTIN_NAMES = tuple(name for name in builtin.RULES if name not in builtin.SURE)


@dataclass(frozen=True, slots=True)
class Builtin:
    """Applies one built-in guess, such as ``trailing-slash`` or ``index-file:index.html``."""

    name: str

    @property
    def kind(self) -> str:
        return self.name.partition(":")[0]

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        kind, _, file = self.name.partition(":")
        if kind in ("www", "https"):
            changed = builtin.drop_www(url) if kind == "www" else builtin.use_https(url)
            return url if changed == url else with_address(changed, address_of(changed))
        head, query, fragment = split_key(url)
        names = frozenset({kind})
        if kind == "index-file":
            folder, _, segment = head.rpartition("/")
            head = f"{folder}/" if _file_matcher(file)(segment) else head
        elif kind == "trailing-slash":
            head = sure_head(DEFAULTS.last_segment(head, names)[0])
        elif "%" in head or "//" in path_of(head):
            head = DEFAULTS.head(head, DEFAULTS.syntax | names, [])
        return join_key(head, DEFAULTS.guess(query, names, []), fragment)

    def to_json(self) -> dict[str, Any]:
        return {"builtin": self.name}

    def words(self, path: str) -> str:
        return self.name + _on(path)


class KnownAlias(Builtin):
    """A rule that rewrites nothing, since no pattern in a URL tells which page it is.

    The page itself names the URL, as in ``rel="shortlink"``, or an earlier crawl found it out.
    """

    __slots__ = ()

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        return url


class Respelling(Builtin):
    """A rewrite that needs no details, and that only a site's own pages can suggest.

    ``letter-case``     ``/Pages/FAQ.aspx`` is ``/pages/faq.aspx``.
    ``html-extension``  ``/about.html`` is ``/about``.
    ``facet-order``     ``?f[0]=red&f[1]=big`` is ``?f[0]=big&f[1]=red``, and so is ``?f=red,big``.
    """

    __slots__ = ()

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        head, query, fragment = split_key(url)
        if self.name == "facet-order":
            return join_key(head, query and with_facets_in_order(query), fragment)
        path = path_of(head)
        if self.name == "letter-case":
            changed = _NOT_AN_ESCAPE.sub(lambda text: text[1] or text[0].lower(), path)
        else:
            changed = _HTML_EXTENSION.sub("", path)
        return join_key(head.removesuffix(path) + changed, query, fragment)


RESPELLINGS = ("letter-case", "html-extension", "facet-order")
_NOT_AN_ESCAPE = re.compile(r"(%..)|[^%]+")
_HTML_EXTENSION = re.compile(r"(?<=[^/.])(?:\.html?)+\Z")


@dataclass(frozen=True, slots=True)
class SelfLink:
    """Links of one pattern give the page that has them, as a forum post's link gives its thread.

    A pattern is a path with ``*`` for each id, and the parameters' names: ``/thread.php?p``.
    Only a crawl knows which page has a link, so ``apply`` does nothing.
    """

    link: str
    #: The pattern of the pages that have such links.
    found_on: str

    kind = "self-link"

    def apply(self, url: str, keeps: Keeps = keeps_nothing) -> str:
        return url

    def to_json(self) -> dict[str, Any]:
        return {"self_link": self.link, "found_on": self.found_on}

    def words(self, path: str) -> str:
        return f"a link to {self.link} on {self.found_on} gives that same page"


@lru_cache(maxsize=256)
def _file_matcher(file: str) -> Callable[[str], object]:
    return (
        matcher([sure_path(f"/{builtin.index_pattern(file)}")[1:]]) if file else DEFAULTS.is_index
    )


def _on(path: str) -> str:
    return "" if path == "/*" else f" on {path}"


Rewrite = DropParam | OnlyParams | SamePath | SameSite | SelfLink | Builtin
