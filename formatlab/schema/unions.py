"""Resolving to or from a union: a value keeps its kind, wherever its branch has moved."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from formatlab.schema import arrays
from formatlab.schema.types import kind


def resolve_union(
    array: pa.Array, target: pa.DataType, convert: Callable[[pa.Array, pa.DataType], pa.Array]
) -> pa.Array:
    """`array` as `target`. A side that is no union counts as a union of its one type."""
    if pa.types.is_union(array.type):
        tags, branches = arrays.union_parts(array)
        sources = [(field.name, branch) for field, branch in zip(array.type, branches, strict=True)]
    else:
        tags = (~arrays.is_valid(array)).astype(np.int8)
        sources = [("", array.drop_null()), ("", pa.nulls(array.null_count))]
    is_union = pa.types.is_union(target)
    fields = list(target) if is_union else [pa.field("", target)]
    homes = np.array([_home(name, values, fields) if is_union and len(values) else 0 for name, values in sources])
    filled = []
    for home, field in enumerate(fields):
        moved = [tag for tag in np.flatnonzero(homes == home) if len(sources[tag][1])]
        if not moved:
            filled.append(pa.nulls(0, field.type))
            continue
        values = pa.concat_arrays([convert(sources[tag][1], field.type) for tag in moved])
        rows = np.concatenate([np.flatnonzero(tags == tag) for tag in moved])
        filled.append(values.take(arrays.from_numpy(np.argsort(rows))) if len(moved) > 1 else values)
    return arrays.make_union(target, homes[tags], filled) if is_union else filled[0]


def _home(name: str, values: pa.Array, fields: list[pa.Field]) -> int:
    """The number of the branch that suits `values` best."""
    own = kind(values.type)
    tests: tuple[Callable[[pa.Field], bool], ...] = (
        lambda field: field.name == name and kind(field.type) == own,
        lambda field: field.type == values.type,
        lambda field: kind(field.type) == own,
        lambda field: {kind(field.type), own} == {"text", "binary"} or (own == "null" and field.nullable),
    )
    for test in tests:
        for number, field in enumerate(fields):
            if test(field):
                return number
    raise pa.ArrowInvalid(f"no branch takes its {values.type} values")
