from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Storage:
    """What a format can hold."""

    holds: Callable[[pa.DataType], bool]
    """Whether its reader gives this very type back. Only the outermost level is judged: children are asked apart."""
    keeps_required: bool = True
    """Whether `not null` survives."""
