"""PageSignature: a page's text, attributes and links, sorted by where they stand."""

import json
import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree
from lxml.cssselect import CSSSelector

from .page import Page

TEXT, LINK_TEXT, LINK, SCRIPT = "text", "link text", "link", "script"

_PARSER = etree.HTMLParser(remove_comments=True, remove_pis=True, encoding="utf-8", huge_tree=True)
# What stands in these elements counts towards the block around them.
_INLINE = frozenset(
    "html head body a abbr area b bdi bdo br button cite code em font i img input kbd label link "  # noqa: SIM905
    "meta path script small span strong style sub sup svg time tt u use var".split()
)
_LIST_ITEMS = frozenset(("li", "tr", "dt", "dd", "option", "article"))
_LINK_ATTRIBUTES = {"a": "href", "area": "href", "link": "href", "form": "action"}
_DIGITS = re.compile(r"[0-9]+")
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
            for name, value in element.items():
                found[region, _kind_of(element, tag, name)].append(value)
            text = element.text
        if text and not text.isspace():
            found[stack[-1]].append(" ".join(text.split()))
    for slot, values in found.items():
        if slot[1]:
            signature[Slot(*slot)] += values


def _name_of(element: Any, siblings: Counter[tuple[Any, str]]) -> str:
    """Such as "div.price". Blocks with no class or id are numbered, unless they form a list."""
    tag: str = element.tag
    if names := (element.get("class") or element.get("id") or "").split():
        return f"{tag}.{_DIGITS.sub('', names[0])}"
    if tag in _LIST_ITEMS:
        return tag
    key = element.getparent(), tag
    siblings[key] += 1
    return tag if siblings[key] == 1 else f"{tag}[{siblings[key]}]"


def _kind_of(element: Any, tag: str, attribute: str) -> str:
    """Empty for an attribute that only names a field, since the name is part of the kind."""
    if _LINK_ATTRIBUTES.get(tag) == attribute:
        return LINK
    if tag not in ("input", "meta"):
        return f"{tag}@{attribute}"
    name = element.get("name") or element.get("itemprop") or element.get("property") or ""
    return "" if attribute in ("name", "type") else f"{tag}[{name}]@{attribute}"


def list_around(region: str) -> str:
    """The region of the innermost list that holds ``region``, or "" where there is none."""
    steps = region.split(" > ")
    items = [at for at, step in enumerate(steps) if step.partition(".")[0] in ("li", "tr")]
    return " > ".join(steps[: items[-1]]) if items else ""
