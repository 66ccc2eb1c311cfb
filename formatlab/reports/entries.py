"""Cells as they are compared: named, and with every figure scaled to the whole input."""

from collections import Counter
from dataclasses import dataclass
from functools import cache

from formatlab.errors import FormatlabError
from formatlab.experiments.results import Cell, Evolution, Measure, Results
from formatlab.experiments.statistics import Estimate, bytes_for, estimate
from formatlab.formats import FORMATS
from formatlab.reports import words

OWN_READER = "formatlab"
LEAST_CALL_BYTES = 1e6
"""What a call is taken to fetch at least, of the bytes that scaling adds."""


@dataclass(frozen=True)
class Work:
    """One operation on the whole input."""

    time: Estimate
    bytes: float | None
    calls: float | None
    scaled: bool
    """Whether it was measured on fewer rows."""
    measure: Measure

    @property
    def time_text(self) -> str:
        return words.marked(words.duration(self.time.median), self.scaled)

    @property
    def bytes_text(self) -> str:
        return words.marked(words.size(self.bytes), self.scaled)


@dataclass(frozen=True, eq=False)
class Entry:
    """A cell that was written and read."""

    cell: Cell
    label: str
    size: int
    size_estimated: bool
    write: Work | None
    read: Work | None
    projection: Work | None
    filter: Work | None
    shortfall: float
    """How many times more rows the longest-measured cell had. With as many, its peak memory might grow that much."""
    failing_readers: list[str] | None
    """The run's stock readers that do not read it correctly. None unless all of them tried."""
    silent_share: float | None
    """Of the stock readers' reads of its format across a schema change. 1 if only other formats were tried."""

    @property
    def few_rows(self) -> bool:
        return self.shortfall > 2

    @property
    def size_text(self) -> str:
        return words.marked(words.size(self.size), self.size_estimated)


@cache
def title_of(format: str) -> str:
    try:
        return FORMATS[format].title
    except FormatlabError:  # a plug-in of the machine that measured
        return format


def option_text(name: str, value: object) -> str:
    return f"{name}={str(value).lower() if isinstance(value, bool) else value}"


def codec_text(codec: str) -> str:
    return "uncompressed" if codec == "none" else codec


def variant_of(cell: Cell) -> tuple[str, ...]:
    """What sets a cell apart from others of its format and codec. A plan's options are too many to show."""
    return ("tuned",) if cell.tuned else tuple(option_text(name, value) for name, value in cell.options.items())


def label_of(cell: Cell, *, level: bool = True) -> str:
    """Such as `Parquet zstd:9 row_group_rows=1000`."""
    codec = codec_text(cell.codec) + (f":{cell.level}" if level and cell.level is not None else "")
    return " ".join([title_of(cell.format), codec, *variant_of(cell)])


def stock_reads(results: Results) -> list[Evolution]:
    """A format is judged by other libraries' readers, not by what formatlab adds."""
    return [read for read in results.evolution if read.reader != OWN_READER]


def checked_readers(results: Results) -> list[str]:
    names = (check.reader for cell in results.cells for check in cell.readers)
    return [name for name in dict.fromkeys(names) if name != OWN_READER]


def scaled_work(measure: Measure | None, size: int, rows: int) -> Work | None:
    if measure is None or not measure.seconds:
        return None
    fetched = bytes_for(measure, size)
    calls: float | None = measure.read_calls
    if calls and fetched and measure.bytes_read:  # on a short file, most calls are a fixed cost
        calls += (fetched - measure.bytes_read) / max(measure.bytes_read / calls, LEAST_CALL_BYTES)
    return Work(estimate(measure, rows), fetched, calls, scaled=measure.rows != rows, measure=measure)


def entries_of(results: Results) -> list[Entry]:
    rows, readers, reads = results.dataset.rows, checked_readers(results), stock_reads(results)
    tried = Counter(read.format for read in reads)
    silent = Counter(read.format for read in reads if read.outcome == "silent")
    cells = [cell for cell in results.cells if cell.status == "ok" and cell.size_bytes is not None]
    namesakes = Counter(label_of(cell, level=False) for cell in cells)
    most_rows = max((cell.rows_measured for cell in cells), default=0)
    entries = []
    for cell in cells:
        size = cell.size_bytes or 0
        outcomes = {check.reader: check.outcome for check in cell.readers}
        checked = readers and outcomes.keys() >= set(readers)
        share = silent[cell.format] / tried[cell.format] if tried[cell.format] else 1.0
        entries.append(
            Entry(
                cell=cell,
                label=label_of(cell, level=namesakes[label_of(cell, level=False)] > 1),
                size=size,
                size_estimated=cell.size_margin > 0 or results.dataset.rows_estimated,
                write=scaled_work(cell.write, size, rows),
                read=scaled_work(cell.read, size, rows),
                projection=scaled_work(cell.projection, size, rows),
                filter=scaled_work(cell.filter, size, rows),
                shortfall=most_rows / cell.rows_measured if cell.rows_measured else 1.0,
                failing_readers=[name for name in readers if outcomes[name] != "correct"] if checked else None,
                silent_share=share if reads else None,
            )
        )
    return entries
