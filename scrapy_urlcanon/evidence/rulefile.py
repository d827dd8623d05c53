"""The file of learned rules, which a person can read and edit."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..url.normalizer import Normalizer
from ..url.options import OptionError, unknown
from ..url.sites import address_of
from .ledger import Trial
from .rule import Name, ParamRule, leave_out

FORMAT = 1
_FIELDS: dict[str, tuple[type | Any, str]] = {
    "site": (str, "a host"),
    "path": (str, "a path or a pattern"),
    "param": (str, "a name"),
    "value": (str | None, "a string in quotes"),
    "when": (dict, "an object"),
    "enabled": (bool, "true or false"),
    "confirmations": (int, "a number"),
    "saved": (int, "a number"),
    "example": (list, "a list"),
    "note": (str, "a string in quotes"),
}


class RuleFile:
    def __init__(self, path: str | os.PathLike[str], must_exist: bool) -> None:
        self.path = Path(path)
        self._entries: dict[tuple[str, ParamRule], dict[str, Any]] = {}
        try:
            if must_exist or self.path.exists():
                self._read(json.loads(self.path.read_bytes()))
        except OSError as error:
            raise OptionError(f"Can't read the rules file {path}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise OptionError(f"The rules file {path} is wrong: {error}") from None

    def _read(self, data: object) -> None:
        if not isinstance(data, dict) or not isinstance(data.get("rules"), list):
            raise ValueError(f'it must hold {{"format": {FORMAT}, "rules": [...]}}.')
        if data.get("format") != FORMAT:
            raise ValueError(
                f"its format is {data.get('format')!r}, and this release reads {FORMAT}."
            )
        for number, entry in enumerate(data["rules"], 1):
            if not isinstance(entry, dict) or not (entry.get("site") and entry.get("param")):
                raise ValueError(f'rule {number} needs a "site" and a "param".')
            for key, value in entry.items():
                if key not in _FIELDS:
                    raise unknown(f"rule {number} has the unknown key", key, _FIELDS)
                if not isinstance(value, _FIELDS[key][0]):
                    raise ValueError(f"{key!r} in rule {number} must be {_FIELDS[key][1]}.")
            when = tuple(sorted(entry.get("when", {}).items()))
            if not all(isinstance(value, str | None) for _, value in when):
                raise ValueError(f"the values of 'when' in rule {number} must be strings or null.")
            site = entry["site"].strip()
            site = address_of(Normalizer().clean(site if "://" in site else f"//{site}"))
            path = "/" + entry.get("path", "/*").removeprefix("/")
            self._entries[site, ParamRule(path, entry["param"], entry.get("value"), when)] = entry

    def rules(self, enabled: bool) -> list[tuple[str, ParamRule]]:
        return [
            key for key, entry in self._entries.items() if entry.get("enabled", True) == enabled
        ]

    def write(self, trials: Iterable[Trial]) -> None:
        """Add this crawl's rules and figures. What a person wrote stays."""
        for trial in trials:
            if not isinstance(rule := trial.name, ParamRule):
                continue
            new: dict[str, Any] = {"site": trial.site, "path": rule.path, "param": rule.param}
            if rule.value is not None:
                new["value"] = rule.value
            if rule.when:
                new["when"] = dict(rule.when)
            entry = self._entries.setdefault((trial.site, rule), new)
            entry["enabled"] = entry.get("enabled", True) and trial.state == "confirmed"
            entry["confirmations"] = max(trial.confirmations, entry.get("confirmations", 0))
            entry["saved"] = trial.saved
            if trial.example[0]:
                entry["example"] = list(trial.example)
        text = json.dumps({"format": FORMAT, "rules": list(self._entries.values())}, indent=2)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name(f"{self.path.name}.{os.getpid()}.partial")
        partial.write_text(text + "\n", "utf-8")
        partial.replace(self.path)


class RuledNormalizer(Normalizer):
    """For reports: a file's rules count as the user's own, so as sure ones."""

    def __init__(self, file: RuleFile, **options: Any) -> None:
        super().__init__(**options)
        self._rules: dict[str, list[ParamRule]] = {}
        for site, rule in file.rules(enabled=True):
            self._rules.setdefault(site, []).append(rule)

    def _shorter(self, sure: str, fired: list[Name]) -> str:
        rules = self._rules.get(address_of(sure), ()) if "?" in sure else ()
        kept = (rule for rule in rules if not self.profile(sure).keeps(rule.param))
        return leave_out(sure, kept, fired) if rules else sure

    def keys(self, url: str) -> tuple[str, str, str]:
        exact, sure, full = super().keys(url)
        shorter = self._shorter(sure, [])
        return (exact, sure, full) if shorter == sure else (exact, *super().keys(shorter)[1:])

    def explain(self, url: str, guesses: bool = True) -> tuple[str, ...]:
        fired: list[Name] = []
        self._shorter(super().keys(url)[1], fired)
        return super().explain(url, guesses) + ("learned",) * bool(fired)
