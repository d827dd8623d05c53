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
_TIMING = re.compile(r"[0-9][0-9.,]{0,20}+ ?(?:ms|milliseconds|seconds?|secs?|minutes? ago|s)\b")
_TIMED = re.compile(r"(?:\bin|took|time:?|\() ?\Z")
# Starts at a digit, which lets the search skip ahead.
_CLOCK = re.compile(
    r"[0-9](?:[0-9]?:([0-5][0-9])(:[0-5][0-9](?:[.,][0-9]+)?)?|[0-9]{9,18}(?:\.[0-9]+)?)"
)
#: Pages on which more times than this differ are timetables.
_MAX_TICKING = 4
_MAX_CLOCKS = 50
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


def _may_tick(match: re.Match[str]) -> bool:
    if match[1] is None:
        return is_now(match[0])
    # Without seconds, only the present minute counts, in any time zone.
    return bool(match[2]) or (time.gmtime().tm_min - int(match[1])) % 30 in (0, 1)


def tells_the_time(value: str) -> bool:
    match = _CLOCK.search(value) if ":" in value else None
    return bool(match and _may_tick(match)) or is_now(value)


def quiet(text: str) -> tuple[str, str]:
    """Text less its timings, labelled tokens and times of day; and those times.

    A time that may be a running clock starts with "~".
    """
    clocks: list[str] = []

    def note(match: re.Match[str]) -> str:
        if len(clocks) >= _MAX_CLOCKS:
            return match[0]
        clocks.append("~" * _may_tick(match) + match[0])
        return "@"

    def timing(match: re.Match[str]) -> str:
        is_timing = "ago" in match[0] or _TIMED.search(
            text, max(match.start() - 8, 0), match.start()
        )
        return "" if is_timing else match[0]

    if _LONG_WORD.search(text):
        text = _LABELLED_TOKEN.sub(r"\1\2", text)
    return _CLOCK.sub(note, _TIMING.sub(timing, text)), " ".join(clocks)


def only_ticked(ours: str, theirs: str) -> bool:
    """Whether two pages' times, as ``quiet`` gives them, differ in running clocks alone."""
    pairs = zip(ours.split(), theirs.split(), strict=False)
    changed = [a[0] + b[0] for a, b in pairs if a.lstrip("~") != b.lstrip("~")]
    return len(changed) <= _MAX_TICKING and all(marks == "~~" for marks in changed)
