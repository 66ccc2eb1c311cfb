"""Taking Arrow's layouts apart and putting them together, whatever the values inside."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.schema.types import is_wrapper, lacks_bitmap

_TAKEABLE = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def from_numpy(values: np.ndarray, type_: pa.DataType | None = None, validity: pa.Buffer | None = None) -> pa.Array:
    """Fixed-width values as an array. Unlike `pa.array`, this does not import pandas."""
    type_ = type_ or pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(type_, len(values), [validity, pa.py_buffer(np.ascontiguousarray(values))])


def to_numpy(array: pa.Array, dtype: np.typing.DTypeLike) -> np.ndarray:
    """The slots of a fixed-width array, the ones under nulls included."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * np.dtype(dtype).itemsize)


def is_valid(array: pa.Array) -> np.ndarray:
    return to_numpy(pc.is_valid(array).cast(pa.uint8()), np.bool_)


def validity(array: pa.Array) -> pa.Buffer | None:
    """The null bitmap, from bit 0."""
    return pc.is_valid(array).cast(pa.uint8()).cast(pa.bool_()).buffers()[1] if array.null_count else None


def unwrap(array: pa.Array) -> pa.Array:
    """The array without dictionary encoding, run-end encoding or an extension's label."""
    while is_wrapper(array.type):
        if is_.is_dictionary(array.type):
            array = takeable(array.dictionary).take(array.indices)
        elif is_.is_run_end_encoded(array.type):
            rows = np.arange(array.offset, array.offset + len(array))
            array = takeable(array.values).take(from_numpy(np.searchsorted(array.run_ends, rows, "right")))
        else:
            array = array.storage
    return array


def takeable(array: pa.Array) -> pa.Array:
    """Out of the view layout, for which Arrow lacks many kernels."""
    return array.cast(_TAKEABLE[array.type]) if array.type in _TAKEABLE else array


def distinct(array: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Each row's index into the distinct values, and those values in the order in which they first occur."""
    plain = takeable(unwrap(array))
    if is_.is_nested(plain.type):  # Arrow cannot hash these
        import polars as pl

        plain = pl.Series(plain).rank("dense").to_arrow()
    encoded = pc.dictionary_encode(plain)
    if plain.type == array.type:
        return encoded.indices, encoded.dictionary
    valid = np.flatnonzero(is_valid(encoded.indices))
    firsts = valid[np.unique(to_numpy(encoded.indices, np.int32)[valid], return_index=True)[1]]
    return encoded.indices, takeable(array).take(from_numpy(firsts)).cast(array.type)


def list_parts(array: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Any list or map as the length of each row (0 for a null) and the items in order."""
    if is_.is_map(array.type):
        entries = pa.list_(array.type.field(0))
        array = pa.Array.from_buffers(entries, len(array), array.buffers()[:2], -1, array.offset, [array.values])
    lengths = to_numpy(pc.list_value_length(array).cast(pa.int64()), np.int64)
    lengths = lengths * is_valid(array) if array.null_count else lengths
    return lengths, array.flatten() if lengths.any() else array.values[:0]  # Arrow cannot make every empty array


def padded(like: pa.Array, lengths: np.ndarray, items: pa.Array, size: int) -> pa.Array:
    """`items` with room under each null of `like`, as a fixed-size list needs."""
    valid = is_valid(like)
    if (lengths[valid] != size).any():
        raise pa.ArrowInvalid(f"a list does not have {size} items")
    return spread(items, np.repeat(valid, size)) if like.null_count else items


def make_list(type_: pa.DataType, like: pa.Array, lengths: np.ndarray, items: pa.Array) -> pa.Array:
    """The reverse of `list_parts`, with the nulls of `like`. A fixed-size list takes its items `padded`."""
    if is_.is_map(type_) and (items.null_count or items.field(0).null_count):  # Arrow would abort the process
        raise pa.ArrowInvalid("a map's key is null")
    buffers = [validity(like)]
    if not is_.is_fixed_size_list(type_):
        large = is_.is_large_list(type_) or is_.is_large_list_view(type_)
        if not large and len(items) >= 1 << 31:
            raise pa.ArrowInvalid("too many items for one batch")
        offsets = np.zeros(len(lengths) + 1, np.int64 if large else np.int32)
        np.cumsum(lengths, out=offsets[1:])
        buffers.append(pa.py_buffer(offsets))
        if is_.is_list_view(type_) or is_.is_large_list_view(type_):
            buffers.append(pa.py_buffer(np.diff(offsets)))
    return pa.Array.from_buffers(type_, len(like), buffers, children=[items])


def members(struct: pa.Array) -> list[pa.Array]:
    """A struct's fields, null where it is. Those without a null bitmap stay as they are: Arrow would abort."""
    if not any(lacks_bitmap(field.type) for field in struct.type):
        return list(struct.flatten())
    return [
        struct.field(index)
        if lacks_bitmap(field.type)
        else make_struct(pa.struct([field]), struct, [struct.field(index)]).flatten()[0]
        for index, field in enumerate(struct.type)
    ]


def make_struct(type_: pa.DataType, like: pa.Array, fields: list[pa.Array]) -> pa.Array:
    """A struct array with the nulls of `like`."""
    return pa.Array.from_buffers(type_, len(like), [validity(like)], children=fields)


def spread(values: pa.Array, present: np.ndarray) -> pa.Array:
    """`values` at the places that are `present`, and nulls between them."""
    if not len(values):
        return pa.nulls(len(present), values.type)
    bitmap = pa.py_buffer(np.packbits(present, bitorder="little"))
    return values.take(from_numpy(np.maximum(np.cumsum(present) - 1, 0), validity=bitmap))


def union_parts(array: pa.Array) -> tuple[np.ndarray, list[pa.Array]]:
    """Any union as each row's branch number, and for each branch the values of the rows that chose it."""
    buffers, rows = array.buffers(), slice(array.offset, array.offset + len(array))
    numbers = np.zeros(128, np.int8)
    numbers[array.type.type_codes] = range(array.type.num_fields)
    tags = numbers[np.frombuffer(buffers[1] or b"", np.int8)[rows]]
    if array.type.mode == "dense":
        places = np.frombuffer(buffers[2] or b"", np.int32, rows.stop)[rows]
    else:
        places = np.arange(len(array), dtype=np.int32)
    return tags, [array.field(tag).take(from_numpy(places[tags == tag])) for tag in range(array.type.num_fields)]


def make_union(type_: pa.DataType, tags: np.ndarray, branches: list[pa.Array]) -> pa.Array:
    """The reverse of `union_parts`."""
    buffers = [None, pa.py_buffer(np.array(type_.type_codes, np.int8)[tags])]
    if type_.mode == "dense":
        places = np.zeros(len(tags), np.int32)
        for tag, branch in enumerate(branches):
            places[tags == tag] = np.arange(len(branch))
        buffers.append(pa.py_buffer(places))
    else:
        branches = [spread(branch, tags == tag) for tag, branch in enumerate(branches)]
    return pa.Array.from_buffers(type_, len(tags), buffers, children=branches)


def make_table(schema: pa.Schema, columns: list[pa.ChunkedArray], like: pa.Table) -> pa.Table:
    """A table that is as long as `like`, even with no columns."""
    return pa.Table.from_arrays(columns, schema=schema) if columns else like.select([])
