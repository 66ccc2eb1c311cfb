"""A schema as a flat list of instructions, so that one compiled decoder serves every schema.

The instructions for one row follow the order of its bytes. Arrow has no recursive types, so an instruction is never
entered twice at once and keeps its own loop state; no stack is needed.

    record    [RECORD, if it is in a union with null]  its fields
    array     ARRAY  its item  NEXT
    union     UNION  a BRANCH for each branch, then for each: its type  MERGE

The list ends with END. A type that takes no bytes has no instruction, so the file's size bounds the time.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from formatlab.formats.avro.schema import Node

(
    LONG, INT, DOUBLE, FLOAT, BYTES, BOOLEAN, FIXED, DECIMAL, UUID_TEXT, DURATION,
    SKIP_NUMBER, SKIP_BYTES, SKIP_FIXED,
    RECORD, ARRAY, NEXT, UNION, BRANCH, MERGE, END,
) = range(20)  # fmt: skip

_FIELDS = (
    "code",
    "tag_size",  # 1 in a union of one type, or of one type and null, whose index is a byte; else 0
    "tag_mask",  # that byte's bits, or none
    "tag",  # what they are before a value
    "values",  # where the Arrow values or offsets are; for a union, the offsets
    "data",  # where the bytes of strings are; for a union, the type codes
    "used",  # bytes of strings, or items of an array or branch, so far
    "room",  # the most that `used` may become
    "validity",  # where the bitmap is; 0 for none
    "null_tag",  # the byte for a null; -1 for none
    "nulls",  # how many there were
    "after",  # the instruction that follows this whole type
    "link",  # NEXT: its ARRAY; BRANCH: its type; MERGE: its UNION
    "left",  # ARRAY: items to come; BYTES and DECIMAL: after decoding, whether Arrow must check the values
    "outer",  # ARRAY and UNION: the row to return to
    "low",  # INT and DECIMAL: the range of values; BYTES: the longest that is copied as a short one
    "high",
    "size",  # bytes in the file, where that is fixed; UNION: its branches
    "width",  # bytes of one Arrow value or offset
    "scope",  # the ARRAY, BRANCH or END whose `room` is the number of these values
    "kept",  # whether the values go into Arrow buffers
    "skip",  # the code that passes over such a value
)
INSTRUCTION = np.dtype([(name, np.int64) for name in _FIELDS], align=True)

_PLAIN = {
    "long": (LONG, SKIP_NUMBER, 0, 8),
    "int": (INT, SKIP_NUMBER, 0, 4),
    "enum": (INT, SKIP_NUMBER, 0, 4),
    "double": (DOUBLE, SKIP_FIXED, 8, 8),
    "float": (FLOAT, SKIP_FIXED, 4, 4),
    "boolean": (BOOLEAN, SKIP_FIXED, 1, 0),
    "bytes": (BYTES, SKIP_BYTES, 0, 4),
    "string": (BYTES, SKIP_BYTES, 0, 4),
    "array": (ARRAY, ARRAY, 0, 4),
    "map": (ARRAY, ARRAY, 0, 4),
    "union": (UNION, UNION, 0, 4),
}
"""Avro's word to `code`, `skip`, `size` and `width`."""


@dataclass(frozen=True)
class Step:
    """Ties one place in the schema to its instruction."""

    node: Node
    path: tuple[str, ...]
    at: int | None
    """The instruction, unless the type has none."""
    children: tuple["Step", ...]

    def walk(self) -> Iterator["Step"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(frozen=True)
class Program:
    instructions: np.ndarray
    """Shared between threads: run a copy."""
    columns: tuple[Step, ...]
    kept: tuple[Step, ...]
    schema: pa.Schema
    """Of the kept columns."""

    def path(self, at: int) -> str:
        """The field that instruction `at` belongs to, for messages."""
        steps = (step for column in self.columns for step in column.walk())
        after = self.instructions["after"]
        inside = [step.path for step in steps if step.at is not None and step.at <= at < after[step.at]]
        return ".".join(inside[-1]) if inside else ""


@lru_cache(maxsize=8)
def compile_program(root: Node, wanted: frozenset[str] | None = None) -> Program:
    compiler = _Compiler()
    columns, kept, fields = [], [], []
    for field, node in zip(root.type, root.children, strict=True):
        compiler.kept = wanted is None or field.name in wanted
        columns.append(compiler.step(node, (field.name,), -1))
        if compiler.kept:
            kept.append(columns[-1])
            fields.append(field)
    compiler.emit(END, END)
    rows = [tuple(instruction.get(name, 0) for name in _FIELDS) for instruction in compiler.instructions]
    instructions = np.array(rows, INSTRUCTION)
    instructions["scope"] %= len(instructions)
    instructions.flags.writeable = False
    return Program(instructions, tuple(columns), tuple(kept), pa.schema(fields))


def _operation(node: Node) -> tuple[int, int, int, int]:
    """`code`, `skip`, `size` and `width`."""
    skip = SKIP_FIXED if node.kind == "fixed" else SKIP_BYTES
    if pa.types.is_decimal(node.type):
        return DECIMAL, skip, node.size, node.type.byte_width
    if pa.types.is_interval(node.type):
        return DURATION, skip, node.size, 16
    if node.kind == "string" and node.type != pa.string():
        return UUID_TEXT, skip, 0, 16
    if node.size:
        return FIXED, skip, node.size, node.size
    return _PLAIN.get(node.kind, (RECORD, RECORD, 0, 0))


class _Compiler:
    def __init__(self) -> None:
        self.instructions: list[dict[str, int]] = []
        self.kept = True

    def emit(self, code: int, skip: int, **fields: int) -> dict[str, int]:
        basics = {"code": code if self.kept else skip, "skip": skip, "kept": self.kept, "null_tag": -1}
        self.instructions.append(basics | {"after": len(self.instructions) + 1} | fields)
        return self.instructions[-1]

    def step(self, node: Node, path: tuple[str, ...], scope: int) -> Step:
        code, skip, size, width = _operation(node)
        at = len(self.instructions)
        if code == RECORD and node.index is None:
            return Step(node, path, None, self._fields(node, path, scope))
        instruction = self.emit(code, skip, size=size, width=width, scope=scope)
        if node.index is not None:
            instruction.update(tag_size=1, tag_mask=0xFF, tag=2 * node.index)
        if node.null_index is not None:
            instruction["null_tag"] = 2 * node.null_index
        children: tuple[Step, ...] = ()
        if code == INT:
            symbols = len(node.symbols)
            instruction["low"], instruction["high"] = (0, symbols - 1) if node.kind == "enum" else (-(2**31), 2**31 - 1)
        elif code == DECIMAL:
            instruction["high"] = min(10**node.type.precision, 2**63) - 1
        elif code == RECORD:
            children = self._fields(node, path, scope)
        elif code == ARRAY:
            children = (self.step(node.children[0], path, at),)
            self.emit(NEXT, NEXT, link=at)
        elif code == UNION:
            instruction["size"] = len(node.children)
            children = tuple(self._branches(node, path, at))
        instruction["after"] = len(self.instructions)
        return Step(node, path, at, children)

    def _fields(self, node: Node, path: tuple[str, ...], scope: int) -> tuple[Step, ...]:
        names = ((*path, node.type.field(i).name) for i in range(len(node.children)))
        return tuple(self.step(child, name, scope) for child, name in zip(node.children, names, strict=True))

    def _branches(self, node: Node, path: tuple[str, ...], at: int) -> Iterator[Step]:
        branches = [self.emit(BRANCH, BRANCH) for _ in node.children]
        for index, child in enumerate(node.children):
            branches[index]["link"] = len(self.instructions)
            yield self.step(child, path, at + 1 + index)
            self.emit(MERGE, MERGE, link=at)
