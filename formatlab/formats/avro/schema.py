"""An Avro schema as a tree of nodes, each with the Arrow type that it is read as."""

import json
import struct
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import pyarrow as pa

from formatlab.errors import DataError, LimitError, SchemaError
from formatlab.limits import MAX_BLOCK_BYTES, MAX_COLUMNS, MAX_DEPTH

# Attributes for what Arrow says and Avro cannot. Other readers ignore them.
NAME = "formatlab.name"
METADATA = "formatlab.metadata"
NULLABLE = "formatlab.nullable"
BITS = "formatlab.bits"

PRIMITIVES = {
    "null": pa.null(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "string": pa.string(),
}
TEMPORAL = {
    ("int", "date"): pa.date32(),
    ("int", "time-millis"): pa.time32("ms"),
    ("long", "time-micros"): pa.time64("us"),
    **{
        ("long", f"{prefix}timestamp-{word}"): pa.timestamp(unit, zone)
        for prefix, zone in (("", "UTC"), ("local-", None))
        for word, unit in (("millis", "ms"), ("micros", "us"), ("nanos", "ns"))
    },
}
MAX_BRANCHES = 127
_MAX_NAME_LENGTH = 256 * MAX_COLUMNS


@dataclass(frozen=True, eq=False)
class Node:
    """One Avro type. A map has one child, a record of key and value, because its bytes are those of such an array."""

    kind: str
    """Avro's word: `long`, `fixed`, `record`, `union` and so on."""
    type: pa.DataType
    children: tuple["Node", ...] = ()
    name: str = ""
    """What it is called as the branch of a union."""
    size: int = 0
    """Of a fixed."""
    symbols: tuple[str, ...] = ()
    default: Any = None
    """What an enum reads an unknown symbol as."""
    declarations: tuple[dict[str, Any], ...] = ()
    """A record's fields as the schema gives them."""
    index: int | None = None
    null_index: int | None = None
    """A union of one type, or of one type and null, is that type's node with the indices of its branches."""

    @cached_property
    def count(self) -> int:
        """The nodes below this one. A named type counts as often as it is used."""
        return sum(child.count + 1 for child in self.children)

    @cached_property
    def name_length(self) -> int:
        """Of all the names below this node, counted in the same way."""
        return sum(len(self.type.field(i).name) + child.name_length for i, child in enumerate(self.children))

    @cached_property
    def depth(self) -> int:
        return max((child.depth + (self.kind != "map") for child in self.children), default=0)

    @cached_property
    def dictionary(self) -> pa.Array:
        """An enum's symbols. Never empty, because the slots under a null record point at the first one."""
        symbols = [symbol.encode() for symbol in self.symbols or ("",)]
        offsets = struct.pack(f"<{len(symbols) + 1}i", 0, *accumulate(map(len, symbols)))
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(symbols))]
        return pa.Array.from_buffers(pa.string(), len(symbols), buffers)


def parse(schema: Any) -> Node:
    """The record of a table's columns. Any other top level becomes the one column `value`."""
    return _guarded(lambda: schema)


@lru_cache(maxsize=8)
def parse_json(text: bytes) -> Node:
    """Remembered, because the files of a folder mostly share one schema."""
    return _guarded(lambda: json.loads(text, strict=False))


def _guarded(load: Callable[[], Any]) -> Node:
    try:
        root = _Parser().node(load(), "")
        if root.kind != "record" or root.index is not None:
            root = _checked(Node("record", pa.struct([_field("value", root, {})]), (root,)))
    except RecursionError:
        raise _too_deep() from None
    except KeyError as error:
        raise _invalid(f"it lacks the attribute {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise _invalid(str(error)[:200]) from None
    return root


def _invalid(cause: str) -> DataError:
    return DataError(f"the Avro schema is not valid: {cause}; correct the schema, or restore the file from a copy")


def _too_deep() -> LimitError:
    return LimitError(f"the Avro schema is nested past the limit of {MAX_DEPTH} levels; flatten the data")


def _checked(node: Node) -> Node:
    """Called on the way up, so a schema that doubles at each level is refused before it is ever spelt out."""
    if node.depth > MAX_DEPTH + 1:
        raise _too_deep()
    if node.count > MAX_COLUMNS:
        raise LimitError(f"the Avro schema is past the limit of {MAX_COLUMNS:,} fields; split the table")
    if node.name_length > _MAX_NAME_LENGTH:
        raise LimitError(f"the Avro schema's names are past the limit of {_MAX_NAME_LENGTH:,} characters; shorten them")
    return node


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"a name is of type {type(value).__name__}, not text")
    value.encode()  # JSON can spell half of a surrogate pair
    return value


def _field(name: str, node: Node, holder: dict[str, Any]) -> pa.Field:
    """`holder` is the record's field, the array or the map that has `node` as its type."""
    nullable = node.kind == "null" or node.null_index is not None
    if node.kind == "union":
        nullable = bool(holder.get(NULLABLE, any(child.kind == "null" for child in node.children)))
    metadata = {key.encode("latin-1"): value.encode("latin-1") for key, value in holder.get(METADATA, {}).items()}
    return pa.field(name, node.type, nullable, metadata or None)


def _logical(node: Node, schema: dict[str, Any]) -> Node:
    """An unknown or ill-formed logical type is ignored, as the specification asks."""
    logical, found = str(schema.get("logicalType")), None
    if logical == "decimal" and (node.kind == "bytes" or node.size):
        precision, scale = schema.get("precision"), schema.get("scale", 0)
        if type(precision) is type(scale) is int and 0 <= scale <= precision and 1 <= precision <= 76:
            found = (pa.decimal256 if precision > 38 or schema.get(BITS) == 256 else pa.decimal128)(precision, scale)
    elif logical == "uuid" and (node.kind == "string" or node.size == 16):
        found = pa.uuid()
    elif logical == "duration" and node.size == 12:
        found = pa.month_day_nano_interval()
    else:
        found = TEMPORAL.get((node.kind, logical))
    return node if found is None else replace(node, type=found)


_PLAIN = {kind: Node(kind, arrow, name=kind) for kind, arrow in PRIMITIVES.items()}


class _Parser:
    def __init__(self) -> None:
        self._named: dict[str, Node | None] = {}
        """None while the type is still being defined."""

    def node(self, schema: Any, namespace: str) -> Node:
        if isinstance(schema, str):
            return _PLAIN.get(schema) or self._reference(schema, namespace)
        if isinstance(schema, list):
            return self._union([self.node(branch, namespace) for branch in schema])
        if not isinstance(schema, dict):
            raise TypeError(f"{schema!r} is not a type")
        kind = schema["type"]
        if kind in ("record", "error", "enum", "fixed"):
            node = self._define(schema, namespace)
        elif kind == "array":
            item = self.node(schema["items"], namespace)
            node = _checked(Node("array", pa.list_(_field("item", item, schema)), (item,), "array"))
        elif kind == "map":
            value = self.node(schema["values"], namespace)
            arrow = pa.map_(pa.string(), _field("value", value, schema))
            entry = Node("record", pa.struct([arrow.key_field, arrow.item_field]), (_PLAIN["string"], value))
            node = _checked(Node("map", arrow, (entry,), "map"))
        else:
            node = _logical(self.node(kind, namespace), schema)
        return replace(node, name=_text(schema[NAME])) if NAME in schema else node

    def _reference(self, name: str, namespace: str) -> Node:
        for full_name in (f"{namespace}.{name}", name.lstrip(".")):
            if full_name not in self._named:
                continue
            if node := self._named[full_name]:
                return node
            raise SchemaError(
                f"the Avro schema is recursive: {full_name!r} contains itself, which no Arrow type can express; "
                "read it record by record with fastavro"
            )
        raise ValueError(f"the type {name!r} is not defined")

    def _define(self, schema: dict[str, Any], namespace: str) -> Node:
        prefix, dot, name = _text(schema.get("name", "")).rpartition(".")
        namespace = prefix if dot else _text(schema.get("namespace", namespace) or "")
        full_name = f"{namespace}.{name}" if namespace else name
        self._named[full_name] = None
        if schema["type"] == "enum":
            symbols = tuple(map(_text, schema["symbols"]))
            arrow = pa.dictionary(pa.int32(), pa.string())
            node = Node("enum", arrow, name=name, symbols=symbols, default=schema.get("default"))
        elif schema["type"] == "fixed":
            size = schema["size"]
            if type(size) is not int or not 0 <= size <= MAX_BLOCK_BYTES:
                raise ValueError(f"the size of {name!r} is not a number from 0 to {MAX_BLOCK_BYTES:,}")
            node = _logical(Node("fixed", pa.binary(size), name=name, size=size), schema)
        else:
            declared = tuple(schema["fields"])
            children = tuple(self.node(field["type"], namespace) for field in declared)
            pairs = zip(declared, children, strict=True)
            arrow = pa.struct([_field(_text(field.get(NAME, field["name"])), child, field) for field, child in pairs])
            node = _checked(Node("record", arrow, children, name, declarations=declared))
        self._named[full_name] = node
        return node

    def _union(self, branches: list[Node]) -> Node:
        if any(branch.kind == "union" or branch.index is not None for branch in branches):
            raise ValueError("a union holds another union")
        if not branches:
            raise ValueError("a union has no branches")
        if len(branches) > MAX_BRANCHES:
            raise LimitError(f"a union in the Avro schema is past Arrow's limit of {MAX_BRANCHES} branches; split it")
        kinds = [branch.kind for branch in branches]
        if len(branches) == 1:
            return replace(branches[0], index=0)
        if len(branches) == 2 and "null" in kinds:
            null = kinds.index("null")
            return replace(branches[1 - null], index=1 - null, null_index=null)
        fields = [_field(branch.name, branch, {}) for branch in branches]
        return _checked(Node("union", pa.dense_union(fields), tuple(branches)))
