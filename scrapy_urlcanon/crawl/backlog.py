"""Backlog: the requests that were set aside, and when each is judged again."""

import json
from collections.abc import Callable
from itertools import islice
from typing import Any

from scrapy import Request

from ..evidence.ledger import Trial
from ..evidence.rule import name_from_json
from ..evidence.witness import Witness
from ..store.flags import CLAIMED
from ..store.store import Store
from ..url.sites import address_of
from .ticket import each_key

_WAIT, _DROP = "wait ", "drop "
_SWEEP_BATCH = 1000


class Backlog:
    def __init__(
        self, store: Store[Request], witness: Witness, retry: Callable[[Request, bool], bool]
    ) -> None:
        """``retry`` judges a request again, or sends it as a check. It says whether it went out."""
        self._marks = store.marks
        self._shelf = store.shelf
        self._witness = witness
        self._retry = retry
        self._released = 0

    def wait(self, request: Request, key: bytes) -> bool:
        """Keep a request until the claim on ``key`` ends. False where it can't be kept."""
        return self._shelf.put(_WAIT + key.hex(), request)

    def keep(self, request: Request, url: str, trials: list[Trial]) -> bool:
        """Keep a dropped request in case one of its rules falls. False where it can't be kept."""
        address = address_of(url)
        details: list[Any] = [f"http://{address}/", [trial.name for trial in trials]]
        return self._shelf.put(f"{_drops_of(address)}{json.dumps(details)}", request)

    def wake(self, key: bytes) -> None:
        self._review(_WAIT + key.hex())

    def free(self, claims: bytes) -> None:
        """End claims: what waited for them is judged again."""
        for key in each_key(claims):
            self._marks.add(key, 0, CLAIMED)
            self.wake(key)

    def _review(self, topic: str) -> None:
        for request in self._shelf.take(topic):
            self._release(request, as_check=False)

    def _release(self, request: Request, as_check: bool) -> None:
        if self._retry(request, as_check):
            self._released += 1

    def review_changes(self) -> None:
        """Schedule what a rule had dropped before it was withdrawn."""
        if not self._witness.ledger.changed:
            return
        for trial in self._witness.take_changes():
            if trial.state == "refuted":
                trial.saved = 0
                for topic in self._shelf.topics(_drops_of(trial.site)):
                    if self._trials_behind(topic) is None:
                        self._review(topic)

    def _trials_behind(self, topic: str) -> list[Trial] | None:
        """The rules on which a topic's drops rest; None unless all are still in force."""
        origin, names = json.loads(topic.split(" ", 2)[2])
        in_force = self._witness.in_force(origin)
        trials = [in_force.get(name_from_json(name)) for name in names]
        return None if None in trials else [trial for trial in trials if trial]

    def sweep(self) -> bool:
        """With nothing under way, whatever still waits is waiting for a request that failed unseen.

        Returns whether it scheduled anything.
        """
        before = self._released
        while self._released == before and (
            topics := list(islice(self._shelf.topics(_WAIT), _SWEEP_BATCH))
        ):
            for topic in topics:
                self._marks.add(bytes.fromhex(topic.removeprefix(_WAIT)), 0, CLAIMED)
            for topic in topics:
                self._review(topic)
        if self._released == before:
            self._check_last_drops()
        return self._released > before

    def _check_last_drops(self) -> None:
        checked: list[Trial] = []
        for topic in self._shelf.topics(_DROP):
            trials = self._trials_behind(topic)
            if trials is None:
                self._review(topic)
            elif any(trial.unchecked for trial in trials) and (
                request := self._shelf.take_last(topic)
            ):
                checked += trials
                trials[0].saved -= 1
                self._release(request, as_check=True)
        for trial in checked:
            trial.unchecked = False


def _drops_of(site: str) -> str:
    return f"{_DROP}{site.removeprefix('www.')} "
