"""How long this process has spent compiling kernels, which no budget counts."""

from functools import cache
from typing import Any


@cache
def _timer() -> Any:
    from numba.core import event

    event.register("numba:compile", timer := event.TimingListener())
    return timer


def compile_seconds() -> float:
    """Counted from the first call. Loading a compiled kernel from the cache does not count."""
    return float(_timer().duration) if _timer().done else 0.0
