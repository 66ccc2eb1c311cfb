"""Which Arrow types Avro holds, and the Avro schema for them."""

import re
from typing import Any

import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.formats.avro.schema import BITS, MAX_BRANCHES, METADATA, NAME, NULLABLE, PRIMITIVES, TEMPORAL

_SIMPLE: dict[pa.DataType, dict[str, Any]] = {
    **{arrow: {"type": kind} for kind, arrow in PRIMITIVES.items()},
    **{arrow: {"type": kind, "logicalType": logical} for (kind, logical), arrow in TEMPORAL.items()},
}


def _kind(arrow: pa.DataType) -> str | None:
    """Avro's word for the type that holds `arrow`, if there is one."""
    if isinstance(arrow, pa.BaseExtensionType):
        return "fixed" if arrow == pa.uuid() else None
    if pa.types.is_struct(arrow):
        return "record"
    if pa.types.is_list(arrow):
        return "array"
    if pa.types.is_map(arrow):
        return "map" if arrow.key_type == pa.string() and not arrow.keys_sorted else None
    if pa.types.is_union(arrow):
        return "union" if _is_legal_union(arrow) else None
    if pa.types.is_decimal128(arrow) or pa.types.is_decimal256(arrow):
        return "bytes" if 0 <= arrow.scale <= arrow.precision else None
    if pa.types.is_fixed_size_binary(arrow):
        return "fixed" if arrow.byte_width else None  # fastavro refuses a size of 0
    return None if arrow.num_fields or pa.types.is_dictionary(arrow) else _SIMPLE.get(arrow, {}).get("type")


def _is_legal_union(arrow: pa.UnionType) -> bool:
    """A branch cannot be null itself, and only named types may repeat. One type and null is a nullable field."""
    if arrow.mode != "dense" or arrow.type_codes != list(range(min(arrow.num_fields, MAX_BRANCHES))):
        return False
    kinds = [_kind(branch.type) for branch in arrow]
    unnamed = [kind for kind in kinds if kind not in ("record", "fixed")]
    return (
        len(kinds) - kinds.count("null") > 1
        and len(set(unnamed) - {None, "union"}) == len(unnamed)
        and not any(branch.nullable for branch in arrow if not pa.types.is_null(branch.type))
    )


def holds(arrow: pa.DataType) -> bool:
    return _kind(arrow) is not None


def avro_schema(schema: pa.Schema) -> dict[str, Any]:
    """The Avro schema that a table is written with. Its types must be ones that Avro `holds`."""
    return {"type": "record", "name": "Row", "fields": _fields(list(schema), "row")}


def _legal_names(names: list[str]) -> list[str]:
    """Unique names of the form `[A-Za-z_][A-Za-z0-9_]*`. One that has this form already is kept."""
    bases = [re.sub(r"^(?=\d|$)|\W", "_", name, flags=re.ASCII) for name in names]
    unclaimed = {name for name, base in zip(names, bases, strict=True) if name == base}
    taken, legal = dict.fromkeys(unclaimed, 1), []
    for name, base in zip(names, bases, strict=True):
        choice = base
        while name not in unclaimed and choice in taken:
            taken[base] += 1
            choice = f"{base}_{taken[base]}"
        unclaimed.discard(name)
        taken.setdefault(choice, 1)
        legal.append(choice)
    return legal


def _fields(fields: list[pa.Field], path: str) -> list[dict[str, Any]]:
    declared = []
    for name, field in zip(_legal_names([field.name for field in fields]), fields, strict=True):
        entry = {"name": name, **_holder("type", field, f"{path}.{name}")}
        if field.nullable and not pa.types.is_union(field.type):
            entry["default"] = None  # so that stock readers can read older files under this schema
        declared.append(entry if name == field.name else {**entry, NAME: field.name})
    return declared


def _holder(key: str, field: pa.Field, path: str) -> dict[str, Any]:
    """The attributes by which a record's field, an array or a map holds `field`."""
    holder: dict[str, Any] = {}
    if pa.types.is_union(field.type) and holds(field.type):
        holder[key] = [{**_type(branch, f"{path}.b{i}"), NAME: branch.name} for i, branch in enumerate(field.type)]
        holder[NULLABLE] = field.nullable
    else:
        full = _type(field, path)
        short = full["type"] if len(full) == 1 else full
        holder[key] = ["null", short] if field.nullable and short != "null" else short
    if field.metadata:
        holder[METADATA] = {name.decode("latin-1"): value.decode("latin-1") for name, value in field.metadata.items()}
    return holder


def _type(field: pa.Field, path: str) -> dict[str, Any]:
    """A named type is told apart by its path, which stays the same when other columns come and go."""
    arrow, kind = field.type, _kind(field.type)
    name = f"{path}_type"  # a bare field name could be a reserved one, such as `int`
    if kind is None:
        raise SchemaError(f"Avro has no type for {field.name!r}, which is {arrow}; cast it to another type")
    if kind == "record":
        return {"type": kind, "name": name, "fields": _fields(list(arrow), path)}
    if kind == "array":
        return {"type": kind, **_holder("items", arrow.value_field, path)}
    if kind == "map":
        return {"type": kind, **_holder("values", arrow.item_field, path)}
    if kind == "fixed":
        logical = {"logicalType": "uuid"} if arrow == pa.uuid() else {}
        return {"type": kind, "name": name, "size": arrow.byte_width, **logical}
    if pa.types.is_decimal(arrow):
        wide = {BITS: 256} if arrow.bit_width == 256 and arrow.precision <= 38 else {}
        return {"type": kind, "logicalType": "decimal", "precision": arrow.precision, "scale": arrow.scale, **wide}
    return dict(_SIMPLE[arrow])
