"""RuleSet: many rules, applied until none has more to do."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count

from .parts import MAX_LENGTH
from .rewrites import Keeps, keeps_nothing
from .rule import Rule
from .ruleindex import Ranked, RuleIndex
from .sites import address_of, host_of

#: A URL that the rules still change after this many rewrites stays as it was.
MAX_REWRITES = 100
_CACHED_ORIGINS = 8192


class RuleSet:
    """A set of rules that keeps their order, and applies many at the cost of a few.

    Hosts are rewritten first, then paths, then parameters, then the built-in guesses, and within
    each kind the rule that was added first goes first. This repeats until nothing changes, so
    ``apply`` is idempotent. Where rules lead in a circle, its shortest URL stands for all of them.
    """

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._rules: dict[Rule, None] = {}
        self._numbers = count()
        self._by_host: dict[str, dict[Rule, int]] = {}
        self._indexes: dict[str, RuleIndex] = {}  # Built when first needed.
        self._indexes_at: dict[str, list[RuleIndex]] = {}
        self._has_subdomains = False
        for rule in rules:
            self.add(rule)

    def add(self, rule: Rule) -> None:
        """Add a rule, unless it is there."""
        if rule not in self._rules:
            self._rules[rule], number = None, next(self._numbers)
            self._has_subdomains |= rule.site.startswith("*.")
            self._indexes_at.clear()
            for host in rule.hosts:
                self._by_host.setdefault(host, {})[rule] = number
                self._indexes.pop(host, None)

    def remove(self, rule: Rule) -> None:
        """Remove a rule, if it is there."""
        if rule in self._rules:
            del self._rules[rule]
            self._indexes_at.clear()
            for host in rule.hosts:
                del self._by_host[host][rule]
                self._indexes.pop(host, None)
                if not self._by_host[host]:
                    del self._by_host[host]

    def __len__(self) -> int:
        return len(self._rules)

    def __contains__(self, rule: object) -> bool:
        return rule in self._rules

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def apply(self, url: str, fired: list[Rule] | None = None, keeps: Keeps = keeps_nothing) -> str:
        """Like ``Rule.apply``. The rules that acted are added to ``fired``."""
        if not self.may_change(url, url):
            return url
        used: list[Rule] = []
        circles: list[Rule] = []
        result = self._rewrite(url, keeps, used, circles)
        if circles:
            result = settle(lambda url: self._rewrite(url, keeps, used, []), result)
        if fired is not None and result != url:
            fired += dict.fromkeys(used)
        return result

    def _rewrite(self, url: str, keeps: Keeps, used: list[Rule], circles: list[Rule]) -> str:
        """Rules that lead in a circle go to ``circles``, so that the others get their turn."""
        trail = [url]
        steps: list[Rule] = []
        for _ in range(MAX_REWRITES):
            change = self._first_change(trail[-1], keeps, circles)
            if change is None:
                used += steps
                return trail[-1]
            rule, changed = change
            steps.append(rule)
            if changed in trail:
                start = trail.index(changed)
                circles += steps[start:]
                end = trail.index(min(trail[start:], key=_shortest))
                del trail[end + 1 :], steps[end:]
            elif len(changed) > MAX_LENGTH:
                break
            else:
                trail.append(changed)
        return url

    def _first_change(
        self, url: str, keeps: Keeps, skipped: Collection[Rule]
    ) -> tuple[Rule, str] | None:
        for _, _, rule in sorted(self._candidates(url)):
            if rule not in skipped and (changed := rule.apply(url, keeps)) != url:
                return rule, changed
        return None

    def may_change(self, url: str, other: str) -> bool:
        """A quick test of two URLs on one host. False proves that ``apply`` leaves both alone."""
        start = url.find("/", 8)
        indexes = self._indexes_at.get(url[:start])
        for index in self._look_up(url[:start]) if indexes is None else indexes:
            if index.may_have_path(url, start) or (
                index.has_names and index.may_have_name(url, start)
            ):
                return True
            # Only "nfc" changes a name, and then not the start that is tested.
            if other is not url and index.may_have_path(other, start):
                return True
        return False

    def _candidates(self, url: str) -> list[Ranked]:
        found: list[Ranked] = []
        start = url.find("/", 8)
        indexes = self._indexes_at.get(url[:start])
        for index in self._look_up(url[:start]) if indexes is None else indexes:
            found += index.find(url[start:])
        return found

    def _look_up(self, origin: str) -> list[RuleIndex]:
        host = origin.partition("//")[2]
        if ":" in host or "@" in host:
            host = host_of(address_of(origin))
        names = [host, "*"]
        while self._has_subdomains and host:
            names.append(f"*.{host}")
            host = host.partition(".")[2]
        indexes = []
        for name in names:
            if name in self._by_host:
                if name not in self._indexes:
                    self._indexes[name] = RuleIndex(self._by_host[name].items())
                indexes.append(self._indexes[name])
        if len(self._indexes_at) >= _CACHED_ORIGINS:
            self._indexes_at.clear()
        self._indexes_at[origin] = indexes
        return indexes


def _shortest(url: str) -> tuple[int, str]:
    return len(url), url


def settle(step: Callable[[str], str], url: str) -> str:
    """Repeat ``step`` until a URL comes up again, and give the shortest of that circle."""
    trail = [url]
    while len(trail) <= MAX_REWRITES:
        if (changed := step(trail[-1])) in trail:
            return min(trail[trail.index(changed) :], key=_shortest)
        trail.append(changed)
    return url
