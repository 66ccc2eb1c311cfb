"""formatlab: measure your data in every file format and codec, and read and write them all.

The public names are imported on first use, so that `import formatlab` costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from formatlab.errors import (
    DataError,
    FileError,
    FormatlabError,
    LimitError,
    Note,
    SchemaError,
    UnsupportedError,
    UsageError,
)

if TYPE_CHECKING:
    from formatlab.experiments.evolution import check_evolution
    from formatlab.experiments.results import Results, load_results
    from formatlab.experiments.running import run
    from formatlab.experiments.tuning import tune
    from formatlab.io.converting import convert
    from formatlab.io.inspecting import inspect
    from formatlab.io.plan import Plan, load_plan
    from formatlab.io.reading import read, scan
    from formatlab.io.splitting import splits
    from formatlab.io.writing import open_writer, write
    from formatlab.reports import recommend, report

__version__ = "0.1.0"

_HOMES = {
    "read": "io.reading",
    "scan": "io.reading",
    "write": "io.writing",
    "open_writer": "io.writing",
    "splits": "io.splitting",
    "convert": "io.converting",
    "inspect": "io.inspecting",
    "Plan": "io.plan",
    "load_plan": "io.plan",
    "run": "experiments.running",
    "Results": "experiments.results",
    "load_results": "experiments.results",
    "tune": "experiments.tuning",
    "check_evolution": "experiments.evolution",
    "recommend": "reports",
    "report": "reports",
}

__all__ = [
    "DataError",
    "FileError",
    "FormatlabError",
    "LimitError",
    "Note",
    "Plan",
    "Results",
    "SchemaError",
    "UnsupportedError",
    "UsageError",
    "check_evolution",
    "convert",
    "inspect",
    "load_plan",
    "load_results",
    "open_writer",
    "read",
    "recommend",
    "report",
    "run",
    "scan",
    "splits",
    "tune",
    "write",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'formatlab' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"formatlab.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
