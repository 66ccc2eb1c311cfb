"""Plain text and logs."""

import codecs

import numpy as np

from formatlab.formats.text.blocks import Block, Text
from formatlab.formats.text.cells import BARE, Cells
from formatlab.formats.text.machine import CR, LF
from formatlab.formats.text.shapes import Shape, Split


class Lines(Shape):
    """One column that holds every line, the empty ones too."""

    names = ("line",)
    typed = False

    def __init__(self, text: Text) -> None:
        self.start = len(codecs.BOM_UTF8) * text.top(4).startswith(codecs.BOM_UTF8)

    def split(self, block: Block, wanted: frozenset[str] | None, literal: bool) -> Split:
        data = block.data[: block.size + 1]  # the seal ends an unfinished last line
        breaks = np.flatnonzero((data == LF) | (data == CR))
        paired = (data[breaks] == LF) & (data[breaks - 1] == CR)
        stops = breaks[~paired]
        starts = np.concatenate(([0], stops + 1 + np.append(paired[1:], False)[~paired]))[:-1]
        spans = (BARE << 60 | (stops - starts) << 30 | starts)[starts < block.size]
        return Split(
            {"line": Cells(block.data, spans, False)} if wanted is None or "line" in wanted else {}, len(spans)
        )
