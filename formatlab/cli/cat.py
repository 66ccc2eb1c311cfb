"""`formatlab cat`."""

from contextlib import suppress
from typing import Annotated, Any

from typer import Option

from formatlab.cli.options import Columns, Sources, Where, reading_options, split_list
from formatlab.errors import DataError


@reading_options
def cat(
    files: Sources,
    reading: dict[str, Any],
    head: Annotated[int | None, Option("--head", "-n", min=0, help="Only the first rows.")] = None,
    columns: Columns = None,
    where: Where = None,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Print the rows of any file as JSON Lines or CSV."""
    from formatlab import scan, write

    rows = scan(files, columns=split_list(columns), filter=where, head=head, **reading)
    if not rows.schema.names:
        raise DataError(f"{files[0]}: no row holds a column; check that the file was saved whole")
    with suppress(BrokenPipeError):  # the reader has seen enough
        write(rows, "-", format="csv" if csv else "jsonl")
