"""DeadEnds: links that keep leading to copies or to thin pages, and never run out."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..content.words import is_token, url_parts
from ..learn.forecast import DUPLICATES
from ..learn.sample import Gain, Sample
from ..store.flags import digest
from ..store.recent import Recent
from ..store.store import Store
from .checks import is_drawn
from .topics import kept_topic, level_and_domain
from .visit import Drop, Fetch, Plan, Postpone, Visit, Wait

ENDLESS, TRAP = "endless", "trap"
_LONGEST_STREAK = 30
#: The links are running out if a stretch of responses gave fewer new ones than this for each.
_KEEPS_UP = 0.9
#: A path belongs to a trap if this many of the trap's responses had it.
_COMMON_PATH = 20
#: A dead end gets about half as many random checks as a rule, since each check adds new links.
#: The chance of a check falls with the square root of a count, which is multiplied by this.
_RARER = 4
#: Hundreds of short chains of copies look like an endless one. So by default, 4 requests at each
#: depth of the chains are still fetched. If no chain proves long, 16 are fetched next, then 64, and
#: so on until none is left.
_FOLLOWED_FURTHER = 4
#: A chain of this many copies is long. No more is asked for, since URLLENGTH_LIMIT soon stops an
#: endless chain whose URLs grow.
_LONG_CHAIN = 12


class Limit(NamedTuple):
    """When to leave out a site's requests."""

    #: This many responses in a row must have added nothing. In each half of them, the links must
    #: have kept up with the responses. A finite site's links run out in the second half.
    responses: int
    #: Only a request with this many such pages in a row before it is left out.
    streak: int = 1


#: The default may lose no page, so it waits far longer than any empty stretch that we have met.
_COPIES = Limit(500)
#: "apply" ends soon, so it asks for a copy of a copy of a copy. A mirror's pages are nearer.
_COPIES_UNDER_APPLY = Limit(40, streak=3)
_THIN_PAGES = Limit(280)


class Streak(NamedTuple):
    """How many pages in a row before a request added nothing new, and how many were copies."""

    pages: int = 0
    copies: int = 0


@dataclass(slots=True)
class _Stretch:
    """A site's latest responses in a row that added nothing, and the requests that they made."""

    limit: Limit
    responses: int = 0
    requests: int = 0
    patterns: Counter[str] = field(default_factory=Counter)
    #: Once the stretch has proved endless: its commonest pattern, and how often it had each path.
    pattern: str = ""
    paths: Counter[str] = field(default_factory=Counter)
    left_out: int = 0
    #: How many requests have gone on all the same, by the number of copies before them.
    followed: Counter[int] = field(default_factory=Counter)
    #: How many may go on for each such number.
    to_follow: int = _FOLLOWED_FURTHER
    has_long_chain: bool = False

    def add(self, pattern: str) -> bool:
        """Returns whether the stretch has now proved endless."""
        if self.pattern:
            return False
        self.responses += 1
        self.patterns[pattern] += 1
        half = self.limit.responses // 2
        if self.responses % half:
            return False
        if self.requests < _KEEPS_UP * half:
            self.responses, self.patterns = 0, Counter()
        elif self.responses > half:
            self.pattern = self.patterns.most_common(1)[0][0]
            self.paths.update(one.partition("?")[0] for one in self.patterns.elements())
        self.requests = 0
        return bool(self.pattern)


class DeadEnds:
    """Watches each site for a stretch of responses that add nothing and yet give ever more links.

    A finite site's links run out, however many copies it has. What is left out is kept, and is
    released if the site gives something new after all.
    """

    def __init__(self, store: Store[Any], ends_traps: bool, seed: int) -> None:
        self._store = store
        self._ends_traps = ends_traps
        self._seed = seed
        self._limits = {ENDLESS: _COPIES_UNDER_APPLY if ends_traps else _COPIES, TRAP: _THIN_PAGES}
        self._sites: Recent[str, dict[str, _Stretch]] = Recent(2000)
        #: The domains whose copies have been left out since the crawl last ran out of requests.
        self._ended: dict[str, _Stretch] = {}

    def streak(self, visit: Visit) -> Streak:
        """It is in the store, since another worker may have fetched the page with the link."""
        if not visit.referer or self._sites.get(visit.domain) is None:
            return Streak()
        number = self._store.noted(_key(visit.referer))
        return Streak(*divmod(number - 1, _LONGEST_STREAK + 1)) if number else Streak()

    def note_page(self, visit: Visit, sample: Sample, gain: Gain) -> None:
        """Note what a page adds, for its links. It may be corrected once more is known."""
        earlier = sample.page and sample.page.look_alike
        # A start URL is often fetched again, and then has no links of its own.
        if gain is not Gain.NEW and not (earlier and earlier.url == visit.url):
            self._stretches(visit.domain)
            pages, copies = (min(count + 1, _LONGEST_STREAK) for count in self.streak(visit))
            copies *= _is_copy(sample, gain)
            self._store.note(_key(visit.url), 1 + pages * (_LONGEST_STREAK + 1) + copies)

    def clear_page(self, url: str) -> None:
        """Note that a page which seemed to add nothing is new after all."""
        self._store.note(_key(url), 1)

    def _stretches(self, domain: str) -> dict[str, _Stretch]:
        if (stretches := self._sites.get(domain)) is None:
            stretches = {name: _Stretch(limit) for name, limit in self._limits.items()}
            self._sites.put(domain, stretches)
        return stretches

    def ending(self, visit: Visit, sample: Sample, streak: Streak) -> Drop | None:
        """None unless the request only leads further into a dead end."""
        for name, stretch in (self._sites.get(visit.domain) or {}).items():
            if not stretch.pattern:
                continue
            if name == ENDLESS:
                is_in_it = streak.copies >= stretch.limit.streak
            else:  # A good list also links to its facets. Those have been postponed.
                is_like = (
                    visit.level and stretch.paths[sample.pattern.partition("?")[0]] >= _COMMON_PATH
                )
                is_in_it = self._ends_traps and bool(streak.pages or is_like)
            if is_in_it:
                stretch.has_long_chain |= streak.copies >= _LONG_CHAIN
                if self._is_check(visit, stretch, streak):
                    return None
                stretch.left_out += 1
                if not self._ends_traps:
                    self._ended[visit.domain] = stretch
                return Drop("ended", name, stretch.pattern, topic=kept_topic(visit.domain, name))
        return None

    def _is_check(self, visit: Visit, stretch: _Stretch, streak: Streak) -> bool:
        if self._ends_traps:
            return is_drawn(_RARER * stretch.left_out, visit.url, self._seed)
        copies = streak.copies
        return copies < _LONGEST_STREAK and stretch.followed[copies] < stretch.to_follow

    def unproven(self) -> list[str]:
        """The topics of the copies whose chains have all ended by themselves so far."""
        topics = []
        while self._ended:
            domain, stretch = self._ended.popitem()
            if not stretch.has_long_chain:
                stretch.to_follow *= _FOLLOWED_FURTHER
                topics.append(kept_topic(domain, ENDLESS))
        return topics

    def count_request(self, visit: Visit, plan: Plan, streak: Streak) -> None:
        """Take the plan for a link of a page that added nothing.

        A link that a rule skips leads nowhere. One that is left out as a dead end still counts.
        A likely duplicate with a token in its URL is no sign of a trap, since a finite site gives
        ever more of those by changing its session id.
        """
        if isinstance(plan, Wait):
            return
        is_skipped = isinstance(plan, Drop) and plan.outcome != "ended"
        level = level_and_domain(plan.topic)[0] if isinstance(plan, Postpone) else visit.level
        may_be_duplicate = level in DUPLICATES or visit.level in DUPLICATES
        has_token = may_be_duplicate and any(map(is_token, url_parts(visit.url)))
        for name, stretch in self._stretches(visit.domain).items():
            uncounted = DUPLICATES if name == TRAP and has_token else ()
            counts = not is_skipped and level not in uncounted
            counted = bool(visit.topic) and visit.level not in uncounted
            stretch.requests += counts - counted
            if stretch.pattern and isinstance(plan, Fetch):
                stretch.followed[streak.copies] += 1

    def count_response(
        self, domain: str, sample: Sample, gain: Gain, made_up: str
    ) -> tuple[list[str], list[str]]:
        """Returns the topics to release, and the pattern of a trap that only "apply" would end.

        A spider that makes up its next URL also decides when to stop. "apply" ends one that counts
        pages all the same, but not one that polls with a token.
        """
        release, traps = [], []
        stretches = self._sites.get(domain) or {}
        for name, stretch in stretches.items():
            is_copy = _is_copy(sample, gain) and (self._ends_traps or not made_up)
            if gain is Gain.NEW or is_token(made_up) or (name == ENDLESS and not is_copy):
                release += [kept_topic(domain, name)] * bool(stretch.left_out)
                if stretch.responses or stretch.requests or stretch.pattern:
                    stretches[name] = _Stretch(stretch.limit)
            elif stretch.add(sample.pattern) and name == TRAP and not self._ends_traps:
                # Copies alone end by default too, with a warning of their own.
                traps += [stretch.pattern] * (stretches[ENDLESS].responses < _THIN_PAGES.responses)
        return release, traps


def _is_copy(sample: Sample, gain: Gain) -> bool:
    return gain is Gain.NOTHING and not (sample.page and sample.page.new_words)


def _key(url: str) -> bytes:
    return digest(f"streak {url.partition('#')[0]}")
