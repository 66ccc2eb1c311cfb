"""Hypothesis strategies for Arrow tables of every type."""

import pyarrow as pa
import pyarrow.compute
from hypothesis import strategies as st

NAMES = st.sampled_from(["a", "b", "c", "A", "unit price", "2nd", "a-b", "a_b", "a.b", "é", "名", 'q"t', "x,y", "null"])
TEXT = st.text(max_size=12) | st.sampled_from(["", "NA", "null", " ", "007", '"', "a,b", "\r\n", "\\", "#", "\ufeff"])
UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
SECONDS = 9_000_000_000  # either side of 1970: what ORC's nanoseconds hold

FLAT = [
    *(pa.null(), pa.bool_(), pa.float16(), pa.float32(), pa.float64(), pa.date32(), pa.date64(), pa.uuid()),
    *(pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)),
    *(pa.string(), pa.large_string(), pa.string_view(), pa.json_()),
    *(pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(3)),
    *(pa.decimal32(5, 2), pa.decimal64(15, 0), pa.decimal128(38, 10), pa.decimal128(5, -2), pa.decimal128(3, 5)),
    *(pa.decimal256(20, 4), pa.decimal256(76, 30)),
    *(pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"), pa.month_day_nano_interval()),
    *(pa.timestamp(unit, zone) for unit in UNITS for zone in (None, "UTC", "Asia/Tokyo", "+05:30")),
    *(pa.duration(unit) for unit in UNITS),
    pa.dictionary(pa.int8(), pa.string()),
    pa.dictionary(pa.uint32(), pa.large_string(), ordered=True),
    pa.dictionary(pa.int32(), pa.int64()),
    pa.run_end_encoded(pa.int32(), pa.string()),
]


def fields(types, min_size=1, max_size=4):
    def build(name, type_, nullable):
        return pa.field(name, type_, nullable or pa.types.is_null(type_) or pa.types.is_run_end_encoded(type_))

    field = st.builds(build, NAMES, types, st.sampled_from([True, True, False]))
    return st.lists(field, min_size=min_size, max_size=max_size, unique_by=lambda each: each.name)


def _nested(inner):
    lists = st.sampled_from([pa.list_, pa.large_list, pa.list_view, lambda item: pa.list_(item, 2)])
    return st.one_of(
        st.builds(lambda make, item: make(item), lists, inner),
        fields(inner, min_size=0, max_size=3).map(pa.struct),
        st.builds(pa.map_, st.sampled_from([pa.string(), pa.int16(), pa.large_string()]), inner),
    )


def types(flat=FLAT):
    return st.recursive(st.sampled_from(flat), _nested, max_leaves=5)


def _flat_values(type_):
    is_ = pa.types
    if is_.is_integer(type_):
        low = 0 if is_.is_unsigned_integer(type_) else -(2 ** (type_.bit_width - 1))
        return st.integers(low, low + 2**type_.bit_width - 1)
    if is_.is_floating(type_):
        return st.floats(width=type_.bit_width)
    if is_.is_decimal(type_):
        most = 10**type_.precision - 1
        return st.integers(-most, most)
    if is_.is_date(type_):
        return st.dates()
    if is_.is_time(type_):
        return st.integers(0, 86400 * UNITS[type_.unit] - 1)
    if is_.is_timestamp(type_) or is_.is_duration(type_):
        return st.integers(-SECONDS * UNITS[type_.unit], SECONDS * UNITS[type_.unit])
    if is_.is_interval(type_):
        return st.tuples(st.integers(-99, 99), st.integers(-99, 99), st.integers(-(2**62), 2**62))
    if is_.is_fixed_size_binary(type_):
        return st.binary(min_size=type_.byte_width, max_size=type_.byte_width)
    if "binary" in str(type_):
        return st.binary(max_size=20)
    return st.booleans() if is_.is_boolean(type_) else TEXT


@st.composite
def arrays(draw, type_, rows, nullable=True):
    """Built level by level, so that nulls have values hidden under them, as they do in real data."""
    is_ = pa.types
    if is_.is_null(type_):
        return pa.nulls(rows)
    if isinstance(type_, pa.BaseExtensionType):
        return type_.wrap_array(draw(arrays(type_.storage_type, rows, nullable)))
    if is_.is_dictionary(type_):
        plain = draw(arrays(type_.value_type, rows, nullable)).dictionary_encode()
        return pa.DictionaryArray.from_arrays(
            plain.indices.cast(type_.index_type), plain.dictionary, ordered=type_.ordered
        )
    if is_.is_run_end_encoded(type_):
        return pa.compute.run_end_encode(draw(arrays(type_.value_type, rows, nullable)))
    present = [not nullable or draw(st.integers(0, 3)) > 0 for _ in range(rows)]
    if not is_.is_nested(type_):
        whole = getattr(pa, f"decimal{type_.bit_width}")(type_.precision, 0) if is_.is_decimal(type_) else type_
        return pa.array([draw(_flat_values(type_)) if each else None for each in present], whole).view(type_)
    buffers = [None if all(present) else pa.array(present).buffers()[1]]
    count = rows
    if is_.is_fixed_size_list(type_):
        count = rows * type_.list_size
    elif not is_.is_struct(type_):
        lengths = [draw(st.integers(0, 3)) * each for each in present]
        width = pa.int64() if is_.is_large_list(type_) else pa.int32()
        buffers.append(pa.array([sum(lengths[:row]) for row in range(rows + 1)], width).buffers()[1])
        buffers += [pa.array(lengths, width).buffers()[1]] * is_.is_list_view(type_)
        count = sum(lengths)
    inner = [type_.field(index) for index in range(type_.num_fields)]
    children = [draw(arrays(field.type, count, field.nullable)) for field in inner]
    return pa.Array.from_buffers(type_, rows, buffers, children=children)


@st.composite
def tables(draw, flat=FLAT, max_rows=6):
    """Nested schemas with odd names. The table may be empty, sliced and in several chunks."""
    schema = pa.schema(draw(fields(types(flat))))
    rows = draw(st.integers(0, max_rows))
    table = pa.table([draw(arrays(field.type, rows, field.nullable)) for field in schema], schema=schema)
    start, cut = sorted(draw(st.integers(0, rows)) for _ in range(2))
    return draw(st.sampled_from([table, pa.concat_tables([table.slice(cut), table.slice(start, cut - start)])]))
