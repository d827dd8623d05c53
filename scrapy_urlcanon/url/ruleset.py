"""RuleSet: many rules, applied until none has more to do."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count

from .parts import MAX_LENGTH, path_of, split_key
from .profile import WEB
from .rewrites import Keeps, keeps_nothing
from .rule import Rule
from .ruleindex import Ranked, RuleIndex
from .sites import address_of, host_of

#: A URL that the rules still change after this many rewrites stays as it was.
MAX_REWRITES = 100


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
        self._has_subdomains = False
        for rule in rules:
            self.add(rule)

    def add(self, rule: Rule) -> None:
        """Add a rule, unless it is there."""
        if rule not in self._rules:
            self._rules[rule], number = None, next(self._numbers)
            self._has_subdomains |= rule.site.startswith("*.")
            for host in rule.hosts:
                self._by_host.setdefault(host, {})[rule] = number
                self._indexes.pop(host, None)

    def remove(self, rule: Rule) -> None:
        """Remove a rule, if it is there."""
        if rule in self._rules:
            del self._rules[rule]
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

    def _candidates(self, url: str) -> list[Ranked]:
        found: list[Ranked] = []
        if not url.startswith(WEB):
            return found
        host = host_of(address_of(url))
        names = [host, "*"]
        while self._has_subdomains and host:
            names.append(f"*.{host}")
            host = host.partition(".")[2]
        for name in names:
            if name in self._by_host:
                if name not in self._indexes:
                    self._indexes[name] = RuleIndex(self._by_host[name].items())
                head, query, _ = split_key(url)
                found += self._indexes[name].find(path_of(head), query)
        return found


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
