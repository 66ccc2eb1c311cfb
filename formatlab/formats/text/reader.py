"""The one reader of every text format: blocks are split, surveyed and parsed on all cores."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from itertools import chain, islice

import pyarrow as pa

from formatlab.errors import note
from formatlab.formats.base import Layout, Misfit, Query, Reader
from formatlab.formats.text.blocks import Block, Text, batch_of
from formatlab.formats.text.cells import Unfit
from formatlab.formats.text.inference.evidence import Evidence, Place, merged
from formatlab.formats.text.inference.surveying import survey
from formatlab.formats.text.inference.verdicts import Remark, Verdict, decide, observed, remarks
from formatlab.formats.text.machine import padded
from formatlab.formats.text.parsing import parse
from formatlab.formats.text.shapes import Shape, seek_line
from formatlab.formats.text.stated import StatedTypes, marked_schema, states_schema
from formatlab.threads import ordered_map

_BLOCK_BYTES = 2 << 20
_COLUMN_BYTES = 32 << 10
"""Each column of a block costs a few Python calls, so a wide table gets larger blocks."""
_GLANCE_BYTES = 64 << 10

Verdicts = dict[str, Verdict]


@dataclass
class _Part:
    """What one block gave."""

    rows: int
    counted: dict[str, tuple[int, int]]
    evidence: dict[str, Evidence] = field(default_factory=dict)
    arrays: dict[str, tuple[Verdict, pa.Array]] = field(default_factory=dict)
    keys: dict[str, None] = field(default_factory=dict)

    def add(self, later: "_Part") -> None:
        """Take in all but the arrays."""
        self.rows += later.rows
        self.evidence = merged(self.evidence, later.evidence)
        self.keys |= later.keys
        for words, (count, at) in later.counted.items():
            before, first = self.counted.get(words, (0, at))
            self.counted[words] = before + count, first


class TextReader(Reader):
    def __init__(self, text: Text, shape: Shape) -> None:
        self._text = text
        self._shape = shape
        self._known: tuple[int, ...] = ()
        """Starts of records around the last boundary, from which the next search follows the quotes."""

    def read(self, query: Query) -> pa.Table:
        """Each block is parsed as its own values suggest. Only where the whole file disagrees is it parsed again."""
        given = self._stated(query)
        parts, whole = list(self._parts(query, given, given, own=True)), _Part(0, {})
        for part in parts:
            whole.add(part)
        self._look_aside(query, whole, given)
        verdicts = self._verdicts(whole, given)
        schema = marked_schema(verdicts, query)

        def stale(part: _Part) -> frozenset[str]:
            kept = part.arrays.items()
            return frozenset(name for name, (used, array) in kept if used != verdicts[name] and array.type != pa.null())

        def repair(job: tuple[_Part, Block]) -> None:
            if names := stale(job[0]):
                job[0].arrays |= self._part(job[1], replace(query, columns=names), verdicts, verdicts).arrays

        if needed := [index for index, part in enumerate(parts, 1) if stale(part)]:
            list(ordered_map(repair, zip(parts[: needed[-1]], self._blocks(query), strict=False)))
        self._tell(whole)
        return pa.Table.from_batches([_batch(part, schema) for part in parts], schema)

    def scan(self, query: Query) -> pa.RecordBatchReader:
        if query.head is not None:
            return self.read(query).to_reader()
        given, whole = self._stated(query), _Part(0, {})
        names = query.columns if self._shape.names is None else self._shape.wanted(query.columns)
        asked = query.types.names if query.types is not None else ()
        settled = names is not None and set(names) <= {*given, *asked}
        guessing = query.guess and not settled
        if guessing:
            for block in islice(self._blocks(query), 1):
                whole.add(self._part(block, query, given, {}))
        elif not settled:
            for part in self._parts(query, given, {}):
                whole.add(part)
        self._look_aside(query, whole, given)
        if not (settled or guessing):
            self._tell(whole)
        verdicts = self._verdicts(whole, given)
        schema = marked_schema(verdicts, query)

        def batches() -> Iterator[pa.RecordBatch]:
            seen = _Part(0, {})
            for part in self._parts(query, given if guessing else verdicts, verdicts, guessing=guessing):
                seen.add(part)
                if guessing and self._verdicts(seen, given) != verdicts:
                    raise Misfit
                yield _batch(part, schema)
            if settled or guessing:
                self._tell(seen)

        return pa.RecordBatchReader.from_batches(schema, batches())

    def boundary(self, offset: int, *, exact: bool = True) -> int:
        size, shape = self._text.stored.size, self._shape
        if offset <= 0:
            return 0
        if not self._text.seekable or not shape.splittable:
            return size
        nearby = not exact and offset > shape.start + _BLOCK_BYTES
        at = offset - 1 if nearby else max((each for each in self._known if each < offset), default=shape.start)
        seek = seek_line if nearby else shape.seek
        slack = 1 << 10
        while at < size:
            target = min(max(offset - at, 1), _BLOCK_BYTES)
            window = self._text.source.read(at, target + slack)
            cut, _ = seek(padded(window), len(window), target)
            if cut < 0:
                at, slack = size if at + len(window) >= size else at, 4 * slack
            elif at + cut < offset:
                at += cut
            else:
                self._known = self._known if nearby else (at, at + cut)
                rest = self._text.source.read(at + cut, _GLANCE_BYTES // 16).to_pybytes()
                blank = shape.typed and at + cut + len(rest) == size and not rest.strip(b" \t\r\n,;|")
                return size if blank else at + cut
        return size

    def layout(self) -> Layout:
        return Layout(self._text.stored.codec.name, details=self._shape.details)

    def _stated(self, query: Query) -> Verdicts:
        return StatedTypes(self._text, self._shape, partial(self._blocks, size=_GLANCE_BYTES)).verdicts(query)

    def _blocks(self, query: Query, size: int = 0) -> Iterator[Block]:
        start, stop = query.span or (0, None)
        usual = min(max(_BLOCK_BYTES, self._shape.weight * _COLUMN_BYTES), 16 * _BLOCK_BYTES)
        if query.head is not None and query.head <= 1000:
            usual = _GLANCE_BYTES
        return self._text.blocks(max(start, self._shape.start), stop, size or usual, self._shape.seek)

    def _parts(
        self, query: Query, given: Verdicts, parsed: Verdicts, *, own: bool = False, guessing: bool = False
    ) -> Iterator[_Part]:
        def work(block: Block) -> _Part:
            return self._part(block, query, given, parsed, own=own, guessing=guessing)

        blocks, rows = self._blocks(query), 0
        first = next(blocks)
        mapping: Callable[..., Iterable[_Part]] = map if first.last or first.size < _BLOCK_BYTES else ordered_map
        for part in mapping(work, chain([first], blocks)):
            yield part
            rows += part.rows
            if query.head is not None and rows >= query.head:
                return

    def _part(
        self,
        block: Block,
        query: Query,
        given: Verdicts,
        parsed: Verdicts,
        *,
        own: bool = False,
        guessing: bool = False,
    ) -> _Part:
        """Survey the columns that are not `given`. Parse those of `parsed` and, with `own`, the rest as surveyed."""
        shape = self._shape
        with self._text.naming_lines(block.offset):
            block.check_text()
            split = shape.split(block, query.columns, states_schema(query))
            counted = {words: (count, block.offset + at) for words, (count, at) in split.counted.items()}
            part = _Part(split.rows, counted, keys=dict.fromkeys(split.columns))
            for name, cells in split.columns.items():
                if name not in given:
                    part.evidence[name] = survey(cells, block.offset, shape.habits)
                verdict = parsed.get(name) or (decide(part.evidence[name], shape.habits) if own else None)
                try:
                    if verdict:
                        part.arrays[name] = verdict, parse(cells, name, verdict.kind, verdict.style, verdict.forced)
                except Unfit:
                    if guessing and name not in given:
                        raise Misfit from None
                    raise
                cells.memo.clear()
            return part

    def _look_aside(self, query: Query, whole: _Part, given: Verdicts) -> None:
        """What 1.234 means can hang on decimal commas in a column that was not surveyed."""
        if (query.columns is None and not given) or not self._shape.habits.clean:
            return
        habits = observed(self._shape.habits, whole.evidence.values())
        if any(decide(each, habits) != decide(each, habits._replace(commas=True)) for each in whole.evidence.values()):
            parts = self._parts(replace(query, columns=None), {}, {})
            self._shape.habits = observed(habits, reduce(merged, (part.evidence for part in parts)).values())

    def _verdicts(self, whole: _Part, given: Verdicts) -> Verdicts:
        """For every column, in the file's order."""
        names = dict.fromkeys(chain(self._shape.names or whole.keys, given))
        habits = observed(self._shape.habits, whole.evidence.values())
        known = (name for name in names if name in given or name in whole.evidence)
        return {name: given.get(name) or decide(whole.evidence[name], habits) for name in known}

    def _tell(self, whole: _Part) -> None:
        told = [Remark(text, None) for text in self._shape.notes]
        for words, (count, at) in whole.counted.items():
            told.append(Remark(f"{count:,} {words.format('s' * (count > 1))}", Place(at, "")))
        habits = observed(self._shape.habits, whole.evidence.values())
        for name, evidence in whole.evidence.items():
            told += remarks(name, evidence, habits)
        lists = [name for name, each in whole.evidence.items() if each.family == "list" and each.children[""].children]
        if whole.rows == 1 and lists:
            told.append(Remark(f"the file is one row; if {lists[0]!r} is the table, save that array alone", None))
        lines = self._text.lines({place.offset for _, place in told if place}) if told else {}
        for text, place in told:
            where = f", line {lines[place.offset]}" + (f": {place.text!r}" if place.text else "") if place else ""
            note(text, self._text.source.name + where)


def _batch(part: _Part, schema: pa.Schema) -> pa.RecordBatch:
    """A column that a block lacks, or has only nulls in, takes the file's type."""
    arrays = []
    for each in schema:
        array = part.arrays[each.name][1] if each.name in part.arrays else None
        arrays.append(pa.nulls(part.rows, each.type) if array is None or array.type == pa.null() else array)
    return batch_of(arrays, schema, part.rows)
