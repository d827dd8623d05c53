"""Telling numbers, times and random tokens from ordinary words, by their shape alone."""

import re

_WORD = re.compile(r"(?:[\w+/.-]|(?<=[0-9])[:,](?=[0-9]))++=*+")
_URL_WORD = re.compile(r"[\w.-]++=?")
_URL_SEPARATOR = re.compile("[/?&;=]+")
_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]{8,}")
_MIXED = re.compile(r"[0-9][A-Za-z]++[0-9]|[A-Za-z][0-9]++[A-Za-z]|[0-9]{9}|[a-z][A-Z]{2}|.{24}")
_SWITCH = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")
_NUMBER = re.compile(r"[0-9][0-9.,/+-]*+[A-Za-z]{0,2}\.?")
_TIME = re.compile(r"[0-9]:[0-9]")


def words_of(text: str, is_url: bool) -> list[str]:
    return (_URL_WORD if is_url else _WORD).findall(text)


def url_parts(url: str) -> list[str]:
    """Its scheme, its host, and then the names and values of its path and its query."""
    return _URL_SEPARATOR.split(url)


def is_token(word: str) -> bool:
    """Whether a program made it up, as with ``9f86d081884c7d65`` or a Unix time."""
    if len(word) < 8:
        return False
    is_mixed = any(map(_MIXED.search, _LETTERS_AND_DIGITS.findall(word)))
    return is_mixed or 4 * len(_SWITCH.findall(word)) >= max(len(word), 12)


def shape_of(word: str) -> str:
    """One of "time", "token" and "number", or "" for an ordinary word."""
    if _TIME.search(word):
        return "time"
    if is_token(word):
        return "token"
    return "number" if _NUMBER.fullmatch(word) else ""
