"""The ``URLCANON_*`` settings, checked."""

import json
import os
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from ..evidence.rulefile import RuledNormalizer, RuleFile
from ..report.formats import output_format
from ..store.flags import digest
from ..url.normalizer import Normalizer
from ..url.options import BOOLEANS, OPTION_NAMES, OptionError, choice, unknown

PREFIX = "URLCANON_"
_RULE_OPTIONS = (*OPTION_NAMES, "sites")
_LEARN = {"off": "off", "false": "off", "suggest": "suggest", "apply": "apply"}


def _setting(name: str) -> str:
    return PREFIX + name.upper()


NAMES = tuple(
    map(_setting, (*_RULE_OPTIONS, "rewrite", "dedupe_start", "learn", "rules_file", "report"))
)


class Config:
    """Raises OptionError for a wrong value or an unknown name."""

    def __init__(self, settings: BaseSettings) -> None:
        for name in settings:
            if isinstance(name, str) and name.upper().startswith(PREFIX) and name not in NAMES:
                raise unknown("Unknown setting", name, NAMES)
        self._settings = settings
        self._options = {name: self._value(name) for name in _RULE_OPTIONS}
        self.normalizer = Normalizer(label=_setting, **self._options)
        self.rewrite = choice(_setting("rewrite"), self._value("rewrite") or False, BOOLEANS)
        self.dedupe_start = choice(
            _setting("dedupe_start"), self._value("dedupe_start") or False, BOOLEANS
        )
        self.learn = choice(_setting("learn"), self._value("learn") or "off", _LEARN)
        path = self._path("rules_file")
        self.rule_file = RuleFile(path, must_exist=self.learn == "off") if path else None
        self.report = self._path("report")
        if self.report:
            output_format(self.report, _setting("report"))

    def _value(self, name: str) -> Any:
        value = self._settings.get(_setting(name))
        if isinstance(value, BaseSettings):
            return value.copy_to_dict()
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):  # From -s.
            try:
                return json.loads(value)
            except ValueError as error:
                raise OptionError(f"{_setting(name)} is not valid JSON: {error}.") from None
        return None if value == "" else value

    def _path(self, name: str) -> Path | None:
        value = self._value(name)
        if value is not None and not isinstance(value, str | os.PathLike):
            raise OptionError(f"{_setting(name)} must be a file's path, not {value!r}.")
        if value is not None and Path(value).is_dir():
            raise OptionError(f"{_setting(name)} must be a file, and {value} is a folder.")
        return None if value is None else Path(value)

    def report_normalizer(self) -> Normalizer:
        if self.rule_file is None:
            return self.normalizer
        return RuledNormalizer(self.rule_file, **self._options)

    def signature(self) -> str:
        """Differs between crawls whose keys mean different things."""
        fingerprinter = self._settings["REQUEST_FINGERPRINTER_CLASS"]
        name = getattr(fingerprinter, "__name__", str(fingerprinter)).rpartition(".")[2]
        return digest(f"{self.normalizer.describe()} {name}").hex()
