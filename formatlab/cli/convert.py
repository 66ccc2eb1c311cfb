"""`formatlab convert`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from formatlab.cli.console import console, say
from formatlab.cli.options import Columns, Sources, Where, json_or_text, reading_options, split_list, split_pair
from formatlab.units import counted


@reading_options
def convert(
    source: Sources,
    dest: Annotated[str, Argument(help="The file or URL to write; - is standard output.")],
    reading: dict[str, Any],
    format: Annotated[str | None, Option(metavar="NAME", help="The format, where the suffix does not tell.")] = None,
    codec: Annotated[str | None, Option(metavar="zstd:9", help="The codec, and its level.")] = None,
    plan: Annotated[Path | None, Option(help="A plan from formatlab tune.")] = None,
    option: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A write option of the format.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace DEST if it exists.")] = False,
    columns: Columns = None,
    where: Where = None,
) -> None:
    """Copy a table into another format or codec."""
    from formatlab.io import converting

    pairs = (split_pair(each, "--option") for each in option or ())
    options: dict[str, Any] = {"format": format, "compression": codec, "plan": plan}
    options |= {name: json_or_text(value) for name, value in pairs}
    with _progress() as progress:
        written = converting.convert(
            source,
            dest,
            overwrite=overwrite,
            read_options={**reading, "columns": split_list(columns), "filter": where},
            progress=progress,
            **options,
        )
    say(f"{dest}: {counted(written.rows, 'row')}, {counted(written.bytes, 'byte')}")


@contextmanager
def _progress() -> Iterator[Callable[[int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    with console(stderr=True).status("Reading") as status:
        yield lambda rows: status.update(f"{rows:,} rows")
