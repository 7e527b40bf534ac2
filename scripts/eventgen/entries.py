# SPDX-License-Identifier: GPL-2.0-only
"""The entries of one JSON file, each able to say where it stands."""
import difflib
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn

NAME_KEYS = ("EventName", "MetricName", "ArchStdEvent", "GenericEvent")
KEYS = {*NAME_KEYS, "EventCode", "BriefDescription", "PublicDescription", "Counter", "ScaleUnit",
        "MetricExpr", "MetricGroup", "Unit", "Aliases", "MinimumPeriod", "Sysfs", "Type", "Event",
        "Pmus"}
# Found in perf's tables, misspelling and all, and of no use here.
IGNORED_KEYS = {"Errata", "DefaultMetricgroupName", "MetricConstraint", "MetricThreshold",
                "MetricgroupNoGroup", "SampleAfterValue", "Deprecated", "ConfigCode", "Compat",
                "PublicDescrition"}


class TableError(Exception):
    """A fault in a table, with its file and entry."""


def suggest(word: str, choices: Iterable[str]) -> str:
    by_lower = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), by_lower, 1)
    return f"; did you mean {by_lower[close[0]]}?" if close else ""


class Entry(NamedTuple):
    place: str
    fields: dict[str, object]

    def fail(self, problem: str) -> NoReturn:
        raise TableError(f"{self.place}: {problem}")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.fields.get(key, default)
        if not isinstance(value, str):
            self.fail(f"{key} is missing" if value is None else f"{key} must be a string")
        return " ".join(value.split())

    def number(self, key: str, limit: int, default: int | None = None) -> int:
        value = self.fields.get(key, default)
        if value is None:
            self.fail(f"{key} is missing")
        digits = str(value).strip().lower()
        if not re.fullmatch(r"0x[0-9a-f]+|0|[1-9][0-9]*", digits) or int(digits, 0) > limit:
            self.fail(f"{key} must be a number from 0 to {limit:#x}, not {value!r}")
        return int(digits, 0)

    def flag(self, key: str) -> bool:
        value = self.fields.get(key, False)
        if not isinstance(value, bool):
            self.fail(f"{key} must be true or false")
        return value

    def name(self, key: str) -> str:
        return self._checked_name(key, self.text(key))

    def names(self, key: str) -> tuple[str, ...]:
        values = self.fields.get(key, [])
        if not isinstance(values, list):
            self.fail(f"{key} must be a list of names")
        return tuple(self._checked_name(key, value) for value in values)

    def _checked_name(self, key: str, value: object) -> str:
        # One of perf's metrics has a semicolon in its name.
        if not isinstance(value, str) or not re.fullmatch(r"\w[\w.;-]{0,99}", value, re.ASCII):
            self.fail(f"{key} may hold up to 100 letters, digits, '_', '.' and '-', not {value!r}")
        return value


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise TableError(f"{path}: {error}; save it as UTF-8") from error


def read_entries(path: Path) -> list[Entry]:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise TableError(f"{path}:{error.lineno}: not JSON: {error.msg}") from error
    except RecursionError as error:
        raise TableError(f"{path}: nested too deeply; it must be a list of flat entries") from error
    if not isinstance(document, list):
        raise TableError(f"{path}: must be a list of entries, in [ ]")
    entries = []
    for number, fields in enumerate(document, 1):
        if not isinstance(fields, dict):
            raise TableError(f"{path}: entry {number}: must be an object, in {{ }}")
        name = next((fields[key] for key in NAME_KEYS if key in fields), None)
        entry = Entry(f"{path}: entry {number}" + (f" ({name!r})" if name else ""), fields)
        for key in sorted(fields.keys() - KEYS - IGNORED_KEYS):
            entry.fail(f"unknown key {key!r}{suggest(key, KEYS)}")
        entries.append(entry)
    return entries
