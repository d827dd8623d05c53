"""Running the cleaning rules."""

from collections.abc import Collection
from functools import lru_cache

from .builtin import CLEANING, Step
from .parts import InvalidURL, Parts, split, trim

# One rule can uncover work for an earlier one: "。" turns into a host's final dot.
_MAX_ROUNDS = 8
_ON_ESCAPES = {"escape-case", "unreserved"}


@lru_cache(maxsize=256)
def _steps(rules: frozenset[str], escapes: bool) -> list[tuple[str, str, Step, bool]]:
    return [
        (rule.name, part, step, rule.name in ("default-scheme", "empty-path"))
        for rule, step in CLEANING
        if rule.name in rules and (escapes or rule.name not in _ON_ESCAPES)
        for part in rule.cleans
    ]


def clean_parts(text: str, rules: frozenset[str], fired: list[str]) -> Parts:
    """Apply the named rules until none has more to do; list in ``fired`` those that did."""
    for _ in range(_MAX_ROUNDS):
        trimmed = trim(text)
        if trimmed != text:
            fired.append("encode")
        url = parse(trimmed, rules)
        if not url.scheme:
            fired.append("default-scheme")
        origin = url.origin
        for name, part, step, fills in _steps(rules, "%" in trimmed):
            old = getattr(url, part)
            if (old or fills) and (new := step(old, url)) != old:
                setattr(url, part, new)
                fired.append(name)
        text = str(url)
        if text == trimmed or (url.origin == origin and "encode" in rules and "nfc" not in fired):
            break
    return url


def parse(trimmed: str, rules: Collection[str]) -> Parts:
    url = split(trimmed)
    if not url.scheme and "default-scheme" not in rules:
        raise InvalidURL("no scheme")
    return url


def canonical_form(url: Parts, rules: frozenset[str]) -> str:
    """A cleaned URL less its query, fragment and last ``;parameters``."""
    path = url.path
    if url.slashes and (cut := path.find(";", path.rfind("/") + 1)) >= 0:
        path = path[:cut]
    if path == url.path and "encode" in rules:
        return url.origin + path
    # What is left may end in a dot segment, or in padding.
    return str(clean_parts(url.origin + path, rules, []))
