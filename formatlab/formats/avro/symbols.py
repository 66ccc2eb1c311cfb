"""Holding enums to the symbols of an Avro reader schema, which their Arrow type does not list."""

import pyarrow as pa
import pyarrow.compute as pc

from formatlab.errors import SchemaError
from formatlab.formats.avro.schema import Node
from formatlab.schema import arrays
from formatlab.schema.convert import Path, dotted


def has_enum(node: Node) -> bool:
    return node.kind == "enum" or any(map(has_enum, node.children))


def with_symbols(root: Node, table: pa.Table) -> pa.Table:
    """`table`, already in the types of `root`. A symbol that an enum lacks becomes its default, or is an error."""
    for field, node in zip(root.type, root.children, strict=True):
        if (index := table.schema.get_field_index(field.name)) >= 0 and table.field(index).type == node.type:
            chunks = [_held(node, chunk, (field.name,)) for chunk in table.column(index).chunks]
            table = table.set_column(index, table.field(index), pa.chunked_array(chunks, node.type))
    return table


def _held(node: Node, array: pa.Array, path: Path) -> pa.Array:
    if not has_enum(node):
        return array
    if node.kind == "record":
        members = zip(node.children, arrays.members(array), array.type.names, strict=True)
        return arrays.make_struct(array.type, array, [_held(n, values, (*path, name)) for n, values, name in members])
    if node.kind == "union":
        tags, branches = arrays.union_parts(array)
        held = [_held(child, branch, path) for child, branch in zip(node.children, branches, strict=True)]
        return arrays.make_union(array.type, tags, held)
    if node.kind != "enum":
        lengths, items = arrays.list_parts(array)
        return arrays.make_list(array.type, array, lengths, _held(node.children[0], items, path))
    indices = pc.index_in(array.dictionary, node.dictionary).take(array.indices)
    if indices.null_count > array.null_count:
        if node.default not in node.symbols:
            raise SchemaError(
                f"column {dotted(path)!r} holds a symbol that the enum {node.name!r} lacks; "
                "add the symbol, or give the enum a default"
            )
        indices = pc.if_else(array.is_valid(), indices.fill_null(node.symbols.index(node.default)), None)
    return pa.DictionaryArray.from_arrays(indices, node.dictionary)
