"""`splits`: a table as pieces that other processes can read on their own."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from formatlab.errors import UsageError
from formatlab.formats import Span
from formatlab.io.dataset import Dataset
from formatlab.io.failures import naming
from formatlab.io.reading import make_request
from formatlab.io.recognise import open_piece
from formatlab.io.sources import Piece, Source, find_pieces


def splits(
    source: Source,
    size: int = 128 << 20,
    *,
    format: str | None = None,
    schema: Any = None,
    types: Mapping[str, Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Piece]:
    """Cut `source` into picklable pieces of about `size` bytes, which together give every row exactly once.

    `read(piece)` reads one, and all give the same schema. For text without a `schema`, that takes one pass here.
    A file that cannot be split is one piece.
    """
    if size < 1:
        raise UsageError("the size of a split must be at least one byte")
    files = find_pieces(source, storage_options)
    if any(file.file is not None for file in files):
        raise UsageError("another process cannot read an open file or a pipe; give splits a path or a URL")
    dataset = Dataset(files, make_request(format=format, schema=schema, types=types, **options))
    return [
        replace(file, span=span, format=format, options=options, schema=expected, in_union=schema is None)
        for file, expected in zip(dataset.pieces, dataset.schemas()[1], strict=True)
        for span in _spans(file, size, format, options)
    ]


def _spans(file: Piece, size: int, format: str | None, options: Mapping[str, object]) -> Iterator[Span | None]:
    with naming(file.name), open_piece(file, format, options) as opened:
        start, end = 0, opened.input.size
        if opened.unpacked or size >= end:
            yield file.span
            return
        while start < end:
            stop = opened.reader.boundary(start + size) if start + size < end else end
            yield Span(start, stop)
            start = stop
