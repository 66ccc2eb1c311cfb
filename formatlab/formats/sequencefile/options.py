"""What a caller can choose when reading or writing a SequenceFile."""

from dataclasses import dataclass
from typing import Literal

from formatlab.errors import UsageError
from formatlab.limits import MAX_BLOCK_BYTES


@dataclass(frozen=True)
class ReadOptions:
    binary_text: bool = False
    """Read Text keys and values as bytes. Hadoop does not check that Text is UTF-8, and some jobs rely on that."""


@dataclass(frozen=True)
class WriteOptions:
    key: str | None = None
    """The column to write as the key. Without one, the key is the row number."""
    value: str | None = None
    """The column to write as the value. With neither column, the value is the whole row as a line of Text."""
    granularity: Literal["block", "record"] = "block"
    """What is compressed at a time: many records, or each value alone."""
    block_size: int = 1 << 20
    """About how many bytes of keys and values, before compression, lie between two sync markers."""

    def __post_init__(self) -> None:
        if not 0 < self.block_size <= MAX_BLOCK_BYTES // 4:
            raise UsageError(f"block_size is {self.block_size:,}; choose 1 to {MAX_BLOCK_BYTES // 4:,} bytes")

    @property
    def whole_rows(self) -> bool:
        return self.key is None and self.value is None
