"""Which reading libraries there are."""

from collections.abc import Iterable
from importlib import metadata
from importlib.util import find_spec

from formatlab import __version__
from formatlab.errors import UsageError, unknown
from formatlab.experiments.readers.base import Library
from formatlab.experiments.readers.duckdb import DuckDB
from formatlab.experiments.readers.fastavro import Fastavro
from formatlab.experiments.readers.own import Own
from formatlab.experiments.readers.pandas import Pandas
from formatlab.experiments.readers.polars import Polars
from formatlab.experiments.readers.pyarrow import PyArrow
from formatlab.experiments.readers.spark import Spark
from formatlab.experiments.results import StockReader

_ALL: tuple[type[Library], ...] = (Own, PyArrow, Pandas, DuckDB, Fastavro, Polars, Spark)
LIBRARIES = {library.name: library for library in _ALL}


def chosen_libraries(names: Iterable[str]) -> list[type[Library]]:
    """The libraries that a user named, or a `UsageError` for one that is unknown or not installed."""
    chosen = []
    for name in [names] if isinstance(names, str) else names:
        if (library := LIBRARIES.get(name.lower().replace("pyspark", "spark"))) is None:
            raise UsageError(unknown("reader", name, LIBRARIES))
        if not _installed(library):
            raise UsageError(f"the reader {library.name} is not installed; run: pip install {_distribution(library)}")
        chosen.append(library)
    return list(dict.fromkeys(chosen))


def usual_libraries(asked: Iterable[str] = ()) -> list[type[Library]]:
    """The installed libraries that start quickly, and the ones that were asked for."""
    chosen = chosen_libraries(asked)
    return [each for each in LIBRARIES.values() if each in chosen or (not each.slow_start and _installed(each))]


def describe(library: type[Library], startup_seconds: float | None = None) -> StockReader:
    version = metadata.version(_distribution(library)) if library.stock else __version__
    return StockReader(name=library.name, version=version, calls=dict(library.calls), startup_seconds=startup_seconds)


def _distribution(library: type[Library]) -> str:
    return library.distribution or library.name


def _installed(library: type[Library]) -> bool:
    return find_spec(_distribution(library)) is not None
