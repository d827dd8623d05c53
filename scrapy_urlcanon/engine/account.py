"""Account: the crawl's figures. It watches the observations, and has no say in any plan."""

from collections import Counter

from ..learn.sample import Gain
from .observation import Observation

_NAMES = {Gain.NEW: "new", Gain.THIN: "thin", Gain.NOTHING: "duplicates"}


class Account:
    """Counts only requests that were answered, and so were really sent."""

    def __init__(self) -> None:
        #: What the stats of these names have gained since the caller last cleared it.
        self.counts: Counter[str] = Counter()

    def add(self, seen: Observation, may_skip: bool, is_different: bool) -> None:
        """``may_skip`` and ``is_different`` are about the request's twin, if it had one."""
        sample, twin = seen.fetch.sample, seen.fetch.twin
        if seen.reading and sample.gain:
            self.counts[_NAMES[sample.gain]] += 1
        if not (twin and twin.rules and seen.is_answered):
            return
        if may_skip:
            self.counts["checks"] += 1
        elif not twin.is_check_due:  # So "apply" would have skipped it.
            for evidence in twin.rules:
                evidence.skips += 1
            twin.rules[0].skippable += 1
            twin.rules[0].missed += is_different
