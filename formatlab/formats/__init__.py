"""Record batches to an open file and back: a module or sub-package for each format."""

from formatlab.formats.base import Format, Input, Layout, Misfit, Query, Reader, Span, Writer
from formatlab.registry import Registry

__all__ = ["FORMATS", "Format", "Input", "Layout", "Misfit", "Query", "Reader", "Span", "Writer"]

FORMATS: Registry[Format] = Registry(
    "format",
    {
        "csv": "formatlab.formats.text:CSV",
        "jsonl": "formatlab.formats.text:JSONL",
        "sequencefile": "formatlab.formats.sequencefile:FORMAT",
        "avro": "formatlab.formats.avro:FORMAT",
        "parquet": "formatlab.formats.parquet:FORMAT",
        "orc": "formatlab.formats.orc:FORMAT",
        "arrow": "formatlab.formats.arrow:FORMAT",
        "json": "formatlab.formats.text:JSON",
        "excel": "formatlab.formats.text:EXCEL",
        "lines": "formatlab.formats.text:LINES",
    },
    aliases={"tsv": "csv", "ndjson": "jsonl", "seq": "sequencefile", "feather": "arrow", "xlsx": "excel"},
)
