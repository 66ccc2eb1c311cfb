"""`formatlab tune`."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from formatlab.cli.console import console, printable
from formatlab.cli.options import Sources, reading_options, split_list
from formatlab.errors import DataError, FileError


@reading_options
def tune(
    data: Sources,
    reading: dict[str, Any],
    reorder: Annotated[bool, Option("--reorder", help="Let the plan sort the rows.")] = False,
    where: Annotated[
        str | None, Option(metavar="FILTER", help="A filter that readers will use; skipping row groups counts.")
    ] = None,
    readers: Annotated[
        str | None, Option(metavar="A,B", help="Libraries that must read the file, such as duckdb,spark.")
    ] = None,
    avoid: Annotated[str | None, Option(metavar="A,B", help="Encodings not to use, such as byte_stream_split.")] = None,
    budget: Annotated[str, Option(metavar="TIME", help="About the most time to take.")] = "30s",
    out: Annotated[Path | None, Option(metavar="plan.json", help="Save the plan, for convert --plan.")] = None,
) -> None:
    """Find the settings that give the smallest Parquet file."""
    from formatlab.experiments import tuning

    if out:
        _check_out(out.expanduser())
    with console(stderr=True).status("Tuning") if sys.stderr.isatty() else nullcontext():
        plan = tuning.tune(
            data,
            reorder=reorder,
            filter=where,
            readers=split_list(readers) or (),
            avoid=split_list(avoid) or (),
            budget=budget,
            **reading,
        )
    print(f"{plan}\n\nThe same with pyarrow alone:\n\n{plan.code()}\n")
    if out:
        plan.save(out)
        print(f"Saved as {printable(out)}")
    else:
        print("Save the plan with --out plan.json.")
    print("Apply it with: formatlab convert SOURCE DEST.parquet --plan PLAN")


def _check_out(path: Path) -> None:
    """Before the search, so that none is wasted. Only a plan or an empty file may be replaced."""
    from formatlab.io.plan import load_plan

    if not path.parent.is_dir():
        raise FileError(f"{path}: its folder does not exist; make it, or choose another place")
    refusal = FileError(f"{path} exists and is not a plan; choose another name for --out")
    if path.exists() and not (path.is_file() and path.stat().st_size < 64 << 20):
        raise refusal
    if path.exists() and path.stat().st_size:
        try:
            load_plan(path)
        except DataError:
            raise refusal from None
