"""Sharing out a run's seconds."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    seconds: float | None
    """None for no limit."""
    started: float
    excused: Callable[[], float] = float
    """The seconds so far that do not count."""
    clock: Callable[[], float] = time.monotonic

    def elapsed(self) -> float:
        return self.clock() - self.started - self.excused()

    def left(self) -> float:
        return math.inf if self.seconds is None else max(self.seconds - self.elapsed(), 0.0)

    def deadline(self, share: float) -> float | None:
        """The clock's reading when this share of the remaining time has gone."""
        return None if self.seconds is None else self.clock() + share * self.left()

    def timeout(self, expected: float) -> float:
        """When to take a call for hung."""
        return 600 + 20 * expected if self.seconds is None else max(3 * expected, self.seconds / 5, 5.0)


def share_out(seconds: float, needs: Sequence[float], weights: Sequence[float]) -> list[float]:
    """Shares in proportion to the weights, except that what one does not need goes to the others."""
    shares, weight_left = list(needs), float(sum(weights))
    for index in sorted(range(len(needs)), key=lambda index: needs[index] / weights[index]):
        shares[index] = min(needs[index], max(seconds, 0.0) * weights[index] / weight_left)
        seconds, weight_left = seconds - shares[index], weight_left - weights[index]
    return shares
