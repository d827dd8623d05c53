"""Migrates the Redis keys of format 1."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from ...rules.book import RuleBook
from ...rules.evidence import Source
from ...store.redis.requests import POSTPONED
from ...store.redis.script import Script
from ...store.redis.store import encode_fact
from ...url.rewrites import keeps_nothing
from ...url.rule import Rule
from .rules1 import evidence_for

#: The weight of pages at which format 1 took a rule for confirmed.
_NEEDED = {Source.GUESS: 3, Source.LEARNED: 10}

logger = logging.getLogger("scrapy_urlcanon")


def migrate(script: Script) -> None:
    """Keep the seen keys, the counts and the rules, and postpone all requests that were set aside.

    Format 1 doesn't tell which callback has had a page, so those requests are decided on anew.
    """
    if found := script.run("old_events"):
        facts = _facts(json.loads(event)[1] for event in found[1])
        script.scan("migrate_keys", f"{POSTPONED}1")
        script.run("finish_migration", json.dumps([encode_fact("", fact) for fact in facts]))
        script.scan("delete_old")
        logger.info("The crawl's keys in Redis have been migrated from format 1 to format 2.")


def _facts(events: Iterable[list[Any]]) -> list[list[Any]]:
    """An event is one page that confirms a rule, or the pair of URLs that refutes it."""
    facts: list[list[Any]] = []
    book = RuleBook(keeps_nothing, facts.append)
    pages: dict[Rule, dict[str, float]] = defaultdict(dict)
    for action, site, name, *details in events:
        evidence = evidence_for(book, site, name)
        if action == "refute":
            book.refute(evidence, tuple(details[0]), "content")
            continue
        page, pair, weight = details
        if page not in (weights := pages[evidence.rule]):
            # "page value" is a further value on one page, which counted for half.
            is_further = any(other.split(" ")[0] == page.split(" ")[0] for other in weights)
            weights[page] = weight / 2 if is_further else weight
            evidence.confirmations += 1
            if not evidence.confirming:
                evidence.add_confirming(*pair)
        if sum(weights.values()) >= _NEEDED[evidence.source]:
            book.confirm(evidence)
    return facts
