"""How values are spelt in a stand-in type, and read back from it. `mapping` chooses the stand-ins."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formatlab.schema import arrays
from formatlab.schema.compare import same_values
from formatlab.schema.convert import Path, cast, convert
from formatlab.schema.types import kind

INTERVAL = pa.struct([("months", pa.int32()), ("days", pa.int32()), ("nanoseconds", pa.int64())])
_INTERVAL_SLOT = np.dtype([("months", "<i4"), ("days", "<i4"), ("nanoseconds", "<i8")])
_UUID_GROUPS = ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32))


class Recoder:
    """The `Rules` between a type and its stand-in, in both directions."""

    def member(self, members: dict[str, pa.Array], field: pa.Field, parent: pa.Array, path: Path) -> pa.Array:
        return members[field.name]

    def leaf(self, array: pa.Array, target: pa.DataType, path: Path) -> pa.Array:
        match kind(array.type), kind(target):
            case "binary", "text":
                return cast(_uuid_text(array) if array.type == pa.uuid() else _encode(array, "base64"), target)
            case "text", "binary" if target == pa.uuid():
                return cast(_decode(pc.replace_substring(array, "-", ""), "hex"), pa.binary(16)).cast(target)
            case "text", "binary":
                return cast(_decode(array, "base64"), target)
            case "time", "number":
                return array.view(pa.int32() if array.type.bit_width == 32 else pa.int64()).cast(target)
            case "number", "time":
                return array.cast(pa.int32() if target.bit_width == 32 else pa.int64()).view(target)
            case "struct", "boolean":
                return pa.Array.from_buffers(
                    target, len(array), [arrays.validity(array), pa.py_buffer(b"\xff" * (len(array) // 8 + 1))]
                )
            case "boolean", "struct":
                return arrays.make_struct(target, array, [])
            case "interval", "struct":
                slots = arrays.to_numpy(array, _INTERVAL_SLOT)
                return arrays.make_struct(target, array, [arrays.from_numpy(slots[name]) for name in INTERVAL.names])
            case "struct", "interval":
                slots = np.empty(len(array), _INTERVAL_SLOT)
                for name in INTERVAL.names:
                    slots[name] = arrays.to_numpy(array.field(name), _INTERVAL_SLOT[name])
                return arrays.from_numpy(slots.view("V16"), target, arrays.validity(array))
            case "number", "number" if target == pa.float16():  # only text, which anyone may have written
                if not same_values((halves := array.cast(target)).cast(array.type), array):
                    raise pa.ArrowInvalid("a value would change")
                return halves
            case "text", "number" if pc.any(pc.match_substring_regex(array, r"^[+-]?0\d")).as_py():
                raise pa.ArrowInvalid("a value has leading zeros")
            case "union", "union":
                tags, branches = arrays.union_parts(array)
                pairs = zip(branches, target, strict=True)
                return arrays.make_union(target, tags, [convert(each, f.type, self, path) for each, f in pairs])
            case "union", "struct":
                return self._tagged(array, target, path)
            case "struct", "union":
                return self._untagged(array, target, path)
        return cast(array, target)

    def _tagged(self, union: pa.Array, target: pa.DataType, path: Path) -> pa.Array:
        """A union as a struct of the branch's number and one field a branch."""
        tags, branches = arrays.union_parts(union)
        fields = [arrays.from_numpy(tags).cast(target[0].type)]
        for tag, branch in enumerate(branches):
            fields.append(arrays.spread(convert(branch, target[tag + 1].type, self, path), tags == tag))
        return arrays.make_struct(target, fields[0], fields)

    def _untagged(self, struct: pa.Array, target: pa.DataType, path: Path) -> pa.Array:
        numbers, *fields = arrays.members(struct)
        tags = arrays.to_numpy(numbers.cast(pa.int8()), np.int8) * arrays.is_valid(numbers)
        if ((tags < 0) | (tags >= len(fields))).any():
            raise pa.ArrowInvalid("a tag names no branch")
        chosen = [field.take(arrays.from_numpy(np.flatnonzero(tags == tag))) for tag, field in enumerate(fields)]
        branches = [convert(branch, field.type, self, path) for branch, field in zip(chosen, target, strict=True)]
        return arrays.make_union(target, tags, branches)


def _encode(binary: pa.Array, encoding: str) -> pa.Array:
    import polars as pl

    return pl.Series(cast(binary, pa.large_binary())).bin.encode(encoding).to_arrow()  # type: ignore[arg-type]


def _decode(text: pa.Array, encoding: str) -> pa.Array:
    import polars as pl

    try:
        return pl.Series(text).str.decode(encoding).to_arrow()  # type: ignore[arg-type]
    except pl.exceptions.ComputeError:
        raise pa.ArrowInvalid(f"a value is not {encoding}") from None


def _uuid_text(array: pa.Array) -> pa.Array:
    digits = _encode(array.storage, "hex").cast(pa.string())
    return pc.binary_join_element_wise(*(pc.utf8_slice_codeunits(digits, *group) for group in _UUID_GROUPS), "-")
