"""JSON and JSON Lines."""

import re
from dataclasses import replace

import numpy as np

from formatlab.formats.text.blocks import Block, Text
from formatlab.formats.text.cells import Flaw
from formatlab.formats.text.machine import CLOSE_ARRAY, SPACE
from formatlab.formats.text.shapes import Shape, Split
from formatlab.formats.text.syntax.json import Members, seek_object


class Objects(Shape):
    """JSON objects: one a line, spread over lines, or in one array."""

    def __init__(self, text: Text) -> None:
        top = text.top(1 << 16)
        opening = re.match(rb"(?:\xef\xbb\xbf)?\s*(\[?)", top)
        assert opening
        self.start, self._array = opening.end(), bool(opening[1])
        lines = [line.strip() for line in top[self.start :].split(b"\n", 20)[:-1]]
        whole = all(line.startswith(b"{") and line.endswith(b"}") for line in lines if line)
        first = top[self.start :].partition(b"\n" if whole and not self._array else b"}")[0]
        self.weight = 4 * first.count(b'":')  # a key takes more room than its value
        self.splittable = not self._array and whole and (bool(lines) or b"\r" not in top)
        self.details = {"records": "an array" if self._array else "one a line" if whole else "several lines each"}

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        return super().seek(data, size, target) if self.splittable else seek_object(data, size, target)

    def split(self, block: Block, wanted: frozenset[str] | None, literal: bool) -> Split:
        if self._array and block.last:
            end = block.size - 1 - int(np.argmax(block.data[: block.size][::-1] > SPACE)) if block.size else 0
            if block.data[end] != CLOSE_ARRAY:
                raise Flaw(end, "the JSON array never closes; the file may be cut short")
            block = replace(block.cut(end), last=False)
        members = Members(block.data, block.size, None)
        return Split(members.columns(wanted), members.rows)
