"""formatlab's own reader, held to the same experiments as the others."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import pyarrow as pa

from formatlab.experiments.readers.base import Ask, Remedy
from formatlab.experiments.readers.pyarrow import PyArrow
from formatlab.experiments.readers.stored import field_paths
from formatlab.formats import FORMATS
from formatlab.io.reading import read
from formatlab.schema.convert import dotted


def as_written(format_: str) -> dict[str, Any]:
    """The options that read one of our own files as it stands, with no tidying."""
    tidies = any(option.name == "clean" for option in fields(FORMATS[format_].read_options))
    return {"format": format_, "clean": False} if tidies else {"format": format_}


class Own(PyArrow):
    """Its frames are Arrow tables, so pyarrow computes on them."""

    name = "formatlab"
    calls = {}  # noqa: RUF012
    stock = False

    @classmethod
    def reads(cls, format_: str) -> bool:
        return True

    def scan(self, ask: Ask) -> pa.Table:
        return self._read(ask, ask.schema, ask.defaults)

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        assert ask.schema is not None
        schema = ask.schema if len(ask.paths) == 1 else None
        told = [name for name, given in (("renames=", ask.aliases), ("defaults=", ask.defaults)) if given]
        if told:
            yield " and ".join(told), lambda: self._read(ask, schema, ask.defaults)
        nulls = dict.fromkeys(field_paths(ask.schema)) | dict(ask.defaults)
        yield "renames= and defaults=" if ask.aliases else "defaults=", lambda: self._read(ask, schema, nulls)
        if schema is None:
            yield "schema= and defaults=", lambda: self._read(ask, ask.schema, nulls)

    def _read(self, ask: Ask, schema: pa.Schema | None, defaults: Any) -> pa.Table:
        return read(
            list(ask.paths),
            columns=ask.columns,
            schema=schema,
            renames={dotted((*path[:-1], other)): dotted(path) for path, other in ask.aliases.items()},
            defaults={dotted(path): value for path, value in defaults.items()},
            **as_written(ask.format),
        )
