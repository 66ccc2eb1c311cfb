"""What a run measured: the content of `results.json`, from which every report and decision is made.

Users keep these files and share them. So a field added after a release needs a default, any other change needs
a new `VERSION` and a migration, and nothing here holds a cell value, other than a filter that the user typed.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from formatlab.io.failures import naming
from formatlab.io.plan import TuningStep as TuningStep
from formatlab.io.stored import load_json, save_json

if TYPE_CHECKING:
    import pandas as pd

VERSION = 1
FILE_NAME = "results.json"


@dataclass(frozen=True, kw_only=True)
class Column:
    name: str
    type: str
    null_fraction: float | None = None
    distinct: int | None = None
    """Among the sampled rows, like `entropy_bits`."""
    entropy_bits: float | None = None
    """Per value, as if order did not count."""
    is_sorted: bool | None = None
    """Ascending, or nearly: it falls in at most one row in 100, and at most a fifth as often as it rises."""


@dataclass(frozen=True, kw_only=True)
class Dataset:
    name: str
    rows: int
    rows_estimated: bool = False
    rows_sampled: int
    source_bytes: int
    """The input's size on disk or, for a table given in memory, there."""
    source_format: str | None = None
    files: int = 0
    memory_bytes: int
    """The whole table as Arrow, scaled from the sample."""
    fingerprint: str
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    """The paths or URLs as given. Empty for a table in memory."""
    loading_flags: list[str] = field(default_factory=list)
    """The command-line words that load the sources as the run did, such as `["--delimiter", ";"]`."""


@dataclass(frozen=True, kw_only=True)
class Environment:
    created: str
    formatlab: str
    python: str
    system: str
    processor: str
    cores: int
    memory_bytes: int | None
    disk_free_bytes: int | None
    libraries: dict[str, str]
    """Distribution to version."""


@dataclass(frozen=True, kw_only=True)
class Filter:
    columns: list[str]
    selectivity: float
    """The share of sampled rows that pass."""
    text: str | None = None
    """Only where the user typed it."""


@dataclass(frozen=True, kw_only=True)
class Method:
    command: str
    """Repeats the run."""
    threads: int
    cold: bool
    budget_seconds: float | None
    """None when every row was measured."""
    elapsed_seconds: float
    projections: list[list[str]]
    projection_chosen: bool = False
    """Whether formatlab chose the columns, because the user named none."""
    filters: list[Filter] = field(default_factory=list)
    readers: list[str] = field(default_factory=list)
    """The stock readers that the user asked for."""
    interrupted: bool = False


@dataclass(frozen=True, kw_only=True)
class Measure:
    """One operation on a file of `rows` rows and `file_bytes` bytes. A figure that was not measured is None."""

    seconds: list[float]
    cpu_seconds: list[float]
    rows: int
    file_bytes: int
    fixed_seconds: float = 0.0
    """What the operation costs on almost no rows, and so does not grow with them."""
    cache: Literal["warm", "cold"] = "warm"
    peak_memory_bytes: int | None = None
    bytes_read: int | None = None
    read_calls: int | None = None


@dataclass(frozen=True, kw_only=True)
class ReaderCheck:
    """What a stock reader made of a cell's file."""

    reader: str
    outcome: Literal["correct", "wrong", "cannot"]
    reason: str | None = None
    seconds: dict[str, list[float]] = field(default_factory=dict)
    """By task (`read`, `group_by`, `word_count`) on `rows` rows, for the readers that the user asked for."""
    rows: int = 0
    answers_agree: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Damage:
    """How often reading a damaged file ended in an error, the right data, or wrong data and no error."""

    kind: Literal["bit flip", "cut"]
    detected: int
    harmless: int
    silent: int


@dataclass(frozen=True, kw_only=True)
class Cell:
    format: str
    codec: str
    level: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """The write options that the experiment set."""
    settings: dict[str, Any] = field(default_factory=dict)
    """All write options in force, defaults included."""
    libraries: list[str] = field(default_factory=list)
    suffix: str = ""
    """What such a file's name ends in, such as `.csv.gz`."""
    columnar: bool = False
    container: bool = False
    """Whether the format compresses block by block, rather than as a whole file."""
    tuned: bool = False
    status: Literal["ok", "unsupported", "failed"]
    reason: str | None = None
    lossless: bool | None = None
    splittable: bool | None = None
    """By Hadoop."""
    pieces_read: int | None = None
    """How many pieces our own reader cut the file into and read."""
    rows_measured: int = 0
    size_bytes: int | None = None
    """For the whole input."""
    size_margin: float = 0.0
    """A fraction. 0 when every row was written."""
    shuffled_size_bytes: int | None = None
    column_bytes: dict[str, int] | None = None
    write: Measure | None = None
    read: Measure | None = None
    projection: Measure | None = None
    filter: Measure | None = None
    other_projections: list[Measure] = field(default_factory=list)
    other_filters: list[Measure] = field(default_factory=list)
    """For the second and later of `Method.projections` and `Method.filters`."""
    readers: list[ReaderCheck] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Evolution:
    """One read across a schema change, on made-up values."""

    format: str
    reader: str
    change: str
    direction: str
    outcome: Literal["correct", "error", "silent"]
    detail: str | None = None
    """The error or, for a silent outcome, an example of what was expected and what came."""
    remedy: str | None = None
    """Only one that was tried and gave the right values."""


@dataclass(frozen=True, kw_only=True)
class StockReader:
    name: str
    version: str
    calls: dict[str, str]
    """By format, how it was called."""
    startup_seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Tuning:
    plan: dict[str, Any]
    """The plan as its own file holds it."""
    rows: int
    """How many rows the steps were measured on."""
    steps: list[TuningStep]
    confirmed: bool
    """Whether it also won on rows that did not choose it. If not, the plan is plain zstd."""
    advice: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Results:
    version: int = VERSION
    dataset: Dataset
    environment: Environment
    method: Method
    cells: list[Cell]
    evolution: list[Evolution] = field(default_factory=list)
    stock_readers: list[StockReader] = field(default_factory=list)
    tuning: Tuning | None = None
    """With row order kept: the plan behind the tuned cell."""
    reordering: Tuning | None = None
    warnings: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """What was not measured, each with its reason."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write `results.json` into `folder`, and return its path."""
        with naming(os.fspath(folder)):
            Path(folder).mkdir(parents=True, exist_ok=True)
        save_json(self, path := Path(folder, FILE_NAME))
        return path

    def to_pandas(self) -> "pd.DataFrame":
        """One row a cell, with median times."""
        import pandas as pd

        from formatlab.experiments.summary import cell_rows

        return pd.DataFrame(cell_rows(self))


def load_results(folder: str | os.PathLike[str]) -> Results:
    """Open the `results.json` in `folder`, or that file itself."""
    path = Path(folder)
    return load_json(path / FILE_NAME if path.is_dir() else path, Results, VERSION)
