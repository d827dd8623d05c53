"""What URLs alone tell of links that get a fresh value each time, and of links that grow."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from ..content.echo import decoded

#: How many more times a parameter must stand in a URL than in the original's, to count as growth.
#: It is also the number of folders that relative links must have added.
_GROWTH = 3
#: The same for any other word. A path through a finite tree, such as /0/1/0/0, repeats words too.
_WORD_GROWTH = 8
_WORD = re.compile(r"[^\W_]+")
_SEPARATOR = re.compile(r"[?&;]")


def fields_of(url: str, fresh: Collection[str] = ()) -> Iterator[tuple[str, str]]:
    """Each path segment and each parameter, as a name and a value.

    A segment is named by what stands before it. So ``/a/b?s=1`` has the fields "/", "/a/" and "s=".
    """
    path, *pairs = _SEPARATOR.split(_target(url))
    before = "/"
    for segment in path.split("/")[1:]:
        yield before, segment
        before += "*/" if before in fresh else f"{segment}/"
    for pair in pairs:
        name, equals, value = pair.partition("=")
        yield (name + equals, value) if equals else ("?", pair)


def masked(link: str, page_url: str, fresh: Collection[str]) -> tuple[str, ...]:
    """A link less its fresh values, and less any copy of the URL of the page that has it."""
    own = decoded(_target(page_url))
    return link.removesuffix(_target(link)), *(
        name if name in fresh else name + decoded(value).removesuffix(own)
        for name, value in fields_of(link, fresh)
    )


def has_new_value(first_url: str, url: str, links: set[str]) -> bool:
    """Whether a duplicate's links have yet another value where its URL differs from the original's.

    Segments at one depth count as one place, so that ``/a/9f86`` may link to ``/b/2c26``.
    """
    known = {*fields_of(first_url)}
    own = {*fields_of(url)} - known
    places = {name.count("/") or name for name, _ in own}
    values = {value for _, value in known | own}
    return any(
        (name.count("/") or name) in places and value not in values
        for link in links
        for name, value in fields_of(link)
    )


def fresh_fields(before: set[str], again: set[str], duplicate: set[str]) -> set[str]:
    """The fields that changed between two fetches of one URL, given the links of each fetch.

    A field is left out if a link that stayed the same has it, and a duplicate of the page lacks
    that link. There it tells pages apart, like the date in a calendar's link to the next day.
    """
    old, new = (
        {field for link in links for field in fields_of(link)}
        for links in (before - again, again - before)
    )
    changed = {name for name, _ in old - new} & {name for name, _ in new - old}
    return changed - {name for link in (before & again) - duplicate for name, _ in fields_of(link)}


def may_have_grown(first_url: str, url: str) -> bool:
    """A quick test that every URL passes for which ``has_grown`` holds."""
    first, own = _parts(first_url), _parts(url)
    return url.count("/") >= first_url.count("/") + _GROWTH or _repeats(own, first)


def has_grown(first_url: str, url: str, links: set[str], is_relative: bool) -> bool:
    """Whether a duplicate's URL has grown from the original's, and its own ``links`` grow on.

    ``is_relative`` says that both pages write their links alike.
    """
    known = _parts(first_url)
    if _repeats(_parts(url), known) and all(_repeats(_parts(link), known) for link in links):
        return True
    if not is_relative:
        return False
    folders = _folders(url)
    added = {name for link in links for name in _folders(link)[len(folders) :]}
    return sum(name in added for name in folders[len(_folders(first_url)) :]) >= _GROWTH


def _target(url: str) -> str:
    return "/" + "".join(url.split("/", 3)[3:])


def _folders(url: str) -> list[str]:
    return _target(url).partition("?")[0].split("/")[1:-1]


def _parts(url: str) -> tuple[Counter[str], Counter[str]]:
    """A URL's parameters with their values, those of any URL inside it included, and its words."""
    text = decoded(re.sub("%(?:25)+", "%", _target(url)))
    return Counter(_SEPARATOR.split(text)[1:]), Counter(_WORD.findall(text))


def _repeats(parts: tuple[Counter[str], ...], known: tuple[Counter[str], ...]) -> bool:
    return any(
        count >= before[part] + growth
        for now, before, growth in zip(parts, known, (_GROWTH, _WORD_GROWTH), strict=True)
        for part, count in now.items()
    )
