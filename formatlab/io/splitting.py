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
from formatlab.schema.resolver import Resolver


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
    if isinstance(size, str) or size < 1:
        raise UsageError(f"the size of a split is a number of bytes from 1, and cannot be {size!r}")
    if misplaced := options.keys() & {"columns", "filter", "head"}:
        raise UsageError(f"splits takes no {min(misplaced)}=; give it to read, with each piece")
    files = find_pieces(source, storage_options)
    if any(file.file is not None for file in files):
        raise UsageError("another process cannot read an open file or a pipe; give splits a path or a URL")
    request = make_request(format=format, schema=schema, types=types, **options)
    dataset = Dataset(files, request)
    pieces: list[Piece] = []
    for file, expected in zip(dataset.pieces, dataset.schemas()[1], strict=True):
        whole = replace(
            file,
            format=format or file.format,
            options={**file.options, **request.options},
            schema=expected,
            in_union=schema is None and (file.schema is None or file.in_union),
            resolver=file.resolver if request.resolver == Resolver() else request.resolver,
        )
        pieces += (replace(whole, span=span) for span in _spans(whole, int(size)))
    return pieces


def _spans(file: Piece, size: int) -> Iterator[Span | None]:
    with naming(file.name), open_piece(file, None, {}) as opened:
        start, end = file.span or (0, opened.input.size)
        if opened.unpacked or size >= end - start:
            yield file.span
            return
        while start < end:
            stop = min(opened.reader.boundary(start + size), end) if start + size < end else end
            yield Span(start, stop)
            start = stop
