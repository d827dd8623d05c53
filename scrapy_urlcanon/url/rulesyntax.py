"""Reading a rule as users write it, and refusing one that could match nothing."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from .options import OptionError, parameter_name, unknown
from .parts import InvalidURL, ascii_host, split, trim
from .rewrites import (
    BUILTIN_NAMES,
    RESPELLINGS,
    Builtin,
    DropParam,
    KnownAlias,
    OnlyParams,
    Respelling,
    Rewrite,
    SamePath,
    SameSite,
    SelfLink,
)
from .template import Template, template

_Data = Mapping[str, Any]
_MAX_PLACEHOLDERS = 50


def parse_rule(data: object, label: str) -> tuple[str, Rewrite, str]:
    """A rule's site, rewrite and path."""
    if not isinstance(data, Mapping):
        raise OptionError(
            f'{label} must be a dict such as {{"site": "shop.example", "param": "from"}},'
            f" not {data!r}."
        )
    for key in data:
        if key not in RULE_KEYS:
            raise unknown(f"{label} has the unknown key", key, RULE_KEYS)
    if "site" not in data:
        raise OptionError(f'{label} needs a "site": a host, or "*" for every site.')
    try:
        site, rewrite = _site(data, "site"), _rewrite(data)
        if rewrite == SameSite(site):
            raise OptionError('"same_site" is the site itself, so the rule changes nothing.')
        return site, rewrite, _pattern(data)
    except OptionError as error:
        raise OptionError(f"{label}: {error}") from None


def _rewrite(data: _Data) -> Rewrite:
    named = [keys for keys in _REWRITES if keys[0] in data]
    if len(named) != 1:
        choices = ", ".join(f'"{keys[0]}"' for keys in _REWRITES)
        raise OptionError(f"a rule needs exactly one of {choices}.")
    for keys in _REWRITES:
        for key in keys:
            if key in data and keys not in named:
                raise OptionError(f'"{key}" goes with "{keys[0]}", not with "{named[0][0]}".')
    return _REWRITES[named[0]](data)


def _text(data: _Data, key: str) -> str:
    text = data[key]
    if not isinstance(text, str) or not text.strip():
        raise OptionError(f'"{key}" must be a string that is not empty, not {text!r}.')
    try:
        return trim(text)
    except InvalidURL as error:
        raise OptionError(f'"{key}" is {error}.') from None


def _site(data: _Data, key: str) -> str:
    text = _text(data, key)
    if text == "*":
        return text
    rest = re.sub(r"(?i)^(?:https?:)?//", "", text)
    wildcard = "*." if rest.startswith("*.") else ""
    rest = rest.removeprefix(wildcard)
    if "*" in rest.partition("/")[0] or rest.startswith("."):
        raise OptionError(
            f'"{key}" can\'t be {text!r}. Write "*.shop.example" for a host and its subdomains.'
        )
    try:
        url = split(f"//{rest}")
        site = wildcard + ascii_host(url.host).rstrip(".")
    except InvalidURL as error:
        raise OptionError(f'"{key}" must be one host, such as "shop.example": {error}.') from None
    site += f":{int(url.port[1:])}" if url.port[1:] else ""
    if url.userinfo or url.path.strip("/") or url.query or url.fragment:
        raise OptionError(f'"{key}" takes a host alone. Write "{site}", and any path as "path".')
    return site


def _path(data: _Data, key: str) -> str:
    text = _text(data, key)
    if origin := re.match(r"(?i)https?://[^/]*", text):
        raise OptionError(
            f'"{key}" takes a path with no scheme or host. Write "{text[origin.end() :] or "/"}".'
        )
    if text.startswith("^") or (key == "path" and text.endswith("/.*")):
        raise OptionError(f'"{key}" is not a regular expression. Write a path such as "/item/*".')
    if mark := re.search("[?#]", text):
        raise OptionError(
            f'"{key}" takes a path with no query or fragment. Write "{text[: mark.start()] or "/"}",'
            ' and name parameters in "param", "when" or "only_params".'
        )
    host, slash, rest = text.partition("/")
    if slash and host == data["site"] != "*":
        raise OptionError(f'"{key}" takes a path with no host. Write "/{rest}".')
    return "/" + text.removeprefix("/")


def _pattern(data: _Data) -> str:
    path = _path(data, "path") if "path" in data else "/*"
    if (starred := re.sub(r"\{[^{}]*\}", "*", path)) != path:
        raise OptionError(f'"path" takes * and no placeholders. Write "{starred}".')
    return path


def _value(what: str, value: object) -> str | None:
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    if value is None or isinstance(value, str):
        return value
    raise OptionError(f"{what} must be a string in quotes, not {value!r}.")


def _drop_param(data: _Data) -> DropParam:
    if isinstance(data["param"], list | tuple):
        raise OptionError('"param" takes one name. Write one rule for each name.')
    name, when = parameter_name('"param"', data["param"]), data.get("when", {})
    if "," in name:
        raise OptionError(f'"param" takes one name, not {name!r}. Write one rule for each name.')
    if not isinstance(when, Mapping):
        raise OptionError(f'"when" must be a dict such as {{"mode": "map"}}, not {when!r}.')
    terms = {
        parameter_name('"when"', other): _value('each value in "when"', value)
        for other, value in when.items()
    }
    value = _value('"value"', data.get("value"))
    if name in terms and (terms[name] is None or value not in (None, terms[name])):
        raise OptionError(f'"when" rules out the parameter {name!r} that the rule drops.')
    return DropParam(name, value, tuple(sorted(terms.items())))


def _only_params(data: _Data) -> OnlyParams:
    names = data["only_params"]
    if not isinstance(names, list | tuple | set | frozenset) or any("," in str(n) for n in names):
        raise OptionError(f'"only_params" must be a list such as ["q", "page"], not {names!r}.')
    if "*" in names:
        raise OptionError('"only_params" with "*" keeps everything, so the rule changes nothing.')
    return OnlyParams(tuple(sorted({parameter_name('"only_params"', name) for name in names})))


def _template(data: _Data, key: str) -> tuple[str, Template]:
    text = _path(data, key)
    if "*" in text:
        raise OptionError(f'"{key}" takes placeholders, not *. Write {{rest:path}} for any text.')
    if text.count("{") > _MAX_PLACEHOLDERS:
        raise OptionError(f'"{key}" has over {_MAX_PLACEHOLDERS} placeholders.')
    try:
        return text, template(text)
    except OptionError as error:
        raise OptionError(f'"{key}" can\'t be {text!r}: {error}') from None


def _same_path(data: _Data) -> SamePath:
    if "same_as" not in data:
        raise OptionError('"match" needs "same_as", the path that it stands for.')
    (match, source), (same_as, target) = _template(data, "match"), _template(data, "same_as")
    names = [placeholder.name for placeholder in source.placeholders]
    if len(set(names)) < len(names):
        raise OptionError('"match" uses a placeholder twice. Give each its own name.')
    for name, _, _ in target.placeholders:
        if name not in names:
            what = '"same_as" uses a placeholder that "match" lacks:'
            raise unknown(what, name, names) if names else OptionError(f"{what} {name!r}.")
    marks = {name: f"{{{name}}}" for name in names}
    if source.fill(marks) == target.fill(marks):
        raise OptionError('"match" and "same_as" are the same, so the rule changes nothing.')
    if _grows_for_ever(source, target):
        raise OptionError(
            f'"same_as" fits "match" again, so {source.example()} would grow for ever.'
            ' Put the longer path in "match" and the shorter one in "same_as".'
        )
    if not isinstance(unless_linked := data.get("unless_linked", False), bool):
        raise OptionError(f'"unless_linked" must be true or false, not {unless_linked!r}.')
    return SamePath(match, same_as, unless_linked)


def _grows_for_ever(source: Template, target: Template) -> bool:
    path = source.example()
    for _ in range(4):
        values = source.match(path)
        if values is None or len(target.fill(values)) <= len(path):
            return False
        path = target.fill(values)
    return True


def _same_site(data: _Data) -> SameSite:
    host = _site(data, "same_site")
    if "*" in host:
        raise OptionError(f'"same_site" must be one host, not {host!r}.')
    return SameSite(host)


def _builtin(data: _Data) -> Builtin:
    name = _text(data, "builtin")
    if name == "shortlink":
        if "*" in data["site"] or "path" in data:
            raise OptionError('"shortlink" takes one host as its "site", and no "path".')
        return KnownAlias(name)
    if name in RESPELLINGS:
        return Respelling(name)
    kind, colon, file = name.partition(":")
    if kind not in BUILTIN_NAMES or (colon and kind != "index-file"):
        raise unknown('"builtin" can\'t be', name, (*BUILTIN_NAMES, *RESPELLINGS, "shortlink"))
    if colon and not re.fullmatch(r"[^/?#\s]+", file):
        raise OptionError('"builtin" takes a file\'s name alone, as in "index-file:index.html".')
    return Builtin(name)


def _self_link(data: _Data) -> SelfLink:
    if "found_on" not in data or "*" in data["site"] or "path" in data:
        raise OptionError('"self_link" takes "found_on", one host as its "site", and no "path".')
    return SelfLink(_text(data, "self_link"), _text(data, "found_on"))


#: The keys of each rewrite, of which the first tells it from the others.
_REWRITES: dict[tuple[str, ...], Callable[[_Data], Rewrite]] = {
    ("param", "value", "when"): _drop_param,
    ("only_params",): _only_params,
    ("match", "same_as", "unless_linked"): _same_path,
    ("same_site",): _same_site,
    ("self_link", "found_on"): _self_link,
    ("builtin",): _builtin,
}
RULE_KEYS = ("site", "path", *(key for keys in _REWRITES for key in keys))
