"""Amounts as people type them: `30s`, `5min`, `500GB`, `2 rows`."""

import math
import re
from collections.abc import Mapping

from formatlab.errors import UsageError

LARGEST = 1e24

_BYTES = {"b": 1.0} | {
    f"{letter}{ending}": float(base**power)
    for power, letter in enumerate("kmgtpe", 1)
    for ending, base in (("", 1000), ("b", 1000), ("ib", 1024))
}
_SECONDS = {"s": 1.0, "sec": 1.0, "m": 60.0, "min": 60.0, "h": 3600.0, "d": 86400.0}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def parse_bytes(what: str, value: object) -> float:
    """A number of bytes, or text with a unit."""
    return _amount(what, value, _BYTES, "500GB")


def parse_seconds(what: str, value: object) -> float:
    """A number of seconds, or text with a unit."""
    return _amount(what, value, _SECONDS, "30min")


def parse_budget(value: object) -> float:
    """As `parse_seconds`, where text needs no unit either."""
    return _amount("budget", value, {**_SECONDS, "": 1.0}, "30s")


def _amount(what: str, value: object, units: Mapping[str, float], example: str) -> float:
    amount = float(value) if isinstance(value, int | float) else math.nan
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]*)", value.strip().lower())):
        amount = float(match[1]) * units.get(match[2], math.nan)
    if not 0 < amount < LARGEST:
        raise UsageError(f"cannot use {value!r} as the {what}; give an amount above 0 with its unit, as in {example}")
    return amount
