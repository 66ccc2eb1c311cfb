"""How a table lies in keys and values, and the header's metadata that records it."""

import base64
import json
from dataclasses import dataclass

import pyarrow as pa

from formatlab.codecs import CODECS
from formatlab.errors import DataError, UsageError, unknown
from formatlab.formats.sequencefile.cursor import damaged
from formatlab.formats.sequencefile.header import Header
from formatlab.formats.sequencefile.options import WriteOptions
from formatlab.formats.sequencefile.writables import LONG, NULL, TEXT, class_of, writable_of
from formatlab.limits import MAX_BLOCK_BYTES

PREFIX = "formatlab."


@dataclass(frozen=True)
class Contents:
    schema: pa.Schema
    key: str | None = None
    """The column in the keys. Without one they are row numbers."""
    value: str | None = None
    """The column in the values. Without one they are `rows`, or else empty."""
    rows: str | None = None
    """`csv` or `json`, where each value is a whole row."""

    @property
    def task_bytes(self) -> int:
        """The least data worth a task. Each column costs a few Python calls, so a wide table needs more."""
        return min(len(self.schema) << 13, 12 << 20)

    def classes(self) -> tuple[str, str]:
        key = LONG.type if self.key is None else self.schema.field(self.key).type
        value = (TEXT if self.rows else NULL).type if self.value is None else self.schema.field(self.value).type
        return class_of(key), class_of(value)

    def metadata(self) -> dict[str, str]:
        entries = {
            "columns": json.dumps(self.schema.names, ensure_ascii=False),  # for readers without Arrow
            # Arrow's IPC form, under zlib for the sake of its checksum.
            "schema": base64.b64encode(CODECS["deflate"].at().compress(self.schema.serialize())).decode(),
            "key": self.key,
            "value": self.value,
            "rows": self.rows,
        }
        return {PREFIX + name: text for name, text in entries.items() if text is not None}


def contents_to_write(schema: pa.Schema, options: WriteOptions) -> Contents:
    if options.whole_rows:
        return Contents(schema, rows="json" if any(map(pa.types.is_nested, schema.types)) else "csv")
    chosen = [name for name in (options.key, options.value) if name is not None]
    for name in chosen:
        if name not in schema.names:
            raise UsageError(unknown("column", name, schema.names))
    if options.key == options.value:
        raise UsageError(f"key and value both name the column {options.key!r}; leave one of them out")
    if len(schema) > len(chosen):
        other = next((name for name in schema.names if name not in chosen), chosen[0])
        raise UsageError(
            f"the column {other!r} is neither the key nor the value, and would be lost;"
            " select only those columns, or leave out key and value to store whole rows"
        )
    return Contents(schema, options.key, options.value)


def contents_of(header: Header) -> Contents:
    """What our own metadata says, or else the two columns `key` and `value`."""
    stored, key, value, rows = (header.metadata.get(PREFIX + name) for name in ("schema", "key", "value", "rows"))
    if stored is None:
        types = {"key": writable_of(header.key_class).type, "value": writable_of(header.value_class).type}
        return Contents(pa.schema(types), "key", "value")
    try:
        serialized = CODECS["deflate"].decompress(base64.b64decode(stored), MAX_BLOCK_BYTES)
        contents = Contents(pa.ipc.read_schema(pa.py_buffer(serialized)), key, value, rows)
        if _fits(contents, header):
            return contents
    except (DataError, pa.ArrowException, OSError, ValueError):
        pass
    raise damaged(0, "the schema in the header is unreadable, or does not fit the key and value classes")


def _fits(contents: Contents, header: Header) -> bool:
    chosen = sorted(name for name in (contents.key, contents.value) if name is not None)
    if contents.rows is None:
        complete = chosen == sorted(contents.schema.names)
    else:
        complete = contents.rows in ("csv", "json") and not chosen
    return complete and contents.classes() == (header.key_class, header.value_class)
