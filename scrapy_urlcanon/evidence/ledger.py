"""Which guesses and learned rules each site has confirmed or refuted."""

from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from math import isqrt
from typing import Any

from ..store.flags import REFUTED, digest
from ..store.recent import Recent
from ..store.store import Store
from ..url.display import redact
from .rule import Name, ParamRule, name_from_json

GUESS_CONFIRMATIONS = 3
RULE_CONFIRMATIONS = 10
#: A parameter with this many tested values is an id: a new one is no news.
MANY_VALUES = 12

_PAIRS_PER_PAGE = 5
_MAX_OPEN = 5000
_MAX_SITES = 5000
_MAX_PER_SITE = 200
_MAX_REFUTED = 1000
_MAX_FEATURES = 64

Example = tuple[str, str]


@dataclass(slots=True, eq=False)
class Trial:
    """One guess or learned rule on one site."""

    site: str
    name: Name
    #: The first pair of URLs that confirmed it, or the pair that refuted it.
    example: Example = ("", "")
    state: str = "open"  # Then "confirmed" or "refuted".
    #: The pages that confirmed it, each with its weight.
    pages: dict[str, float] = field(default_factory=dict)
    confirmations: int = 0
    saved: int = 0
    drops: int = 0
    next_check: int = 3
    #: Whether it has dropped a request since its last check.
    unchecked: bool = False
    #: For a learned rule: the parameters and values with which it has been tested.
    tested: dict[str, set[str]] = field(default_factory=dict)

    def count_drop(self) -> bool:
        """Returns whether a check is due in its place."""
        self.drops += 1
        self.unchecked = True
        return self.drops >= self.next_check

    def count_check(self) -> None:
        """After n drops, one in n/3 is a check, and later one in 4 * sqrt(n)."""
        self.next_check = self.drops + 2 + min(self.drops // 3, isqrt(16 * self.drops))
        self.unchecked = False

    def test(self, features: Iterable[tuple[str, str]]) -> bool:
        """Note features as tested, and say whether any is new."""
        new = False
        for name, value in features:
            if name not in self.tested and len(self.tested) >= _MAX_FEATURES:
                return True
            values = self.tested.setdefault(name, set())
            if value not in values and len(values) < MANY_VALUES:
                values.add(value[:200])
                new = True
        return new


def kind_of(name: Name) -> str:
    """The name under which the stats count it."""
    return name.partition(":")[0] if isinstance(name, str) else "learned"


class Ledger:
    """Bounded: to forget a confirmation only means fetching more."""

    def __init__(self, store: Store[Any]) -> None:
        self._store = store
        self._open: Recent[tuple[str, Name], Trial] = Recent(_MAX_OPEN)
        # Most would-be rules fail at once, and there is no end to them.
        self._doubted: Recent[int, bool] = Recent(20_000)
        self.confirmed: OrderedDict[str, dict[Name, Trial]] = OrderedDict()
        self.refuted: list[Trial] = []
        self.counts: Counter[str] = Counter()
        #: Trials that came into force or left it, until the reader clears the list.
        self.changed: list[Trial] = []

    def confirm(
        self,
        site: str,
        name: Name,
        page: str,
        example: Example,
        weight: float = 1,
        tell: bool = True,
    ) -> Trial | None:
        """Two spellings gave one page. Returns the trial, unless it is refuted."""
        trial = self.confirmed.get(site, {}).get(name)
        if trial:
            trial.confirmations += 1
            return trial
        if self._doubted.get(hash((site, name))):
            if not tell:  # The other worker doesn't know what we have seen.
                self._store.publish(["refute", site, name, example])
            return None
        trial = self._open.get((site, name))
        if not trial:
            if self._store.marks.get(_refutation(site, name)) & REFUTED:
                return None
            trial = Trial(site, name, _shown(example))
            self._open.put((site, name), trial)
        if page not in trial.pages:
            # "page value" is one more value on a page. These count less, and not for ever.
            before = sum(other.partition(" ")[0] == page.partition(" ")[0] for other in trial.pages)
            if before >= _PAIRS_PER_PAGE:
                return trial
            trial.pages[page] = weight / 2 if before else weight
            trial.confirmations += 1
            if tell:
                self._store.publish(["confirm", site, name, page, trial.example, weight])
            needed = GUESS_CONFIRMATIONS if isinstance(name, str) else RULE_CONFIRMATIONS
            if sum(trial.pages.values()) >= needed:
                self.enact(trial)
        return trial

    def enact(self, trial: Trial) -> None:
        trials = self.confirmed.setdefault(trial.site, {})
        if len(trials) >= _MAX_PER_SITE and trial.state == "open":
            return
        self._open.pop((trial.site, trial.name))
        trial.state, trial.pages = "confirmed", {}
        trials[trial.name] = trial
        self.counts[f"confirmed/{kind_of(trial.name)}"] += 1
        self.changed.append(trial)
        if len(self.confirmed) > _MAX_SITES:
            self.confirmed.popitem(last=False)

    def refute(self, site: str, name: Name, example: Example, tell: bool = True) -> None:
        """Two spellings gave different answers. One such pair is final."""
        trials = self.confirmed.get(site, {})
        trial = trials.pop(name, None)
        if not trial and isinstance(name, ParamRule):
            self._doubted.put(hash((site, name)), True)
            if self._open.get((site, name)):
                self._open.pop((site, name))
                if tell:
                    self._store.publish(["refute", site, name, _shown(example)])
            return
        known = self.forbid(site, name)
        if trial:
            self.counts[f"confirmed/{kind_of(name)}"] -= 1
            self.changed.append(trial)
            if not trials:
                del self.confirmed[site]
        elif known and tell:
            return
        trial = trial or Trial(site, name)
        trial.state, trial.example = "refuted", _shown(example)
        self.counts[f"refuted/{kind_of(name)}"] += 1
        if len(self.refuted) < _MAX_REFUTED:
            self.refuted.append(trial)
        if tell:
            self._store.publish(["refute", site, name, trial.example])

    def forbid(self, site: str, name: Name) -> bool:
        """Never confirm this. Returns whether that was known."""
        self._open.pop((site, name))
        return bool(self._store.marks.add(_refutation(site, name), REFUTED) & REFUTED)

    def is_refuted(self, site: str, name: Name) -> bool:
        doubted = self._doubted.get(hash((site, name)))
        return bool(doubted or self._store.marks.get(_refutation(site, name)) & REFUTED)

    def replay(self, events: Iterable[list[Any]]) -> None:
        """Take in what other workers have published."""
        for action, site, name, *details in events:
            if action == "confirm":
                page, (a, b), weight = details
                self.confirm(site, name_from_json(name), page, (a, b), weight, tell=False)
            else:
                self.refute(site, name_from_json(name), tuple(details[0]), tell=False)

    def decided(self) -> list[Trial]:
        return [*(t for trials in self.confirmed.values() for t in trials.values()), *self.refuted]

    def dump(self) -> Iterator[dict[str, Any]]:
        # An open rule's counter-examples aren't kept, so neither are its confirmations.
        open_guesses = [t for _, t in self._open.items() if isinstance(t.name, str)]
        for trial in self.decided() + open_guesses:
            name = trial.name if isinstance(trial.name, str) else tuple(trial.name)
            yield asdict(trial) | {"name": name}

    def load(self, fields: dict[str, Any]) -> None:
        trial = Trial(**fields)
        trial.name = name_from_json(trial.name)
        if trial.state == "confirmed":
            self.enact(trial)
        elif trial.state == "open":
            self._open.put((trial.site, trial.name), trial)
        else:
            self.refuted.append(trial)
            self.counts[f"refuted/{kind_of(trial.name)}"] += 1


def _refutation(site: str, name: Name) -> bytes:
    return digest(f"refuted {site} {name!r}")


def _shown(example: Example) -> Example:
    return redact(example[0]), redact(example[1])
