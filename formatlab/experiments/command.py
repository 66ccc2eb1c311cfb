"""The command line that repeats a run."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from formatlab.experiments.experiment import Experiment
from formatlab.io.sources import is_url

_TEXT_FLAGS = ("sheet", "encoding", "delimiter", "skip", "footer", "decimal", "date_order")


def command(sources: Sequence[str], experiment: Experiment) -> str:
    """`DATA` stands for a table in memory. A comment names the options of `read` that have no flag."""
    words = ["formatlab", "run", *(sources or ["DATA"]), *_flags(experiment), *loading_flags(experiment.reading)]
    flagless = sorted(name for name, value in experiment.reading.items() if not loading_flags({name: value}))
    return shlex.join(words) + (f"  # also set, with no flag: {', '.join(flagless)}" if flagless else "")


def without_secrets(source: str) -> str:
    """A URL loses its user, password, query and fragment."""
    return re.sub(r"(?<=://)[^/]*@|[?#].*", "", source) if is_url(source) else source


def filter_text(filter: Any) -> str:
    """A filter as `--where` takes it."""
    if isinstance(filter, str):
        return filter
    return " and ".join(f"{_quoted(column, chr(34))} {op} {_literal(value)}" for column, op, value in filter)


def _quoted(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote


def _literal(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return f"({', '.join(map(_literal, value))})"
    return json.dumps(value) if value is None or isinstance(value, int | float) else _quoted(str(value), "'")


def _flags(experiment: Experiment) -> Iterator[str]:
    usual = Experiment()
    for name in ("formats", "codecs", "readers", "budget", "runs", "threads"):
        if (value := getattr(experiment, name)) != getattr(usual, name):
            yield from (f"--{name}", ",".join(value) if isinstance(value, list) else str(value))
    for codec, levels in experiment.levels.items():
        yield from ("--levels", f"{codec}={','.join(map(str, levels))}")
    for format_, options in experiment.options.items():
        for name, value in options.items():
            yield from ("--option", f"{format_}.{name}={json.dumps(value)}")
    for columns in experiment.projections:
        yield from (
            "--columns",
            ",".join(f'"{name}"' if re.search(r"[,(\[]|^ | $", name) else name for name in columns),
        )
    for filter in experiment.filters:
        yield from ("--where", filter_text(filter))
    for name in ("full", "cold", "tune", "evolution", "damage"):
        if (value := getattr(experiment, name)) != getattr(usual, name):
            yield f"--{name}" if value else f"--no-{name}"


def loading_flags(reading: Mapping[str, Any]) -> list[str]:
    """The options of `read` that have a flag."""
    words = ["--input-format", reading["format"]] if reading.get("format") else []
    if reading.get("types"):
        words += ["--types", ",".join(f"{name}={type_}" for name, type_ in reading["types"].items())]
    for name in _TEXT_FLAGS:
        if reading.get(name) is not None:
            words += [f"--{name.replace('_', '-')}", str(reading[name])]
    switches = {
        ("header", True): "--header",
        ("header", False): "--no-header",
        ("skip_bad_rows", True): "--skip-bad-rows",
        ("clean", False): "--no-clean",
    }
    return words + [flag for (name, value), flag in switches.items() if reading.get(name) is value]
