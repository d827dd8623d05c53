"""PageSignature: a page's text, attributes and links, sorted by where they stand."""

import json
import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree
from lxml.cssselect import CSSSelector

from .page import Page
from .words import is_token

TEXT, LINK_TEXT, LINK, SCRIPT = "text", "link text", "link", "script"
VISIBLE = TEXT, LINK_TEXT

_PARSER = etree.HTMLParser(remove_comments=True, remove_pis=True, encoding="utf-8", huge_tree=True)
# What stands in these elements counts towards the block around them.
_INLINE = frozenset(
    "html head body a abbr area b bdi bdo br button cite code em font i img input kbd label link "  # noqa: SIM905
    "meta path script small span strong style sub sup svg time tt u use var".split()
)
_LIST_ITEMS = frozenset(("li", "tr", "dt", "dd", "option", "article"))
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "link": "href", "form": "action"}
_ADDRESSES = ("src", "href")
_DIGITS = re.compile(r"[0-9]+")
_MADE_UP = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[A-Za-z0-9]{12,}")
_LONGEST_REGION = 600


class Slot(NamedTuple):
    """Where on a page something stands, and what it is."""

    #: The blocks around it, such as " > div.shop > ul > li". In JSON, the keys that lead to it.
    region: str
    #: TEXT, LINK_TEXT, LINK, SCRIPT, or an attribute such as "input[token]@value".
    kind: str


#: The values in each slot, in the order of the page.
PageSignature = dict[Slot, list[str]]


class PagePart(NamedTuple):
    """The user's choice of what counts on a page, as CSS selectors. Empty means no choice."""

    compare: str = ""
    ignore: str = ""


@lru_cache(maxsize=256)
def selector(css: str) -> Any:
    """Raises cssselect's SelectorError for a wrong selector."""
    return CSSSelector(css, translator="html")


def roots_of(page: Page, part: PagePart) -> list[Any]:
    """The elements that count. Where ``part.compare`` finds none, the whole page counts."""
    root = etree.fromstring(page.text.encode("utf-8", "replace") or b" ", _PARSER)
    if root is None:
        return []
    for element in selector(part.ignore)(root) if part.ignore else ():
        element.clear(keep_tail=True)
        element.tag = "span"
    return (selector(part.compare)(root) if part.compare else None) or [root]


def visible_text(page: Page, part: PagePart) -> str:
    """An HTML page's words, found by lxml alone and so much sooner than its signature."""
    roots = roots_of(page, part)
    for root in roots:
        etree.strip_elements(root, "script", "style", with_tail=False)
    texts = (etree.tostring(r, method="text", encoding="unicode", with_tail=False) for r in roots)
    return " ".join(" ".join(texts).split())


def signature_of(page: Page, part: PagePart) -> PageSignature:
    signature: PageSignature = defaultdict(list)
    if page.kind == "html":
        for root in roots_of(page, part):
            _read_elements(root, signature)
        return signature
    try:
        _read_json(json.loads(page.text), "", signature)
    except (ValueError, RecursionError):
        signature[Slot("", SCRIPT)].append(page.text)
    return signature


def _read_json(value: object, region: str, signature: PageSignature) -> None:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            _read_json(item, f"{region} > {key}", signature)
    elif isinstance(value, list) and value:
        for item in value:
            _read_json(item, region, signature)
    else:
        signature[Slot(region, TEXT)].append(json.dumps(value, ensure_ascii=False))


def _read_elements(root: Any, signature: PageSignature) -> None:
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    # For each open element: its region, and the kind of the text in it.
    stack = [("", TEXT)]
    siblings: Counter[tuple[Any, str]] = Counter()
    attributes = _Attributes(found)
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if event == "end":
            stack.pop()
            text = element.tail if element is not root else None
        else:
            tag = element.tag
            region, kind = stack[-1]
            if tag not in _INLINE and len(region) < _LONGEST_REGION:
                region = f"{region} > {_name_of(element, siblings)}"
            kind = LINK_TEXT if tag == "a" else SCRIPT if tag in ("script", "style") else kind
            stack.append((region, kind))
            attributes.read(element, tag, region)
            text = element.text
        if text and not text.isspace():
            found[stack[-1]].append(" ".join(text.split()))
    for slot, values in found.items():
        signature[Slot(*slot)] += values


class _Attributes:
    """Records attributes, and the elements that lack them, so it shows which option is selected."""

    def __init__(self, found: dict[tuple[str, str], list[str]]) -> None:
        self._found = found
        # How many elements of each sort a region has had, and which last added to each slot.
        self._counts: dict[tuple[str, str], int] = {}
        self._holders: dict[tuple[str, str], int] = {}

    def read(self, element: Any, tag: str, region: str) -> None:
        sort, items = tag, element.items()
        if tag in ("input", "meta"):
            field = element.get("name") or element.get("itemprop") or element.get("property") or ""
            sort = f"{tag}[{_without_tokens(field)}]"
            # The name is part of the kind, unless it was made up.
            known = ("type", "name") if _without_tokens(field) == field else ("type",)
            items = [item for item in items if item[0] not in known]
        count = self._counts[region, sort] = self._counts.get((region, sort), 0) + 1
        for name, value in items:
            if _LINK_ATTRIBUTES.get(tag) == name:
                self._found[region, LINK].append(value)
                continue
            slot = region, f"{sort}@{name}"
            if name not in _ADDRESSES and (gap := count - 1 - self._holders.get(slot, 0)):
                self._found[slot].append(f"{gap} without it")
            self._holders[slot] = count
            self._found[slot].append(value)


@lru_cache(maxsize=4096)
def _without_tokens(name: str) -> str:
    """A class, id or field name less what may be new on each fetch, as in ``view-9f86d081884c``."""
    return _MADE_UP.sub(lambda m: "" if is_token(m[0]) and not m[0].isalpha() else m[0], name)


def _name_of(element: Any, siblings: Counter[tuple[Any, str]]) -> str:
    """Such as "div.price". Blocks with no class or id are numbered, unless they form a list."""
    tag: str = element.tag
    if names := (element.get("class") or element.get("id") or "").split():
        return f"{tag}.{_DIGITS.sub('', _without_tokens(names[0]))}"
    if tag in _LIST_ITEMS:
        return tag
    key = element.getparent(), tag
    siblings[key] += 1
    return tag if siblings[key] == 1 else f"{tag}[{siblings[key]}]"


def list_around(region: str) -> str:
    """The region of the innermost list that holds ``region``, or "" where there is none."""
    steps = region.split(" > ")
    items = [at for at, step in enumerate(steps) if step.partition(".")[0] in ("li", "tr")]
    return " > ".join(steps[: items[-1]]) if items else ""
