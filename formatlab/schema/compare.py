"""Whether two tables hold the same data: NaN equals NaN, null is not `""`, and layout does not count."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.schema import arrays
from formatlab.schema.types import kind, lacks_bitmap

_STEP = 1 << 16


def difference(expected: pa.Table, actual: pa.Table) -> str | None:
    """The first way in which names, types, values or order differ, without quoting a value. None if there is none."""
    if actual.column_names != expected.column_names:
        return f"the columns are {actual.column_names}, not {expected.column_names}"
    if actual.num_rows != expected.num_rows:
        return f"there are {actual.num_rows:,} rows, not {expected.num_rows:,}"
    for name, want, have in zip(expected.column_names, expected.columns, actual.columns, strict=True):
        if have.type != want.type:
            return f"column {name!r} is {have.type}, not {want.type}"
        if not want.equals(have) and not _same_chunks(want, have):
            return f"column {name!r} has other values"
    return None


def _same_chunks(left: pa.ChunkedArray, right: pa.ChunkedArray) -> bool:
    aligned = pa.Table.from_arrays([left, right], ["left", "right"]).to_batches(_STEP)
    return all(same_values(*batch.columns) for batch in aligned)


def same_values(left: pa.Array, right: pa.Array) -> bool:
    """Whether two arrays of one type and length hold the same values."""
    if left.equals(right):
        return True
    left, right = arrays.unwrap(left), arrays.unwrap(right)
    if is_.is_union(left.type):
        (tags, branches), (other_tags, others) = arrays.union_parts(left), arrays.union_parts(right)
        return np.array_equal(tags, other_tags) and all(map(same_values, branches, others))
    if not pc.is_valid(left).equals(pc.is_valid(right)):
        return False
    if kind(left.type) == "struct":
        return all(map(same_values, _shown_members(left), _shown_members(right)))
    if kind(left.type) == "list":
        (lengths, items), (other_lengths, other_items) = arrays.list_parts(left), arrays.list_parts(right)
        return np.array_equal(lengths, other_lengths) and same_values(items, other_items)
    if is_.is_floating(left.type):
        these, those = (arrays.to_numpy(side.drop_null(), f"f{side.type.byte_width}") for side in (left, right))
        return np.array_equal(these, those, equal_nan=True)
    return bool(left.equals(right))


def _shown_members(struct: pa.Array) -> list[pa.Array]:
    """A member that cannot be null where the struct is loses those rows."""
    return [
        arrays.unwrap(each).filter(pc.is_valid(struct)) if lacks_bitmap(each.type) else each
        for each in arrays.members(struct)
    ]
