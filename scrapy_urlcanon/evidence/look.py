"""What a page looks like, in a form small enough to keep and compare."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree
from xxhash import xxh3_128_hexdigest

from ..store.flags import digest
from ..url.parts import split_key
from .noise import is_secret, is_token, only_ticked, quiet, tells_the_time
from .rule import parameters, path_of

_PARSER = etree.HTMLParser(remove_comments=True, remove_pis=True, encoding="utf-8", huge_tree=True)


def _xpath(expression: str) -> Any:
    return etree.XPath(expression, smart_strings=False)


# Less the page's own feeds, which repeat its query.
_links = _xpath("//a[not(@type and @rel='alternate')]/@href | //area/@href")
_canonical = _xpath("/html/head/link[@rel='canonical']/@href")
_data = _xpath("//script[contains(@type, 'json')]/text()")
_headings = _xpath("/html/head/title//text() | //h1//text()")
_MEDIA_TAGS = (
    "img",
    "source",
    "video",
    "audio",
    "iframe",
    "frame",
    "embed",
    "object",
    "input",
    "link",
)
_MEDIA_ATTRIBUTES = ("src", "srcset", "data-src", "data", "poster")
_PRICE = re.compile(r"rice[\w\"' :=>-]{1,24}?([0-9][0-9.,]*)")
_BACKGROUND = re.compile(r"url\(([^)]{1,300})\)")

_TRAIL_NAME = re.compile(r"breadcrumb|\btra(?:ce|il)\b|recently.?v|last.?v|visited", re.IGNORECASE)
_TRAIL_TAGS = ("div", "nav", "p", "ul", "ol", "aside", "section")
_MAX_TRAILS = 2
_MAX_TRAIL_LABEL = 40

_BLANK_HEADING = re.compile(r"\b404\b|error|fehler|erreur|ошибка|sorry|oops|denied|forbidden")
_BLANK_TEXT = re.compile(
    r"not (?:be )?found|n[o'’]t (?:exist|available|find)|no longer (?:exists|available)|unavailable"
    r"| no (?:\w+ )?(?:results?|match\w*|items|products|entries|records|posts|hits|such)\b"
    r"| no \w+ (?:were |was )?found|nothing (?:found|here|match|to show)| 0 (?:results|items|hits)"
    r"|not match any|try again later|nicht gefunden|keine (?:treffer|ergebnisse)|introuvable"
    r"|aucun résultat|no encontrad|sin resultados|não encontrad|non trovat|nessun risultat"
    r"|niet gevonden|geen resultaten|не найден|見つかりません|未找到|找不到"
)
#: A page with more text than this is no error page, whatever it mentions.
_MAX_BLANK_TEXT = 3000
#: A page with scripts and less text than this is a shell that they fill in.
_MAX_SHELL_TEXT = 80
_EMPTY_DATA = re.compile(r'\[\s*\]|\A\s*(?:\{\s*\}|null)?\s*\Z|"error')


class Look(NamedTuple):
    #: A digest of the text, the images and the links to other paths.
    content: str
    #: The times of day in the text.
    clocks: str
    #: For each parameter in links to the page's own path, a digest of its values.
    own_links: dict[str, str]
    #: The page's parameters that its links carry on to other paths.
    carried: Collection[str]
    #: The page's parameters that its rel="canonical" leaves out.
    hinted: Collection[str]
    #: An error page, an empty result or an empty shell: it confirms nothing.
    blank: bool

    def same_as(self, other: "Look", differing: Collection[str]) -> bool:
        """Whether two pages are one, if the parameters in which they differ are noise."""
        ours, theirs = self.own_links, other.own_links
        return (
            self.content == other.content
            and only_ticked(self.clocks, other.clocks)
            and all(
                name in differing or ours.get(name) == theirs.get(name) for name in {*ours, *theirs}
            )
        )


def look_at_file(body: bytes) -> Look:
    start = f" {body[:_MAX_BLANK_TEXT].decode('latin-1').lower()}"
    blank = len(body) <= _MAX_BLANK_TEXT and (
        _EMPTY_DATA.search(start) or _BLANK_TEXT.search(start)
    )
    return Look(xxh3_128_hexdigest(body), "", {}, (), (), bool(blank))


def look_at_html(url: str, html: str) -> Look:
    root = etree.fromstring(html.encode("utf-8", "replace"), _PARSER) if html.strip() else None
    if root is None:
        return look_at_file(b"")
    head, query, _ = split_key(url)
    own = parameters(query)
    extras = _data(root) + _PRICE.findall(html) + _BACKGROUND.findall(html)
    has_scripts = root.find(".//script") is not None
    etree.strip_elements(root, "script", "style", "template", with_tail=False)
    _remove_trails(root)
    text = " ".join(etree.tostring(root, method="text", encoding="unicode").split())
    addresses = set(_links(root))
    for element in root.iter(_MEDIA_TAGS):
        get = element.get
        if element.tag == "link":
            if get("rel") == "next":
                addresses.add(get("href", ""))
        elif element.tag != "input":
            addresses.update(filter(None, map(get, _MEDIA_ATTRIBUTES)))
        elif get("type", "").lower() != "hidden":
            extras.append(get("value", ""))
    outward, own_links, carried = _sort_links(addresses, head, own)
    canonical = [_address(href)[:2] for href in _canonical(root)[:1]]
    hinted = [
        name
        for target, params in canonical
        if target in (head, path_of(head))
        for name in own.keys() - params.keys()
    ]
    words, clocks = quiet("\n".join([text, *extras]))
    content = digest("\n".join([words, *sorted(outward)])).hex()
    return Look(content, clocks, own_links, carried, hinted, _is_blank(root, text, has_scripts))


def _is_blank(root: Any, text: str, has_scripts: bool) -> bool:
    if not text or (has_scripts and len(text) < _MAX_SHELL_TEXT):
        return True
    headings = f" {' '.join(_headings(root)).lower()}"
    if len(text) > _MAX_BLANK_TEXT:
        return bool(_BLANK_TEXT.search(headings))
    spaced = f" {' '.join(root.itertext()).lower()}"
    shell = has_scripts and "javascript" in spaced
    return bool(shell or _BLANK_HEADING.search(headings) or _BLANK_TEXT.search(spaced))


def _remove_trails(root: Any) -> None:
    """Take out the list of pages last visited: links with at most a short label."""
    trails: list[Any] = []
    for element in root.iter(_TRAIL_TAGS):
        names = element.get("class") or element.get("id") or element.get("aria-label")
        if not (names and _is_trail_name(names)) or any(
            a in trails for a in element.iterancestors()
        ):
            continue
        label = "".join(element.xpath(".//text()[not(ancestor::a)]"))
        if sum(map(str.isalpha, label)) <= _MAX_TRAIL_LABEL and not any(map(str.isdigit, label)):
            trails.append(element)
            if len(trails) > _MAX_TRAILS:
                return
    for element in trails:
        element.clear(keep_tail=True)


@lru_cache(maxsize=2048)
def _is_trail_name(names: str) -> bool:
    return bool(_TRAIL_NAME.search(names))


@lru_cache(maxsize=4096)
def _address(href: str) -> tuple[str, dict[str, str], list[str], list[str]]:
    """A link's target, its lasting parameters, its tokens, and the names that embed a URL."""
    target, query, _ = split_key(href.strip())
    params = {
        name: value
        for name, value in parameters(query).items()
        if not tells_the_time(value) and not is_secret(name, value)
    }
    tokens = [value for value in params.values() if is_token(value)]
    return (
        target,
        params,
        tokens,
        [name for name, value in params.items() if "=" in value or "/" in value],
    )


def _sort_links(
    hrefs: Collection[str], head: str, own: dict[str, str]
) -> tuple[set[str], dict[str, str], list[str]]:
    """Links to other paths, parameters of links to this one, and what is carried along."""
    outward = {href.partition("#")[0] for href in hrefs if "?" not in href}
    links = [_address(href) for href in hrefs if "?" in href]
    # A token that several links share belongs to the visitor.
    tokens = Counter(token for link in links for token in link[2])
    noise = {token for token, times in tokens.items() if times > 2 or token in own.values()}
    path = path_of(head)
    here = {"", head, path, path.rpartition("/")[2]}
    echoes = [f"{name}={value}" for name, value in own.items()]
    values: dict[str, set[str]] = defaultdict(set)
    carried: set[str] = set()
    for target, params, _, embedding in links:
        # A way back to this very page, as in ?next=/this/page.
        back = embedding and [
            name
            for name in embedding
            if params[name].endswith(path)
            or any(echo in unquote(params[name]).replace("+", " ") for echo in echoes)
        ]
        pairs = [pair for pair in params.items() if pair[1] not in noise and pair[0] not in back]
        if target in here:
            for name, value in pairs:
                values[name].add(value)
        else:
            carried.update(name for name, value in pairs if own.get(name) == value)
            outward.add(target + "".join([f"&{n}={v}" for n, v in pairs if own.get(n) != v]))
    own_links = {name: digest("\n".join(sorted(found)))[:6].hex() for name, found in values.items()}
    return outward - here, own_links, sorted(carried)
