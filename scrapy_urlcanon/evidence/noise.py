"""What changes from one visit to the next without making another page."""

import re
import time

_TOKEN = (
    r"(?=[\w-]*?[0-9])(?=[\w-]*?[A-Za-z])"
    r"(?:[A-Za-z0-9]{16,128}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})"
)
_SECRET_WORDS = r"token|sess|csrf|xsrf|nonce|sectok|request.?id|trace.?id|ray.?id|visit"
_is_token = re.compile(_TOKEN, re.ASCII).fullmatch
_has_secret_name = re.compile(_SECRET_WORDS, re.IGNORECASE).search
_is_stamp = re.compile(r"1[0-9]{9}(?:[0-9]{3}|\.[0-9]+)?|20[0-9]{12}").fullmatch

# A code with no such label may be the page's very content.
_LABELLED_TOKEN = re.compile(
    rf"({_SECRET_WORDS})(\w*\W{{1,4}}(?:id\W{{1,4}})?){_TOKEN}", re.I | re.A
)
_LONG_WORD = re.compile(r"[0-9][A-Za-z0-9-]{7}")
_TIMING = re.compile(r"(in|took|time:?) [0-9.,]{1,20} ?(?:ms|milliseconds|s|secs?|seconds)\b")
# Starts at a digit, which lets the search skip ahead.
_CLOCK = re.compile(
    r"[0-9](?:[0-9]?:([0-5][0-9])(:[0-5][0-9](?:[.,][0-9]+)?)?|[0-9]{9,18}(?:\.[0-9]+)?)"
)
#: A page with more clocks than this is a timetable.
_MAX_CLOCKS = 4
_DAY = 86400


def is_token(value: str) -> bool:
    return 16 <= len(value) <= 128 and bool(_is_token(value))


def is_machine_made(value: str) -> bool:
    """A token or a time stamp, rather than something that a person would choose."""
    return bool(_is_stamp(value)) or is_token(value)


def is_secret(name: str, value: str) -> bool:
    return len(value) >= 8 and bool(_has_secret_name(name))


def is_now(value: str) -> bool:
    """Whether a number is today's Unix time or YYYYMMDDhhmmss."""
    if len(value) < 10 or not (value[:10].isdigit() and value.isascii()):
        return False
    now = time.time()
    days = (time.strftime("%Y%m%d", time.gmtime(now + day * _DAY)) for day in (0, -1, 1))
    return abs(int(value[:10]) - now) < _DAY or (len(value) == 14 and value[:8] in days)


def _is_clock(match: re.Match[str]) -> bool:
    if match[1] is None:
        return is_now(match[0])
    # Without seconds, only the present minute counts, in any time zone.
    return bool(match[2]) or (time.gmtime().tm_min - int(match[1])) % 30 in (0, 1)


def quiet(text: str) -> str:
    """Text less its clocks, timings and labelled tokens."""
    found = list(_CLOCK.finditer(text))
    clocks = [match for match in found if _is_clock(match)]
    if len(clocks) <= _MAX_CLOCKS or not any(match[2] for match in clocks):
        for match in reversed(clocks[: 10 * _MAX_CLOCKS]):
            text = text[: match.start()] + text[match.end() :]
    if _LONG_WORD.search(text):
        text = _LABELLED_TOKEN.sub(r"\1\2", text)
    return _TIMING.sub(r"\1", text)
