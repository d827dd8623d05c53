"""The rules that job folders and Redis keys of format 1 hold."""

from typing import Any

from ...rules.book import RuleBook
from ...rules.evidence import Evidence, Source
from ...url.query import rule_name
from ...url.rewrites import Builtin, DropParam
from ...url.rule import Rule


def evidence_for(book: RuleBook, site: str, name: Any) -> Evidence:
    """``name`` is that of a guess, or a learned rule's path, parameter, value and conditions."""
    if isinstance(name, str):
        return book.evidence(Rule(site, Builtin(name)), Source.GUESS)
    path, param, value, when = name
    others = tuple(sorted((_renamed(other), wanted) for other, wanted in when))
    rule = Rule(site, DropParam(_renamed(param), value, others), path)
    return book.evidence(rule, Source.LEARNED)


def _renamed(name: str) -> str:
    return rule_name(name.replace("*", "{int}"))
