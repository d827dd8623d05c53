"""When a request that a confirmed rule would skip is fetched anyway, to test the rule."""

from collections.abc import Iterable
from math import sqrt

from xxhash import xxh3_64_intdigest

from ..content.aliases import links_to_variant
from ..content.page import Page
from ..learn.shapes import path_shape, value_shape
from ..rules.evidence import Evidence
from ..url.parts import path_of, split_key
from ..url.query import parameters
from ..url.rewrites import DropParam, KnownAlias
from ..url.rule import Rule

Circumstances = list[tuple[str, str]]

#: A circumstance with this many tested values is an id, so a new value is no news.
MANY_VALUES = 6
_MAX_CIRCUMSTANCES = 64


def is_drawn(evidence: Evidence, url: str, seed: int) -> bool:
    """Picks about 2 of a rule's first 25 skips, 6 of its first 100 and 24 of its first 1,000."""
    draw = xxh3_64_intdigest(url.encode("utf-8", "replace"), seed) / 2**64
    return draw * (6 + 2 * sqrt(evidence.skips)) < 1


def circumstances(rule: Rule, url: str, twin: Page | None) -> Circumstances:
    """What might make a rule fail for one URL although it has held for others."""
    if isinstance(rule.rewrite, KnownAlias):
        return []
    found: Circumstances = []
    own_name = rule.rewrite.name if isinstance(rule.rewrite, DropParam) else None
    for one in (url, *([twin.page_url] if twin else [])):
        head, query, _ = split_key(one)
        folder, _, last = path_shape(path_of(head)).rstrip("/").rpartition("/")
        if own_name is not None:
            found += [("folder", folder), (f"in {folder}", last)]
        found += [
            (f"?{name}", value if name != own_name and value.isalpha() else value_shape(value))
            for name, value in parameters(query).items()
        ]
    if twin and twin.has_body:
        # A page that links to a variant of itself, such as a translation, often has a reason.
        found.append(("linked from its twin", str(links_to_variant(twin, url))))
    return found


def are_tested(evidence: Evidence, found: Iterable[tuple[str, str]]) -> bool:
    tested = evidence.tested
    return all(
        name in tested and (value in tested[name] or len(tested[name]) >= MANY_VALUES)
        for name, value in found
    )


def note_tested(evidence: Evidence, found: Iterable[tuple[str, str]]) -> None:
    for name, value in found:
        if name in evidence.tested or len(evidence.tested) < _MAX_CIRCUMSTANCES:
            values = evidence.tested.setdefault(name, set())
            if len(values) < MANY_VALUES:
                values.add(value)
