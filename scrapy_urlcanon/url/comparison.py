"""Whether two URLs are one page, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from . import builtin
from .normalizer import Normalizer
from .parts import InvalidURL, split, split_key
from .profile import WEB
from .query import parameters
from .rule import Rule


class Comparison(NamedTuple):
    """The verdict on two URLs, and the lines that give it with its reasons."""

    same: bool
    lines: list[str]


def compare(normalizer: Normalizer, a: str, b: str, guesses: bool = True) -> Comparison:
    """Raises InvalidURL, which says which of the two doesn't parse.

    Guesses count only where they are needed, and where the options don't turn them off.
    """
    urls = {"A": a, "B": b}
    for label, url in urls.items():
        try:
            normalizer.keys(url)
        except InvalidURL as error:
            raise InvalidURL(f"URL {label} doesn't parse: {error}.") from None
    modes = {normalizer.profile(url).options.guesses for url in (a, b)}
    sure = normalizer.normalize(a, False) == normalizer.normalize(b, False)
    guessed = not sure and normalizer.normalize(a) == normalizer.normalize(b)
    use_guesses = guessed and guesses and "off" not in modes
    forms = [normalizer.normalize(url, use_guesses) for url in (a, b)]
    if sure:
        lines = ["One page."]
    elif use_guesses:
        lines = ["One page, but only by a guess.", _TRUSTED if modes == {"trust"} else _UNTRUSTED]
    else:
        lines = ["Two pages.", *_differences(*forms)]
        lines += _hints(normalizer.normalize(a), normalizer.normalize(b))
    for (label, url), form in zip(urls.items(), forms, strict=True):
        rules = ", ".join(map(_described, normalizer.applied(url, use_guesses)))
        lines += f"{label}: {form}", f"   Rules: {rules or 'none'}"
    return Comparison(sure or use_guesses, lines)


_TRUSTED = "The settings trust guesses here, so a crawl fetches only one of the two."
_UNTRUSTED = "A guess is false on some sites, so by default a crawl fetches both."


def _described(rule: str | Rule) -> str:
    if isinstance(rule, Rule):
        return f'"{rule}" for {"every site" if rule.site == "*" else rule.site}'
    return rule if rule in builtin.SURE else f"{rule} (a guess)"


def _differences(a: str, b: str) -> Iterator[str]:
    first, second = split(a), split(b)
    words = {"scheme": "scheme", "userinfo": "credentials", "host": "host", "port": "port"}
    words |= {"path": "path", "query": "query", "fragment": "fragment"}
    parts = [word for part, word in words.items() if getattr(first, part) != getattr(second, part)]
    ours, theirs = parameters(split_key(a)[1]), parameters(split_key(b)[1])
    if names := [name for name in ours | theirs if ours.get(name) != theirs.get(name)]:
        parts[parts.index("query")] = f"query ({', '.join(names)})"
    if parts:
        yield f"They differ in the {' and the '.join(parts)}."


def _hints(a: str, b: str) -> Iterator[str]:
    """Takes the forms of two pages after all guesses."""
    if a == b:
        yield "A guess would make them one page, but guesses are off."
    elif (
        a.startswith(WEB) and len({builtin.use_https(builtin.drop_www(url)) for url in (a, b)}) == 1
    ):
        yield "A crawl may still learn that the site treats them alike (the www and https guesses)."
