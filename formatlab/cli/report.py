"""`formatlab report`, and the flags and screen that `formatlab run` shares with it."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from formatlab.cli.console import console, printable
from formatlab.cli.options import option_group, split_list, split_pair

if TYPE_CHECKING:
    from formatlab.experiments.results import Results


def _choices(
    goal: Annotated[
        str | None, Option(metavar="NAME", help="analytics (the default), archive, ingest or exchange.")
    ] = None,
    readers: Annotated[
        str | None, Option(metavar="duckdb,spark", help="Stock readers that must read the winner. A run times them.")
    ] = None,
    total_size: Annotated[
        str | None, Option(metavar="500GB", help="The size of all your data, in files like the input.")
    ] = None,
    daily_size: Annotated[str | None, Option(metavar="20GB", help="How much is added each day.")] = None,
    window: Annotated[str | None, Option(metavar="30min", help="How long a full scan may take. [default: 1h]")] = None,
    assume: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Change the cost model, as in disk_latency_ms=8.")
    ] = None,
    every_cell: Annotated[bool, Option("--all", help="Show every cell on the screen.")] = False,
) -> dict[str, Any]:
    from formatlab.reports.choices import Choices

    given = {
        "goal": goal,
        "readers": None if readers is None else tuple(split_list(readers.lower()) or ()),
        "total_size": total_size,
        "daily_size": daily_size,
        "window": window,
        "assume": dict(split_pair(pair, "--assume") for pair in assume or ()) or None,
    }
    Choices.of(given)  # a wrong flag is refused before a run, not after it
    return {name: value for name, value in (given | {"all": every_cell or None}).items() if value is not None}


report_options = option_group("choices", _choices)
"""Adds the flags that steer the decision. The command gets `choices`, which it hands to `present`."""


@report_options
def report(
    folder: Annotated[Path, Argument(help="A run's folder, or its results.json.")],
    choices: dict[str, Any],
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Where to write. [default: the run's folder]")] = None,
) -> None:
    """Decide and report again from a saved run, without measuring."""
    from formatlab.experiments.results import load_results

    if not present(load_results(folder), out or (folder if folder.is_dir() else folder.parent), choices):
        raise Exit(1)


def present(results: "Results", folder: Path, choices: dict[str, Any]) -> bool:
    """Print the screen, then write the reports, so that the answer does not wait for the charts.

    Returns whether there is a decision.
    """
    from formatlab.reports.choices import Choices
    from formatlab.reports.files import write_reports
    from formatlab.reports.findings import find
    from formatlab.reports.screen import screen

    findings = find(results, Choices.of({name: value for name, value in choices.items() if name != "all"}))
    try:
        for line in screen(findings, folder, every_cell=choices.get("all", False)):
            _show(*line)
    finally:  # also when the reader of a pipe has left
        page = write_reports(findings, folder)
    _show(f"Report: {printable(page)}")
    return findings.decision.ranking.winner is not None


def _show(text: str, style: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    if style and sys.stdout.isatty():
        console().print(text, style=style, soft_wrap=True)
    else:
        print(text, flush=True)
