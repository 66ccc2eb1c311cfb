"""What several test modules share."""

from pathlib import Path

import pytest

import formatlab as fl
from formatlab.codecs import CODECS
from formatlab.formats import FORMATS
from formatlab.io.recognise import by_name
from formatlab.schema.compare import difference

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
"""Other projects' files and real tables. They lie beside the checkout, where they exist at all."""

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")

WRITABLE = [each.name for each in FORMATS if each.writer]
SMALL_BLOCKS = {
    "sequencefile": {"block_size": 20_000},
    "avro": {"block_size": 20_000},
    "parquet": {"row_group_size": 3_000},
    "orc": {"stripe_size": 20_000, "compression_block_size": 1 << 16},
    "arrow": {"block_size": 50_000},
}
"""Write options that give a small table many blocks."""


def file_name(name, codec="none"):
    return f"table{FORMATS[name].suffixes[0]}{CODECS[codec].suffix if FORMATS[name].row_file else ''}"


def round_trip(table, path, columns=None, **options):
    """Write and read back, giving the schema only to a format that has none."""
    fl.write(table, path, **options)
    schemaless = not by_name(str(path))[0].has_schema
    return fl.read(path, columns=columns, schema=table.schema if schemaless else None)


def assert_same(expected, actual):
    actual.validate(full=True)
    assert difference(expected, actual) is None
