"""The files of a table as one row of bytes: where it can be cut, and how many rows a cut holds."""

import io
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

import pyarrow as pa

from formatlab.codecs.streams import open_reader
from formatlab.experiments.counting import CountingFile
from formatlab.formats import Query, Span
from formatlab.io.failures import naming
from formatlab.io.piece_reader import Request
from formatlab.io.recognise import Opened, open_piece
from formatlab.io.sources import Piece

_MOST_FOOTERS = 500
_PROBE_BYTES = 16 << 20
"""How much compressed text is unpacked to estimate its rows."""


class Extent:
    def __init__(self, pieces: list[Piece], request: Request) -> None:
        self._request = request
        with naming(pieces[0].name), open_piece(pieces[0], request.format, request.options) as opened:
            self.format = opened.format
            self.plain_text = opened.format.row_file and opened.input.codec.name == "none" and not opened.unpacked
            if opened.unpacked and len(pieces) == 1:  # unpack it once, not for every run
                pieces = [replace(pieces[0], file=opened.input.file, format=opened.format.name, name=_bare(opened))]
        self.pieces = pieces
        self._ends = list(accumulate(piece.size() for piece in pieces))
        self.size = self._ends[-1]

    def stated_rows(self) -> int | None:
        """The rows that the footers state, if every file has one and there are not too many to open."""
        total = 0
        for piece in self.pieces if len(self.pieces) <= _MOST_FOOTERS else ():
            with naming(piece.name), open_piece(piece, self._request.format, self._request.options) as opened:
                if piece.span or (rows := opened.reader.rows()) is None:
                    return None
            total += rows
        return total or None

    def cut(self, start: int, length: int) -> tuple[list[Piece], int]:
        """Pieces from the first boundary at or after `start` that cover `length` bytes, and where they stop."""
        pieces: list[Piece] = []
        while start < self.size and length > 0:
            index = bisect_right(self._ends, start)
            origin = self._ends[index - 1] if index else 0
            size = self._ends[index] - origin
            span = self._span(self.pieces[index], size, start - origin, length)
            if span.start < span.stop:
                pieces.append(self.pieces[index] if span == (0, size) else replace(self.pieces[index], span=span))
            start, length = origin + span.stop, length - (span.stop - span.start)
        return pieces, start

    def _span(self, piece: Piece, size: int, offset: int, length: int) -> Span:
        if offset == 0 and length >= size:
            return Span(0, size)
        with naming(piece.name), open_piece(piece, self._request.format, self._request.options) as opened:
            if opened.unpacked or opened.input.codec.name != "none" or piece.span:
                return Span(size if offset else 0, size)
            start = opened.reader.boundary(offset, exact=False) if offset else 0
            return Span(start, opened.reader.boundary(start + length, exact=False) if start + length < size else size)

    def rows_in(self, piece: Piece) -> float:
        """The rows of a piece that is too long to read: counted without decoding, or estimated if it is compressed."""
        with naming(piece.name), open_piece(piece, self._request.format, self._request.options) as opened:
            if opened.input.codec.name == "none":
                stated = None if piece.span else opened.reader.rows()
                return stated or _count(opened, piece.span)
            text, packed_bytes = _unpack_start(opened)
            start = Piece(_bare(opened), file=io.BytesIO(text), format=opened.format.name)
            with open_piece(start, None, self._request.options) as plain:
                stop = plain.reader.boundary(len(text) // 2)
                return _count(plain, Span(0, stop)) * len(text) / stop * opened.input.size / packed_bytes


def disk_bytes(piece: Piece) -> int:
    return piece.span.stop - piece.span.start if piece.span else piece.size()


def _bare(opened: Opened) -> str:
    """A name whose suffix claims no codec."""
    return f"{opened.input.name} (unpacked)"


def _count(opened: Opened, span: Span | None) -> int:
    return sum(batch.num_rows for batch in opened.reader.scan(Query(columns=frozenset(), span=span)))


def _unpack_start(opened: Opened) -> tuple[bytes, int]:
    """The start of a compressed file, and its stored size. It ends where the decoder asks for more input."""
    file = CountingFile(opened.input.file.get_stream(0, opened.input.size))
    stream = open_reader(opened.input.codec, pa.PythonFile(file, "r"))
    parts: list[bytes] = []
    unpacked = 0
    while True:
        consumed, part = file.bytes, bytes(stream.read(1 << 16))
        if not part or (unpacked >= _PROBE_BYTES and file.bytes > consumed) or unpacked >= 16 * _PROBE_BYTES:
            return b"".join(parts), consumed
        parts.append(part)
        unpacked += len(part)
