"""Telling what looks like a credential, by its name or by its shape."""

import re
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
#: Anywhere in a name that is in lower case and has only its letters left.
_SECRET_PART = re.compile(
    "passw|passphrase|passcode|pwd|secret(?!ar)|token|signature|credential|csrf|xsrf|jwt|bearer"
    "|(?:api|app|access|auth|private|license|client|user|sess|session|subscription)key"
    "|authori[sz]ation|auth(?:code|id|n)|sessid|sessionid|nonce|hmac|^xamz|^xgoog|^saml|assertion"
    "|oscsid|xtcsid|zenid|^cfid$|^mkttok$|cookie$"
)
_SECRET_WORDS = frozenset(
    {"pass", "pw", "psw", "auth", "oauth", "sig", "key", "otp", "totp", "pin", "cvv", "verifier"}
)
#: These also name ordinary things, so each has a length from which its value is secret.
_DOUBTFUL_WORDS = {
    "sid": 5,
    "sess": 5,
    "session": 5,
    "code": 12,
    "ticket": 12,
    "state": 16,
    "hash": 12,
    "sign": 12,
}
_ORDINARY_NAME = re.compile("(?:sort|order|group)key")
_ORDINARY_VALUE = re.compile(r"[0-9]{1,9}|[0-9]{4}-[0-9-]{2,5}")

#: A run of text that is long enough to be a token. A JWT has dots.
CANDIDATE = re.compile(r"(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w.-]++|[\w-]{20,}+)", re.ASCII)
_KNOWN_START = re.compile(
    r"eyJ|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza|[sr]k_(?:live|test)_|gh[opsur]_|github_pat_|glpat-|xox[a-z]-"
)
_LONG_PIECES = re.compile(r"[A-Za-z0-9]{8,}")
#: A pattern for a run of letters and digits that can't make a token of the text around it.
ORDINARY_PIECE = (
    rf"(?!{_KNOWN_START.pattern})(?:[A-Z]?+[a-z]*+|[0-9]++|[A-Za-z0-9]{{1,7}}+)(?![A-Za-z0-9])"
)
_HEX = re.compile(r"[0-9a-f]+|[0-9A-F]+")
_BASE64 = re.compile(r"[A-Za-z0-9+][A-Za-z0-9+/]{23,}={0,2}")


def is_secret(name: str, value: str) -> bool:
    """Whether a parameter looks like a credential. Both may be escaped or decoded.

    >>> is_secret("os_password", "x"), is_secret("author", "ann")
    (True, False)
    """
    if has_secret_name(name, value):
        return True
    value = unquote(value)
    return is_base64_token(value) or any(map(is_token, CANDIDATE.findall(value)))


def has_secret_name(name: str, value: str) -> bool:
    shortest = _shortest_secret(name[-200:])
    if shortest is None or len(value) < shortest:
        return False
    return shortest == 1 or not _ORDINARY_VALUE.fullmatch(value)


@lru_cache(maxsize=4096)
def _shortest_secret(name: str) -> int | None:
    """The length from which a value of this name is secret."""
    words = [word.lower() for word in _WORDS.findall(unquote_plus(name)) if not word.isdigit()]
    letters = "".join(words)
    if _ORDINARY_NAME.fullmatch(letters):
        return None
    if _SECRET_PART.search(letters) or not _SECRET_WORDS.isdisjoint(words):
        return 1
    return min((_DOUBTFUL_WORDS[word] for word in words if word in _DOUBTFUL_WORDS), default=None)


def is_base64_token(value: str) -> bool:
    """Whether a whole decoded value is a token, in which ``+`` and ``/`` may stand."""
    return bool(_BASE64.fullmatch(value)) and is_token(value)


def is_token(text: str) -> bool:
    """Whether a long run of text is random, unlike a slug, a UUID or a database's object id."""
    if _KNOWN_START.match(text):
        return True
    random = "".join(filter(_is_random, _LONG_PIECES.findall(text)))
    return len(random) >= (32 if _HEX.fullmatch(random) else 20)


def _is_random(piece: str) -> bool:
    """Random text changes between capitals, small letters and digits more often than words do."""
    if piece.isalpha() and piece[1:].islower():
        return False
    words = _WORDS.findall(piece)
    if len(piece) >= 24 and sum(map(str.isdigit, words)) >= 3:
        return True
    return len(words) >= 4 and len(piece) < 3.3 * len(words)
