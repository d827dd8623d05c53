"""Witness: weighs each answer against the answers of the URL's other spellings.

Every URL here has been through the sure rules. A *scope* is whatever else keeps
requests apart, such as method and body.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ..store.flags import digest
from ..store.recent import Recent
from ..store.store import Store
from ..url import builtin as rules
from ..url.normalizer import Normalizer
from ..url.parts import split_key
from ..url.sites import address_of
from .learner import Learner, Sample, features, same_page
from .ledger import Ledger, Trial, kind_of
from .page import Page
from .rule import Name, ParamRule, leave_out, parameters

_MAX_SPELLINGS = 4
_MAX_URL = 2083
# Under these guesses, equal bodies can link to different pages.
_MOVES_BASE = {"trailing-slash", "duplicate-slashes"}
_RELATIVE_LINK = re.compile(rb"""(?:href|src)\s*=\s*["']?+(?![/#?"']|[a-z][a-z0-9+.-]*:)""", re.I)
_BASE = re.compile(rb"<base\s[^>]{0,200}href", re.I)


class Match(NamedTuple):
    """What the rules in force make of a URL."""

    key: str
    #: A page already fetched under that key, and the rules that make the two equal.
    twin: Page | None
    trials: list[Trial]


class Witness:
    def __init__(self, normalizer: Normalizer, store: Store[Any], learn: str) -> None:
        self._normalizer = normalizer
        self._pages = store.pages
        self.learn = learn
        #: False where only exact duplicates can safely be dropped.
        self.merging = True
        self.ledger = Ledger(store)
        self.learner = Learner(self.ledger)
        # The pages with a look, which a new rule must find under its new key.
        self._samples: Recent[tuple[str, str], Page] = Recent(1000)
        self._aliases: Recent[tuple[str, str], str] = Recent(1000)
        self._with_queries: Recent[str, bool] = Recent(5000)

    def site(self, url: str) -> str:
        """A host with its port; less "www." once the two are known to be one."""
        address = address_of(url)
        bare = address.removeprefix("www.")
        return bare if bare != address and "www" in self.ledger.confirmed.get(bare, ()) else address

    def confirmed(self, url: str) -> Mapping[Name, Trial]:
        confirmed = self.ledger.confirmed
        site = self.site(url)
        trials = confirmed.get(site, {})
        return confirmed.get(f"www.{site}", {}) | trials if "www" in trials else trials

    def in_force(self, url: str) -> Mapping[Name, Trial]:
        """The rules that may drop this URL."""
        trials = self.confirmed(url) if self.merging else {}
        if not trials:
            return trials
        profile = self._normalizer.profile(url)
        guessing = profile.options.guesses != "off"
        return {
            name: trial
            for name, trial in trials.items()
            if (
                guessing and kind_of(name) in profile.enabled
                if isinstance(name, str)
                else self.learn != "suggest" and not profile.keeps(name.param)
            )
        }

    def match(self, scope: str, url: str, depth: int) -> Match | None:
        """None where no rule is in force."""
        trials = self.in_force(url) if len(url) <= _MAX_URL else None
        if not trials:
            return None
        key = self._reduce(url, trials, [])
        for twin in self._recall(self._index(scope, url, self._normalizer.keys(url)[2])):
            if twin.body and twin.depth <= depth and (names := self._needed(url, twin.url, trials)):
                return Match(key, twin, [trials[name] for name in names])
        return Match(key, None, [])

    def check_is_due(self, url: str, match: Match) -> bool:
        """Whether to fetch this duplicate all the same: by turn, or as a case not yet tested."""
        assert match.twin
        due = False
        for trial in match.trials:
            due |= trial.count_drop()
            if isinstance(trial.name, ParamRule):
                blank = bool(match.twin.look and match.twin.look.blank)
                due |= trial.test(
                    [*features(url), *features(match.twin.url), ("/blank", str(blank))]
                )
        for trial in match.trials if due else ():
            trial.count_check()
        return due

    def wants_look(self, url: str) -> bool:
        if self.learn == "off":
            return bool(self.ledger.confirmed) and bool(self._learned(url))
        if "?" in url:
            self._with_queries.put(address_of(url), True)
        return bool(self._with_queries.get(address_of(url)))

    def redirected(self, scope: str, source: str, target: str) -> None:
        if source == target:
            return
        names = self._needed(source, target, self._guesses(source, target))
        for name in names:
            self._confirm(name, source, target, self._loose(target))
        if names:
            return
        if split_key(source)[0] != split_key(target)[0]:
            self.observe(scope, Page(source), self._normalizer.keys(source)[2])
        elif self.learn != "off":
            # The site itself says that these two queries are one page.
            self._aliases.put((scope, target), source)
            index = self._index(scope, target, self._normalizer.keys(target)[2])
            for page in self._recall(index):
                if page.url == target:
                    self._observe_alias(scope, page)

    def _observe_alias(self, scope: str, page: Page) -> None:
        if source := self._aliases.get((scope, page.url)):
            self._aliases.pop((scope, page.url))
            self.observe(scope, page._replace(url=source), self._normalizer.keys(source)[2])

    def observe(
        self, scope: str, page: Page, full: str, body: bytes = b"", referer: str = ""
    ) -> None:
        """``full`` is the page's normalized form."""
        url = page.url
        if len(url) > _MAX_URL:
            return
        index = self._index(scope, url, full)
        twins = [twin for twin in self._recall(index) if twin.url != url]
        if twins:
            self._weigh(page, twins, body)
        self._remember(index, page, twins)
        if page.look:
            self._samples.put((scope, url), page)
        if self.learn != "off":
            reduced = self._reduce(url, self._learned(url), [])
            self.learner.observe(self.site(url), scope, page, reduced, referer)
            self._observe_alias(scope, page)

    def take_changes(self) -> list[Trial]:
        """The trials that have come into force or left it since the last call."""
        changes, self.ledger.changed = self.ledger.changed, []
        if sites := {trial.site for trial in changes if isinstance(trial.name, ParamRule)}:
            for (scope, url), page in self._samples.items():
                if "?" in url and self.site(url) in sites:
                    index = self._index(scope, url, self._normalizer.keys(url)[2])
                    twins = self._recall(index)
                    if all(twin.url != url for twin in twins):
                        self._remember(index, page, twins)
        return changes

    def _weigh(self, page: Page, twins: list[Page], body: bytes) -> None:
        learned = self._learned(page.url)
        counted = False
        for twin in twins:
            names = self._needed(page.url, twin.url, [*learned, *self._guesses(page.url, twin.url)])
            own = [name for name in names if isinstance(name, ParamRule)]
            if not names or not (page.body or twin.body):
                continue
            if own:
                same = same_page(twin, page)
                if same and not counted:
                    counted = True
                    self._upheld([learned[name] for name in own])
                elif same is False and all(name in self.confirmed(page.url) for name in names):
                    self._overturn(names, twin, page)
            elif page.body == twin.body and not _links_differ(names, body):
                for name in names if body.strip() else ():
                    self._confirm(name, twin.url, page.url, page.body)
            elif not any(self.ledger.is_refuted(self._home(n, page.url), n) for n in names):
                for name in names:
                    self.ledger.refute(self._home(name, page.url), name, (twin.url, page.url))

    def _upheld(self, trials: list[Trial]) -> None:
        for trial in trials:
            trial.confirmations += 1
        if self.learn == "suggest":
            trials[0].saved += 1

    def _overturn(self, names: list[Name], twin: Page, page: Page) -> None:
        """A check failed. Refute a rule that it rested on, and each narrower one that it disproves."""
        trials = self.confirmed(page.url)
        a, b = (Sample(p, parameters(split_key(p.url)[1]), "") for p in (twin, page))
        self.learner.compare(self.site(page.url), a, b)
        if all(name in self.confirmed(page.url) for name in names):
            for trial in [trials[name] for name in names]:
                self.ledger.refute(trial.site, trial.name, (twin.url, page.url))

    def _confirm(self, name: Name, a: str, b: str, page: str) -> None:
        self.ledger.confirm(self._home(name, b), name, digest(page).hex(), (a, b))

    def _home(self, name: Name, url: str) -> str:
        """The site that keeps the evidence for a guess."""
        if trial := self.confirmed(url).get(name):
            return trial.site
        return address_of(url).removeprefix("www.") if name == "www" else self.site(url)

    def _learned(self, url: str) -> dict[Name, Trial]:
        return {name: t for name, t in self.confirmed(url).items() if isinstance(name, ParamRule)}

    def _guesses(self, a: str, b: str) -> list[Name]:
        """Every guess that might make two URLs equal."""
        profile = self._normalizer.profile(a)
        if profile.options.guesses == "off":
            return []
        names: list[Name] = [n for n in profile.enabled - rules.SURE if n != "index-file"]
        if "index-file" in profile.enabled:
            names += {_index_guess(url) for url in (a, b)}
        return sorted(names, key=str)

    def _reduce(self, url: str, names: Collection[Name], fired: list[Name]) -> str:
        own = [name for name in names if isinstance(name, ParamRule)]
        if own and (shorter := leave_out(url, own, fired)) != url:
            url = self._normalizer.keys(shorter)[1]
        if len(own) == len(names):
            return url
        guesses = [name for name in rules.GUESSES if name in names]
        if _index_guess(url) in names:
            guesses.append("index-file")
        found: list[str] = []
        reduced = self._normalizer.guess(url, guesses, found) if guesses else url
        fired += [_index_guess(url) if name == "index-file" else name for name in found]
        for name, apply in (("www", rules.drop_www), ("https", rules.use_https)):
            if name in names and (changed := apply(reduced)) != reduced:
                reduced = changed
                fired.append(name)
        return reduced

    def _needed(self, a: str, b: str, names: Collection[Name]) -> list[Name]:
        """The fewest of ``names`` that make two URLs equal; none where they can't."""
        fired: list[Name] = []
        if a == b or self._reduce(a, names, fired) != self._reduce(b, names, fired):
            return []
        needed = [name for name in names if name in fired]
        for name in needed[::-1]:
            rest = [other for other in needed if other != name]
            if rest and self._reduce(a, rest, []) == self._reduce(b, rest, []):
                needed = rest
        return needed

    def _loose(self, url: str) -> str:
        return rules.use_https(rules.drop_www(self._normalizer.keys(url)[2]))

    def _index(self, scope: str, url: str, full: str) -> bytes:
        """The key under which all spellings of a page meet."""
        if self.ledger.confirmed and "?" in url and (learned := self._learned(url)):
            return digest(scope + self._loose(self._reduce(url, learned, [])))
        return digest(scope + rules.use_https(rules.drop_www(full)))

    def _recall(self, index: bytes) -> list[Page]:
        return [Page.stored(fields) for fields in self._pages.get(index) or ()]

    def _remember(self, index: bytes, page: Page, twins: list[Page]) -> None:
        self._pages.put(index, [kept.plain() for kept in (*twins[: _MAX_SPELLINGS - 1], page)])


def _index_guess(url: str) -> str:
    """Each index file is confirmed on its own."""
    return "index-file:" + split_key(url)[0].rpartition("/")[2]


def _links_differ(names: list[Name], body: bytes) -> bool:
    moved = not _MOVES_BASE.isdisjoint(names)
    return moved and bool(_RELATIVE_LINK.search(body)) and not _BASE.search(body)
