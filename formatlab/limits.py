"""The stated limits. Input past one of them is refused before it costs memory or time."""

MAX_BLOCK_BYTES = 512 << 20
"""One block or record of a file, decompressed."""

MAX_EXPANSION = 500
"""How many times its packed size a file may be that is unpacked to disk, once it is larger than a block."""

MAX_EMPTY_VALUES = 1 << 24
"""Values in one block that take no bytes (nulls, empty records), so that no size bounds their count."""

MAX_DEPTH = 48
"""Levels of lists, maps, structs and unions inside one column."""

MAX_COLUMNS = 100_000
"""Fields in one schema, nested ones included."""
