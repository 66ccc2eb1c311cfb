"""How to parse the columns whose types the caller states, and the marks that carry a verdict to a later query."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import pyarrow as pa

from formatlab.errors import DataError
from formatlab.formats.base import FORCED, INFERRED, Query
from formatlab.formats.text import presence
from formatlab.formats.text.blocks import Block, Text
from formatlab.formats.text.cells import Flaw
from formatlab.formats.text.inference.surveying import survey
from formatlab.formats.text.inference.verdicts import Verdict, decide
from formatlab.formats.text.parsing import family_of
from formatlab.formats.text.parsing.numbers import Numbers
from formatlab.formats.text.parsing.styles import PLAIN
from formatlab.formats.text.shapes import Shape

_STYLE = b"formatlab.style"


def marked_schema(verdicts: dict[str, Verdict], query: Query) -> pa.Schema:
    asked = {each.name: each.metadata or {} for each in query.types or ()}
    return pa.schema(
        pa.field(name, verdict.kind, metadata=asked.get(name, {INFERRED: b"1"}) | {_STYLE: verdict.style.encode()})
        for name, verdict in verdicts.items()
    )


def states_schema(query: Query) -> bool:
    """Whether the types are the caller's schema, rather than inferred before or chosen for single columns."""
    marks = [(each.metadata or {}).keys() for each in query.types or ()]
    return not any(INFERRED in keys for keys in marks) and any(FORCED not in keys for keys in marks)


@dataclass(frozen=True)
class StatedTypes:
    _text: Text
    _shape: Shape
    _glances: Callable[[Query], Iterator[Block]]
    """The text in small blocks."""

    def verdicts(self, query: Query) -> dict[str, Verdict]:
        """For the columns of `query.types`, as far as the file has them."""
        shape = self._shape
        fields = [each for each in query.types or () if query.columns is None or each.name in query.columns]
        if shape.names is not None:
            names = set(shape.names)
            fields = [each for each in fields if each.name in names]
        if not shape.typed and not fields:
            return dict.fromkeys(shape.wanted(query.columns), Verdict(pa.string()))
        styles = {each.name: (each.metadata or {}).get(_STYLE, b"").decode() for each in fields}
        if shape.names is None or any(len(path) > 1 for path in presence.paths(fields)):
            # A piece that has the types of a whole scan need not look beyond itself.
            fields = self._present(fields, query if any(styles.values()) else replace(query, span=None))
        unstyled = {each.name: each for each in fields if family_of(each.type) and not styles[each.name]}
        if shape.habits.clean and unstyled:
            styles |= self._styles(unstyled, states_schema(query))
        return {f.name: Verdict(f.type, styles[f.name] or PLAIN, forced=FORCED in (f.metadata or {})) for f in fields}

    def _present(self, fields: list[pa.Field], query: Query) -> list[pa.Field]:
        """Reads until every key has occurred, which is nearly always in the first record."""
        expected, seen = set(presence.paths(fields)), set[presence.Path]()
        for block in self._glances(query) if fields else ():
            with suppress(Flaw):  # reading the rows will report it
                block.check_text()
                split = self._shape.split(block, frozenset(each.name for each in fields), literal=True)
                seen.update(presence.occurring(split.columns, fields) if split.rows else ())
                if expected - seen:
                    continue
            return fields
        if query.span:  # an inferred field occurs in some other piece
            seen.update(presence.paths(each for each in fields if _STYLE in (each.metadata or {})))
        return presence.pruned(fields, seen)

    def _styles(self, fields: dict[str, pa.Field], literal: bool) -> dict[str, str]:
        """The spellings of columns whose types are stated, from the options and the first rows."""
        habits, block, styles = self._shape.habits, next(self._glances(Query())), {}
        if literal:  # our own files with semicolons have decimal points
            habits = habits._replace(semicolons=False)
        with self._text.naming_lines(block.offset):
            block.check_text()
            columns = self._shape.split(block, frozenset(fields), literal).columns
        for name, cells in columns.items():
            verdict = decide(survey(cells, block.offset, habits), habits)
            if verdict.unreadable:
                raise DataError(f"column {name!r} cannot be read as {fields[name].type} because {verdict.doubt}")
            dates = habits.date_order and f"{habits.date_order}, short years"
            stated = habits.decimal if family_of(fields[name].type) is Numbers else dates
            styles[name] = verdict.style if verdict.style != PLAIN else stated or PLAIN
        return styles
