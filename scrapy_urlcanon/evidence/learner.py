"""Finding a site's own rules, from pairs of pages that share a path."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote_plus

from ..store.flags import digest
from ..store.recent import Recent
from ..url.display import redact
from ..url.parts import split_key
from ..url.sites import address_of
from .ledger import Ledger
from .noise import is_machine_made
from .page import Page
from .rule import ParamRule, parameters, path_of

_MAX_PARAMS = 20
_MAX_NEIGHBOURS = 24
_MAX_CONDITIONS = 4
#: How many paths must confirm a rule for a folder, or folders a rule for a site.
_SPREAD = 3
# Names that pick what a page shows. One page for many values of these is a miss, not a rule.
_SELECTOR = re.compile(
    r"(?:.*[_-])?(?:q|s|p|k|n|id|no|nr|sku|key|query|search|term|tag|cat|category|page|offset|start"
    r"|date|day|year|name|slug|item|product|title)|.*id",
    re.IGNORECASE,
)
_CLEAN_PARAM = re.compile(r"^[ \t]*clean-param[ \t]*:[ \t]*([^\s#]+)[ \t]*([^\s#]*)", re.I | re.M)


class Sample(NamedTuple):
    page: Page
    #: Its parameters, less those that confirmed rules leave out.
    params: dict[str, str]
    referer: str


class Learner:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # By path and parameters: the page with just these under "", and by name
        # the last page that had one more.
        self._neighbours: Recent[int, dict[str, Sample]] = Recent(10_000)
        self._by_content: Recent[int, Sample] = Recent(2000)
        # By rule: the other parameters that stood beside it when it failed.
        self._suspects: Recent[int, list[str]] = Recent(2000)
        self._clean_params: Recent[str, dict[str, str]] = Recent(1000)

    def read_robots(self, url: str, text: str) -> None:
        """Take robots.txt's Clean-param lines as hints."""
        lines = _CLEAN_PARAM.findall(text)[:100]
        hints = {
            name: prefix.partition("*")[0]
            for names, prefix in lines
            for name in names.split("&")[:20]
        }
        if hints:
            self._clean_params.put(address_of(url), hints)

    def observe(self, site: str, scope: str, page: Page, reduced: str, referer: str) -> None:
        """``reduced`` is the page's URL less what confirmed rules leave out."""
        head, query, fragment = split_key(reduced)
        sample = Sample(page, parameters(query), referer)
        # A rule may quote a parameter, and rules are logged.
        if len(sample.params) > _MAX_PARAMS or redact(f"?{query}") != f"?{query}":
            return
        pairs = frozenset(sample.params.items())
        others: dict[str, Sample] = {}
        for name, rest in [("", pairs), *((pair[0], pairs - {pair}) for pair in pairs)]:
            key = hash((scope, head, fragment, rest))
            near = self._neighbours.get(key) or {}
            found = [near[n] for n in (name, "") if n in near] if name else near.values()
            others.update((other.page.url, other) for other in found)
            if name in near or len(near) < _MAX_NEIGHBOURS:
                near[name] = sample
            self._neighbours.put(key, near)
        for other in others.values():
            self.compare(site, other, sample)
        if page.look and not page.look.blank:
            # Parameters that always change together never differ one at a time.
            key = hash((scope, head, fragment, page.look.content))
            twin = self._by_content.get(key)
            self._by_content.put(key, sample)
            if twin and twin.page.url not in others:
                self.compare(site, twin, sample, refute=False)

    def compare(self, site: str, a: Sample, b: Sample, refute: bool = True) -> None:
        differing = differing_names(a.params, b.params)
        same = same_page(a.page, b.page)
        if same is None or not differing or (not same and not refute):
            return
        path = path_of(split_key(b.page.url)[0])
        shared = {name: value for name, value in a.params.items() if name not in differing}
        for name in differing if same else blamed(differing, a.params, b.params):
            if same:
                self._confirm(site, path, name, shared, a, b)
                continue
            for rule in self._candidates(site, path, name, shared, a, b):
                self._ledger.refute(site, rule, (a.page.url, b.page.url))
            key = hash((site, path, name))
            if self._suspects.get(key) is None:
                self._suspects.put(key, list(shared)[:_MAX_CONDITIONS])

    def _candidates(
        self, site: str, path: str, name: str, shared: Mapping[str, str], a: Sample, b: Sample
    ) -> Iterator[ParamRule]:
        """Every rule that would call the two one page, the widest first."""
        values = [sample.params[name] for sample in (a, b) if name in sample.params]
        places = dict.fromkeys(("/*", _folder(path) + "*", path))
        for value in [None, *values] if len(values) == 1 else [None]:
            yield from (ParamRule(place, name, value) for place in places)
        conditions: list[tuple[str, str | None]] = list(shared.items())
        suspects = self._suspects.get(hash((site, path, name))) or ()
        conditions += [(other, None) for other in suspects if other not in shared]
        yield from (ParamRule(path, name, None, (condition,)) for condition in conditions)
        if len(shared) > 1:
            yield ParamRule(path, name, None, tuple(sorted(shared.items())))

    def _confirm(
        self, site: str, path: str, name: str, shared: Mapping[str, str], a: Sample, b: Sample
    ) -> None:
        looks = [look for look in (a.page.look, b.page.look) if look]
        if any(look.blank for look in looks):
            return
        prefix = (self._clean_params.get(site) or {}).get(name)
        hinted = any(name in look.hinted for look in looks) or (
            prefix is not None and path.startswith(prefix)
        )
        carried = any(name in look.carried for look in looks)
        value = b.params.get(name) or a.params.get(name, "")
        variant = digest(value).hex()
        whole_context = ParamRule(path, name, None, tuple(sorted(shared.items())))
        tested = features(b.page.url) + features(a.page.url)
        for rule in self._candidates(site, path, name, shared, a, b):
            # A value that links carry to other paths must be noise there too.
            if carried and rule.path != "/*":
                continue
            page = f"{looks[0].content if looks else b.page.body} {variant}"
            weight = 2.0 if hinted else 1.0
            if rule == whole_context and (by_value := _value_weight(name, value, b.referer)):
                page, weight = variant, max(by_value, weight - 1)
            elif rule.path != path and not self._is_spread(site, rule, tested):
                weight = 0
            trial = self._ledger.confirm(site, rule, page, (a.page.url, b.page.url), weight)
            if trial:
                trial.test(tested)
                if trial.state == "confirmed":
                    return

    def _is_spread(self, site: str, rule: ParamRule, tested: list[tuple[str, str]]) -> bool:
        """Whether a pattern has been seen on enough paths to be more than its one path."""
        key = hash((site, rule))
        paths = self._suspects.get(key) or []
        if len(paths) < _SPREAD:
            self._suspects.put(key, paths := list({*paths, dict(tested)["/path"]}))
        return len(paths) >= _SPREAD


def _value_weight(name: str, value: str, referer: str) -> float:
    """What one more value is worth, where all values give one and the same page."""
    if _SELECTOR.fullmatch(name):
        return 0
    back = len(value) > 2 and _words(value) in _words(unquote_plus(referer))
    return 1 if back or "=" in value or is_machine_made(value) else 0.5


def _words(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def _folder(path: str) -> str:
    """The path's folder, cut short at its first segment with a digit."""
    folder = path.rstrip("/").rpartition("/")[0]
    return re.split(r"/[^/0-9]*[0-9]", folder, maxsplit=1)[0] + "/"


def features(url: str) -> list[tuple[str, str]]:
    """What sets a URL apart from others that a rule has been tested on."""
    head, query, _ = split_key(url)
    path = path_of(head)
    params = [(n, "" if is_machine_made(v) else v) for n, v in parameters(query).items()]
    return [("/path", path), ("/folder", _folder(path)), *params]


def differing_names(a: Mapping[str, str], b: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in a.items() ^ b.items()})


def blamed(names: list[str], a: Mapping[str, str], b: Mapping[str, str]) -> list[str]:
    """Of the parameters in which two different pages differ, those that likely matter."""
    chosen = [n for n in names if not all(is_machine_made(p[n]) for p in (a, b) if n in p)]
    return chosen or names


def same_page(a: Page, b: Page) -> bool | None:
    """Whether two pages on one path are the same. None where there is no telling."""
    if not a.body or not b.body:
        return False if a.body or b.body else None
    if a.body == b.body:
        return True
    if not a.look or not b.look:
        return None
    params = [parameters(split_key(page.url)[1]) for page in (a, b)]
    return a.look.same_as(b.look, differing_names(*params))
