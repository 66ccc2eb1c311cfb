"""`inspect`: what a file holds and how it is built."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from formatlab.codecs import CODECS
from formatlab.io.dataset import Dataset
from formatlab.io.failures import naming
from formatlab.io.reading import make_request
from formatlab.io.recognise import open_piece
from formatlab.io.sources import Source, find_pieces


@dataclass(frozen=True)
class Inspection:
    """Several files are added up, and where they differ their formats and codecs are listed with commas."""

    format: str
    codec: str
    files: int
    bytes: int
    rows: int
    blocks: int | None
    """Row groups, stripes or blocks. None for a format without any."""
    splittable: bool
    """By Hadoop."""
    schema: pa.Schema
    column_bytes: Mapping[str, int] | None
    """Stored size by column, in columnar formats."""
    details: Mapping[str, str]


def inspect(source: Source, *, storage_options: Mapping[str, Any] | None = None, **options: Any) -> Inspection:
    """Describe `source`. Takes the arguments of `read`. Rows are read only where no footer counts them."""
    request = make_request(**options)
    dataset = Dataset(find_pieces(source, storage_options), request)
    formats, layouts, splittable = [], [], True
    for piece in dataset.pieces:
        with naming(piece.name), open_piece(piece, request.format, request.options) as opened:
            formats.append(opened.format.name)
            layouts.append(opened.reader.layout())
            codec = opened.input.codec if opened.format.row_file else CODECS["none"]
            splittable &= opened.format.splittable(codec) and not opened.unpacked
    request = replace(request, filter=())
    schema = Dataset(dataset.pieces, request).scan().schema
    counted = [layout.rows for layout in layouts if layout.rows is not None]
    whole = len(counted) == len(layouts) and not any(piece.span for piece in dataset.pieces)
    blocks = [layout.blocks for layout in layouts if layout.blocks is not None]
    sizes: Counter[str] = Counter()
    for layout in layouts:
        sizes.update(layout.column_bytes or {})
    return Inspection(
        format=", ".join(dict.fromkeys(formats)),
        codec=", ".join(dict.fromkeys(layout.codec for layout in layouts)),
        files=len(layouts),
        bytes=sum(piece.size() for piece in dataset.pieces),
        rows=sum(counted) if whole else sum(map(len, Dataset(dataset.pieces, replace(request, columns=())).scan())),
        blocks=sum(blocks) if blocks else None,
        splittable=splittable,
        schema=schema,
        column_bytes=dict(sizes) or None,
        details=layouts[0].details,
    )
