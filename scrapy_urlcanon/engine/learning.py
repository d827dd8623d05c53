"""Learning: what the engine asks of the learner, and tells it."""

from bisect import bisect_left
from contextlib import suppress

from ..content.aliases import declared_aliases
from ..content.compare import Comparer
from ..content.page import Body
from ..learn.learner import Learner
from ..learn.pairs import TRUSTED
from ..learn.sample import Sample
from ..learn.site import SiteLearner
from ..learn.tallies import RULE_CONFIRMATIONS
from ..rules.evidence import CANONICAL, SHORTLINK
from ..store.flags import digest
from ..store.recent import Recent
from ..url.normalizer import Normalizer
from ..url.parts import InvalidURL
from ..url.profile import WEB
from ..url.rewrites import Builtin, DropParam
from ..url.rule import Rule
from .listed import ListedNames
from .visit import LAST_LEVEL, Visit

#: A request is postponed by one more level for each of these that its chance of being new is below.
THRESHOLDS = (0.1, 0.25, 0.45, 0.7)
#: Longer URLs are never compared with others.
LONGEST_URL = 2083
#: How many requests with one ``turn_key`` go out one at a time.
_ONE_AT_A_TIME = 3 * RULE_CONFIRMATIONS


class Learning:
    """Turns visits into the learner's samples, and its forecasts into levels.

    With ``is_on`` false, the learner weighs the built-in guesses and nothing else. ``skips`` says
    whether a learned rule skips requests, as under "apply".
    """

    def __init__(
        self,
        normalizer: Normalizer,
        comparer: Comparer,
        listed: ListedNames,
        is_on: bool,
        skips: bool,
    ) -> None:
        self._normalizer = normalizer
        self._listed = listed
        self.is_on = is_on
        self.learner = Learner(lambda: SiteLearner(comparer, self._allows, is_on))
        self._skips = skips
        self._turns_taken: Recent[bytes, int] = Recent(2000)

    def level(self, visit: Visit) -> int:
        """How far to postpone a request. 0 means not at all."""
        site = self.learner.get(visit.domain)
        if site is None or len(visit.page_url) > LONGEST_URL:
            return 0
        visit.sample = self._sample(visit)
        forecast = site.forecast(visit.sample)
        visit.is_guessed |= forecast.by_guess
        level = len(THRESHOLDS) - bisect_left(THRESHOLDS, forecast.chance)
        # A page's first duplicate can confirm a rule, and its later ones add nothing to that.
        return LAST_LEVEL if level == len(THRESHOLDS) and forecast.twins > 1 else level

    def sent(self, visit: Visit) -> None:
        if len(visit.page_url) <= LONGEST_URL:
            if visit.rules and visit.sample is None:
                self.level(visit)  # The model must train on what the neighbours suggest.
            visit.sample = visit.sample or self._sample(visit)
            visit.learner = self.learner.sent(visit.domain, visit.sample)
            if key := self.turn_key(visit):
                self._turns_taken.put(key, (self._turns_taken.get(key) or 0) + 1)

    def turn_key(self, visit: Visit) -> bytes | None:
        """A key to claim, so that a site's first likely duplicates go out one at a time.

        ``/item/7?from=home`` and ``/item/8?from=sale`` get the same key. Their answers may confirm
        a rule, which then skips the others. It is None for a request that needn't take turns.
        """
        sample = visit.sample
        if not (self._skips and visit.level and sample and sample.twin_chance >= TRUSTED):
            return None
        key = digest(f"{visit.domain} {sample.twin_label}")
        return key if (self._turns_taken.get(key) or 0) < _ONE_AT_A_TIME else None

    def _sample(self, visit: Visit) -> Sample:
        url, loose = visit.page_url, visit.normalized_url
        if visit.exact_url != url and self._listed.picks_content(visit):
            url = loose = visit.exact_url
        # Without its scheme and "www.", so that those two guesses find their pairs too.
        loose = "://" + loose.partition("://")[2].removeprefix("www.")
        return Sample(url, loose, visit.scope, visit.referer, visit.depth)

    def aliases(self, visit: Visit, body: Body) -> tuple[tuple[str, str], ...]:
        """The other URLs that a page names for itself, each after its relation."""
        aliases = {}
        for relation, url in declared_aliases(visit.url, body.data) if body.kind == "html" else ():
            with suppress(InvalidURL):
                if url == visit.url or not url.startswith(WEB):
                    continue
                if (alias := self._normalizer.keys(url)[1]) != visit.page_url:
                    aliases[relation] = alias
        if CANONICAL.name in aliases:  # Its short link is that other page's, too.
            aliases.pop(SHORTLINK.name, None)
        return tuple(aliases.items())

    def _allows(self, rule: Rule, url: str) -> bool:
        """Whether the settings permit the learner to use a rule on a URL."""
        profile, rewrite = self._normalizer.profile(url), rule.rewrite
        if not isinstance(rewrite, Builtin):
            is_kept = isinstance(rewrite, DropParam) and profile.keeps(rewrite.name)
            return self.is_on and not is_kept
        file = rewrite.name.partition(":")[2]
        is_enabled = profile.options.guesses != "off" and rewrite.kind in profile.enabled
        return is_enabled and bool(not file or profile.is_index(file))
