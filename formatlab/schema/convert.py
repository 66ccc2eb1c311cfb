"""The one walk that converts an array to another type. The mapping and the resolver give it their own rules."""

from typing import Protocol, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.errors import SchemaError
from formatlab.schema import arrays
from formatlab.schema.types import children, kind, walk

Path: TypeAlias = tuple[str, ...]
"""Field names from the top. Lists and maps add none."""


class Rules(Protocol):
    def member(self, members: dict[str, pa.Array], field: pa.Field, parent: pa.Array, path: Path) -> pa.Array:
        """The array that becomes `field` of a struct at `path`, out of the `members` that `parent` has."""

    def leaf(self, array: pa.Array, target: pa.DataType, path: Path) -> pa.Array:
        """Convert what is neither list to list nor struct to struct. `target` may be an extension type."""


def dotted(path: Path) -> str:
    return ".".join(path)


def convert(array: pa.Array, target: pa.DataType, rules: Rules, path: Path) -> pa.Array:
    """`array` as `target`, or a `SchemaError` that names the field."""
    if array.type == target:
        return array
    try:
        return _convert(array, target, rules, path)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        raise SchemaError(f"column {dotted(path)!r} cannot go from {array.type} to {target}: {error}") from None


def _convert(array: pa.Array, target: pa.DataType, rules: Rules, path: Path) -> pa.Array:
    if is_.is_dictionary(target):
        return _encode(convert(array, target.value_type, rules, path), target)
    if is_.is_run_end_encoded(target):
        return pc.run_end_encode(convert(array, target.value_type, rules, path), run_end_type=target.run_end_type)
    if isinstance(array, pa.ExtensionArray) and array.type != pa.uuid():
        return convert(array.storage, target, rules, path)
    if is_.is_dictionary(array.type) or is_.is_run_end_encoded(array.type):
        return convert(arrays.unwrap(array), target, rules, path)
    if isinstance(target, pa.BaseExtensionType) and target != pa.uuid():
        return target.wrap_array(convert(array, target.storage_type, rules, path))
    if array.null_count == len(array) and _has_plain_nulls(target):
        return pa.nulls(len(array), target)
    kinds = kind(array.type), kind(target)
    if kinds == ("list", "list"):
        lengths, items = arrays.list_parts(array)
        if is_.is_fixed_size_list(target):
            items = arrays.padded(array, lengths, items, target.list_size)
        return arrays.make_list(target, array, lengths, convert(items, target.field(0).type, rules, path))
    if kinds == ("struct", "struct"):
        members = dict(zip(array.type.names, arrays.members(array), strict=True))
        fields = [convert(rules.member(members, f, array, path), f.type, rules, (*path, f.name)) for f in target]
        return arrays.make_struct(target, array, fields)
    return rules.leaf(array, target, path)


def _has_plain_nulls(type_: pa.DataType) -> bool:
    """Unions and run-end encoded arrays have no null bitmap."""
    nested = (field.type for field in walk(children(type_)))
    return not is_.is_union(type_) and not any(map(is_.is_run_end_encoded, nested))


def _encode(values: pa.Array, target: pa.DataType) -> pa.Array:
    indices, dictionary = arrays.distinct(values)
    return pa.DictionaryArray.from_arrays(indices.cast(target.index_type), dictionary, ordered=target.ordered)


def cast(array: pa.Array, target: pa.DataType, *, safe: bool = True) -> pa.Array:
    """Arrow's cast, which a slice from beyond the first 2 GB of a large column would otherwise fail."""
    if array.offset and array.get_total_buffer_size() >= 1 << 31:
        array = pa.concat_arrays([array])
    return array.cast(target, safe=safe)


def check_required(table: pa.Table) -> None:
    """Hold required fields, nested ones too, to their word. Arrow does not."""
    for index, field in enumerate(table.schema):
        if not field.nullable or field.type.num_fields:
            for chunk in table.column(index).chunks:
                _check_field(chunk, field, (field.name,))


def _check_field(array: pa.Array, field: pa.Field, path: Path, null_parents: int = 0) -> None:
    if not field.nullable and array.null_count > null_parents:
        raise SchemaError(f"column {dotted(path)!r} is required but holds nulls; make it nullable")
    if all(nested.nullable for nested in walk(children(field.type))):
        return
    array = arrays.unwrap(array)
    if kind(array.type) == "list":
        _check_field(arrays.list_parts(array)[1], array.type.field(0), path)
    elif kind(array.type) == "struct":
        for member, nested in zip(arrays.members(array), array.type, strict=True):
            _check_field(member, nested, (*path, nested.name), array.null_count)
