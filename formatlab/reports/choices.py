"""What the user may choose about a decision, checked and in base units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from formatlab.errors import UsageError, unknown
from formatlab.reports.goals import GOALS
from formatlab.units import LARGEST, parse_bytes, parse_seconds


@dataclass(frozen=True)
class Assumptions:
    """What the cost model takes storage to be like. Prices are in dollars."""

    ssd_latency_ms: float = 0.1
    ssd_mb_per_s: float = 1000
    disk_latency_ms: float = 10
    disk_mb_per_s: float = 150
    object_latency_ms: float = 30
    object_mb_per_s: float = 100
    price_per_gb_month: float = 0.023
    price_per_1000_requests: float = 0.0004


@dataclass(frozen=True)
class Choices:
    goal: str = "analytics"
    readers: tuple[str, ...] | None = None
    """Those that must read the winner. None stands for the ones that the run was given."""
    total_size: float | None = None
    daily_size: float | None = None
    """Like `total_size`, in bytes of files such as the measured input."""
    window: float = 3600.0
    """The seconds that a full scan may take."""
    assume: Assumptions = field(default_factory=Assumptions)

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """From a caller's keywords. Sizes and times are numbers of bytes and seconds, or text with a unit."""
        parsers = {
            "goal": _goal,
            "readers": _readers,
            "total_size": lambda value: parse_bytes("total size", value),
            "daily_size": lambda value: parse_bytes("daily size", value),
            "window": lambda value: parse_seconds("window", value),
            "assume": _assumptions,
        }
        for name in given.keys() - parsers.keys():
            raise UsageError(unknown("choice", name, parsers))
        parsed: dict[str, Any] = {name: parsers[name](value) for name, value in given.items() if value is not None}
        return cls(**parsed)


def _goal(name: Any) -> Any:
    if name not in GOALS:
        raise UsageError(unknown("goal", name, GOALS))
    return name


def _readers(names: Any) -> Any:
    names = names.split(",") if isinstance(names, str) else names
    return tuple(dict.fromkeys(name.strip().lower() for name in names if name.strip()))


def _assumptions(given: Mapping[str, Any]) -> Any:
    known = [assumption.name for assumption in fields(Assumptions)]
    values = {}
    for name, text in given.items():
        if name not in known:
            raise UsageError(unknown("assumption", name, known))
        try:
            values[name] = float(text)
        except (TypeError, ValueError):
            values[name] = math.nan
        speed = name.endswith("_per_s")
        if not 0 <= values[name] < LARGEST or (speed and values[name] < 1 / LARGEST):
            raise UsageError(f"cannot use {text!r} for {name}; give a number {'above' if speed else 'from'} 0")
    return Assumptions(**values)
