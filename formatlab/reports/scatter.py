"""The geometry of a scatter chart: its axes, its Pareto front, and labels that cover nothing."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from formatlab.reports import words

# In pixels. A letter's width is a generous mean for the chart's font.
_LETTER, _LINE, _MARK, _GAP = 6.4, 14, 5, 10


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    group: str
    label: str
    about: str
    eligible: bool = True
    chosen: bool = False


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    pixels: int

    @classmethod
    def around(cls, values: Sequence[float], pixels: int) -> Self:
        """With more room at the low end, where the front and its labels are."""
        span = max(max(values) / min(values), 10)
        return cls(min(values) / span**0.16, max(values) * span**0.07, pixels)

    def place(self, value: float) -> float:
        return self.pixels * math.log(value / self.low) / math.log(self.high / self.low)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: Self) -> bool:
        apart = self.right < other.left or other.right < self.left
        return not (apart or self.bottom < other.top or other.bottom < self.top)


def pareto_front(points: Sequence[Point]) -> list[Point]:
    """The points that no other beats on both axes, from left to right."""
    front: list[Point] = []
    for point in sorted(points, key=lambda point: (point.x, point.y)):
        if not front or point.y < front[-1].y:
            front.append(point)
    return front


def place_labels(
    named: Sequence[Point], points: Sequence[Point], front: Sequence[Point], across: Axis, up: Axis
) -> list[tuple[str, float, float]]:
    """Each label's text, left edge and middle. One that finds no free place beside its point is left out."""

    def at(point: Point) -> tuple[float, float]:
        return across.place(point.x), up.pixels - up.place(point.y)

    def around(x: float, y: float, radius: float) -> Box:
        return Box(x - radius, y - radius, x + radius, y + radius)

    taken = [around(*at(point), 2 * _MARK if point.chosen else _MARK) for point in points]
    for (x0, y0), (x1, y1) in itertools.pairwise(map(at, front)):
        taken += [around(x0 + (x1 - x0) * step / 40, y0 + (y1 - y0) * step / 40, 0) for step in range(40)]
    labels = []
    rings = [at(point) for point in points if point.chosen]
    for point in named:
        if not point.chosen and any(math.dist(at(point), ring) < 4 * _MARK for ring in rings):
            continue  # its label would pass for the ring's
        for text, box in _candidates(point, *at(point)):
            inside = box.left >= 0 and box.top >= 0 and box.right <= across.pixels and box.bottom <= up.pixels
            if inside and not any(box.meets(other) for other in taken):
                taken.append(box._replace(left=box.left - _GAP, right=box.right + _GAP))
                labels.append((text, box.left, box.top + _LINE / 2))
                break
    return labels


def _candidates(point: Point, x: float, y: float) -> Iterator[tuple[str, Box]]:
    """Best first. Where room is short, the label goes without its group, which the point's mark shows."""
    gap = (2 * _MARK if point.chosen else _MARK) + 2
    below, above = y + gap + _LINE / 2, y - gap - _LINE / 2
    for label in (point.label, point.label.removeprefix(f"{point.group} ")):
        text = words.shortened(words.visible(label), 28)
        width = _LETTER * sum(1 if letter.isascii() else 2 for letter in text)
        places = [(left, y + shift) for shift in (0, -_MARK, _MARK) for left in (x - gap - width, x + gap)]
        if label == point.label:  # above or below, a short one could pass for a neighbour's
            places += [(x - width * share, middle) for middle in (below, above) for share in (0.5, 0.75, 1, 0.25, 0)]
        for left, middle in places:
            yield text, Box(left, middle - _LINE / 2, left + width, middle + _LINE / 2)
