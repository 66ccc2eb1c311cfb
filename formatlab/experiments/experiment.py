"""What to measure. Flags, experiment files and the arguments of `run` all become one `Experiment`."""

import glob
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from formatlab.codecs import CODECS, parse_codec
from formatlab.errors import UsageError, unknown
from formatlab.formats import FORMATS
from formatlab.io.failures import naming
from formatlab.io.sources import is_url
from formatlab.units import parse_budget

DEFAULT_BUDGET = 30.0
_SINGULARS = {"columns": "projections", "filter": "filters"}
_RIVALS = {"budget": "full"} | _SINGULARS
"""Pairs of settings that exclude each other."""

Positive = Annotated[int, Meta(gt=0)]
Names = Annotated[list[str], Meta(min_length=1)]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    formats: Names = field(default_factory=lambda: ["csv", "jsonl", "sequencefile", "avro", "parquet", "orc"])
    codecs: Names = field(default_factory=lambda: ["none", "snappy", "gzip", "bzip2", "zstd"])
    levels: dict[str, list[int]] = field(default_factory=dict)
    """By codec, the levels to try."""
    options: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By format, write options. A list is an axis: each of its values gets its own cells."""
    projections: list[Names] = field(default_factory=list)
    filters: list[Any] = field(default_factory=list)
    """Each is text or a list of triples, as for `read`."""
    budget: float | str | None = None
    full: bool = False
    runs: Positive | None = None
    threads: Positive = 1
    cold: bool = False
    workdir: str | None = None
    readers: list[str] = field(default_factory=list)
    tune: bool = True
    evolution: bool = True
    damage: bool | None = None
    """By default, only under `full`."""
    reading: dict[str, Any] = field(default_factory=dict)
    """Options of `read`, for loading the data."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        """Checked settings. `columns` and `filter` stand for a single projection and a single filter."""
        given = {name: value for name, value in settings.items() if value is not None}
        for short, long in _SINGULARS.items():
            if short in given:
                if long in given:
                    raise UsageError(f"{short} and {long} are both given; list them all in {long}")
                value = given.pop(short)
                given[long] = [[value] if short == "columns" and isinstance(value, str) else value]
        for name in given.keys() - (known := {each.name for each in fields(cls)}):
            raise UsageError(unknown("setting", name, sorted({*known, "data", "columns", "filter"})))
        given |= {name: [given[name]] for name in ("formats", "codecs", "readers") if isinstance(given.get(name), str)}
        given |= {"workdir": str(given["workdir"])} if "workdir" in given else {}
        try:
            experiment = msgspec.convert(given, cls)
        except msgspec.ValidationError as error:
            raise UsageError(f"wrong setting: {error}".replace("`$.", "`")) from None
        if experiment.full and experiment.budget is not None:
            raise UsageError("a full run takes as long as every row needs; leave out either budget or full")
        if not all(each for each in experiment.filters if isinstance(each, list | tuple)):
            raise UsageError("a filter is empty; give it a condition, or leave it out to have one chosen")
        _ = experiment.seconds
        return experiment

    @property
    def seconds(self) -> float | None:
        """The budget. None for a full run."""
        return None if self.full else parse_budget(DEFAULT_BUDGET if self.budget is None else self.budget)

    def unused(self) -> dict[str, list[str]]:
        """The names under `options` and `levels` that apply to no cell."""
        formats = {FORMATS[name].name for name in self.formats}
        codecs = {codec.name for codec, level in map(parse_codec, self.codecs) if level is None}
        return {
            "options": [name for name in self.options if FORMATS[name].name not in formats],
            "levels": [name for name in self.levels if CODECS[name].name not in codecs],
        }

    def check_all_used(self) -> None:
        unused = self.unused()
        for name in unused["options"]:
            raise UsageError(f"there are options for {name}, which is not measured; add it to the formats")
        for name in unused["levels"]:
            raise UsageError(f"the levels for {name} apply to no cell; list it among the codecs, without a level")


def is_experiment_file(data: object) -> bool:
    return isinstance(data, str | Path) and str(data).lower().endswith(".toml")


def load_settings(path: str | Path) -> tuple[list[str] | None, dict[str, Any]]:
    """An experiment file's data, found from the file's own folder, and its settings."""
    with naming(str(path)):
        try:
            settings = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
        except tomllib.TOMLDecodeError as error:
            raise UsageError(f"this is not valid TOML: {error}") from None
        data = settings.pop("data", [])
        names = data if isinstance(data, list) else [data]
        if not all(isinstance(name, str) for name in names):
            raise UsageError("data must be a path or a list of paths, in quotes")
        Experiment.of(settings).check_all_used()
    folder = Path(path).expanduser().parent
    return [_beside(folder, name) for name in names] or None, settings


def _beside(folder: Path, name: str) -> str:
    if is_url(name) or name.startswith(("sample:", "~")):
        return name
    return str(Path(glob.escape(str(folder)) if glob.has_magic(name) else folder, name))


def overridden(settings: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A file's settings, with the caller's in their place. A format or codec left out takes its axes with it."""
    given = {name: value for name, value in given.items() if value is not None}
    rivals = _RIVALS | {second: first for first, second in _RIVALS.items()}
    displaced = {rivals.get(name) for name, value in given.items() if value is not False}
    merged = {name: value for name, value in settings.items() if name not in displaced} | given
    for key, names in Experiment.of(merged).unused().items():
        if names and key not in given:
            merged[key] = {name: value for name, value in merged[key].items() if name not in names}
    return merged | {"reading": {**settings.get("reading", {}), **given.get("reading", {})}}
