"""Planner: chooses between fetching, dropping, postponing and waiting."""

from typing import Any

from ..learn.forecast import DUPLICATES, THIN
from ..learn.sample import Sample, url_of
from ..learn.tallies import RULE_CONFIRMATIONS
from ..rules.book import RuleBook
from ..store.flags import digest
from ..store.recent import Recent
from ..store.store import Store
from .inferred import InferredRules
from .listed import ListedNames
from .memory import CrawlMemory
from .pages import PageState, PageTable
from .topics import group_of, kept_topic, postponed_topic
from .verifier import Learn, Verifier
from .visit import LAST_LEVEL, Drop, Fetch, Plan, Postpone, Twin, Wait

#: Under "apply", this many of a site's first likely duplicates of one pattern go out one at a time.
#: Their answers may confirm a rule, which then skips the others.
_ONE_AT_A_TIME = 3 * RULE_CONFIRMATIONS


class Planner:
    """Goes by the state of the request's page first, then by the rules, then by the forecast."""

    def __init__(
        self,
        store: Store[Any],
        pages: PageTable,
        book: RuleBook,
        listed: ListedNames,
        inferred: InferredRules,
        memory: CrawlMemory | None,
        verifier: Verifier,
        learn: Learn,
    ) -> None:
        self._store = store
        self._pages = pages
        self._book = book
        self._listed = listed
        self._inferred = inferred
        self._memory = memory
        self._verifier = verifier
        self._learn = learn
        self._turns_taken: Recent[bytes, int] = Recent(2000)

    def plan(self, fetch: Fetch, ending: Drop | None) -> Plan:
        """``ending`` is the plan for a request that leads into a dead end, unless it has a twin."""
        visit = fetch.visit
        if not visit.may_drop:
            claimed = self._claim(fetch, visit.key) if visit.settles else fetch
            return claimed if isinstance(claimed, Fetch) else fetch
        state = self._pages.state(visit.key, visit.depth)
        if state is PageState.IN_FLIGHT:
            return Wait(visit.key)
        if state is PageState.NEW:
            return self._for_new_page(fetch, ending)
        if state is PageState.FAILED:
            reason = "another spelling gave no page of its own"
            return ending or _postpone(fetch, THIN[0], reason) or self._claim(fetch, visit.key)
        if twin := self._listed.find_twin(visit, state):
            return self._for_listed_twin(fetch, twin)
        return ending or self._by_forecast(fetch) or fetch

    def _for_listed_twin(self, fetch: Fetch, twin: Twin) -> Plan:
        visit = fetch.visit
        if twin.is_check_due:
            turn = digest(f"{visit.domain} {twin.rules[0].rule.rewrite}")  # One check at a time.
            return self._claim(fetch._replace(twin=twin), turn)
        self._pages.note_dropped(twin.sample)
        if twin.rules:
            twin.rules[0].saved += 1
        may_be_wrong = twin.rules or not twin.sample
        topic = kept_topic(visit.domain) if may_be_wrong else ""
        return Drop("dropped", *self._listed.reason(visit, twin.sample), url_of(twin.sample), topic)

    def _for_new_page(self, fetch: Fetch, ending: Drop | None) -> Plan:
        """No sure or listed rule relates it to a fetched page, but an inferred one may."""
        visit = fetch.visit
        twin, shared = self._memory.find_twin(visit) if self._memory else (None, None)
        has_rules = self._book.has_rules(visit.domain)
        if twin is None and has_rules:
            twin, by_rules = self._inferred.find_twin(visit, fetch.sample, fetch.site)
            shared = shared or by_rules
        if twin and self._verifier.trusts(twin):
            return self._for_inferred_twin(fetch, twin, ending)
        if ending:
            return ending
        is_early = has_rules and self._inferred.lacks_original(visit)
        if is_early and (plan := _postpone(fetch, LAST_LEVEL, "its original isn't fetched yet")):
            return plan
        if shared and self._store.is_claimed(shared):
            return Wait(shared)
        return self._by_forecast(fetch) or self._in_turn(fetch, shared)

    def _for_inferred_twin(self, fetch: Fetch, twin: Twin, ending: Drop | None) -> Plan:
        visit, evidence = fetch.visit, twin.rules[0]
        may_skip = self._verifier.may_skip(twin)
        postponed = _postpone(fetch, LAST_LEVEL, str(evidence.rule), twin.sample)
        if not may_skip and (plan := ending or postponed):
            return plan
        is_due = (
            twin.is_check_due or visit.is_last_check or self._inferred.is_check_due(twin, visit)
        )
        if may_skip and not is_due:
            self._pages.note_dropped(twin.sample)
            return self._verifier.skip(visit, twin)
        if not visit.is_last_check and (plan := ending or postponed):
            return plan
        twin = twin._replace(is_check_due=is_due)
        fetch.site.level(fetch.sample)  # The forecast must train on what the neighbours suggest.
        # The rule's other checks wait for this one, which may test their circumstances too.
        return self._claim(fetch._replace(twin=twin), visit.key, evidence.key if may_skip else None)

    @staticmethod
    def _by_forecast(fetch: Fetch) -> Postpone | None:
        level = fetch.site.level(fetch.sample)
        reason = "such URLs gave little new" if level in THIN else "such URLs gave duplicates"
        return _postpone(fetch, level, reason)

    def _in_turn(self, fetch: Fetch, shared: bytes | None) -> Plan:
        visit = fetch.visit
        if self._learn != "apply" or visit.level not in DUPLICATES:
            return self._claim(fetch, visit.key, shared)
        turn = digest(f"{visit.domain} {fetch.sample.twin_label}")
        taken = self._turns_taken.get(turn) or 0
        plan = self._claim(fetch, visit.key, shared, turn if taken < _ONE_AT_A_TIME else None)
        self._turns_taken.put(turn, taken + isinstance(plan, Fetch))
        return plan

    def _claim(self, fetch: Fetch, *keys: bytes | None) -> Fetch | Wait:
        """Claim all of the keys, or none."""
        claims = tuple(filter(None, keys))
        for at, key in enumerate(claims):
            if not self._store.claim(key):
                for taken in claims[:at]:
                    self._store.unclaim(taken)
                return Wait(key)
        return Fetch(fetch.visit, fetch.sample, fetch.site, claims, fetch.twin)


def _postpone(fetch: Fetch, level: int, reason: str, twin: Sample | None = None) -> Postpone | None:
    """None where the request is spared, or has already waited for that level or a later one."""
    visit = fetch.visit
    if not visit.may_postpone or level <= visit.level:
        return None
    topic = postponed_topic(level, group_of(visit.domain, fetch.sample.group))
    return Postpone(topic, reason, url_of(twin))
