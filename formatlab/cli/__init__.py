"""The command line: parses arguments, calls the library and prints.

Modules here import the library inside their functions, so that `--help` does not wait for it.
"""

import atexit
import gc
import os
import sys
import warnings
from typing import Annotated

import typer

from formatlab import __version__
from formatlab.cli import cat, convert, evolve, formats, inspect, report, run, tune
from formatlab.cli.console import say, show_notes
from formatlab.errors import FormatlabError, UsageError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (run.run, report.report, tune.tune, evolve.evolve):
    app.command()(command)
for command in (convert.convert, cat.cat, inspect.inspect, formats.formats):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"formatlab {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Measure your data in every file format and codec, and get one decision on how to store it."""


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 done, 1 a problem with the data or a failed check, 2 a wrong call."""
    # The libraries make many objects that live to the end. Searching them for cycles is a third of the start-up.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with warnings.catch_warnings():
            show_notes()
            try:
                app(arguments, prog_name="formatlab")
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush complains
        sys.exit(0)
    except (FormatlabError, OSError, MemoryError) as error:
        say(f"formatlab: {str(error) or 'out of memory; read fewer columns, or use a larger machine'}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
