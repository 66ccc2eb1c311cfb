"""`formatlab evolve`."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from formatlab.cli.console import printable
from formatlab.cli.options import reading_options, split_list, split_pair

if TYPE_CHECKING:
    from formatlab.experiments.evolution import EvolutionCheck
    from formatlab.experiments.results import Evolution

_WIDTH = 80
_STEPS_SHOWN = 12
_WORDS = {"correct": "correct", "error": "error", "silent": "SILENT"}


@reading_options
def evolve(
    old: Annotated[str, Argument(help="A file or folder with the old schema, or an Avro schema (.avsc).")],
    new: Annotated[str, Argument(help="The same with the new schema.")],
    reading: dict[str, Any],
    readers: Annotated[
        str | None, Option(metavar="A,B", help="Such as duckdb,spark. [default: all installed but spark]")
    ] = None,
    formats: Annotated[str | None, Option(metavar="A,B", help="[default: those of OLD and NEW]")] = None,
    directions: Annotated[
        str | None,
        Option(metavar="old,new,folder", help="Old files under the new schema, the reverse, or both together."),
    ] = None,
    rename: Annotated[
        list[str] | None, Option(metavar="OLD=NEW,...", help="Columns that only changed their name.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Also show each error, and how each reader was called.")] = False,
) -> None:
    """Try a schema change on made-up rows. Exit status 1 if a reader gives wrong data with no error."""
    from formatlab.experiments.evolution import check_evolution

    renames = dict(split_pair(pair, "--rename") for pairs in rename or () for pair in split_list(pairs) or ())
    check = check_evolution(
        old,
        new,
        readers=split_list(readers),
        formats=split_list(formats),
        directions=split_list(directions),
        renames=renames,
        **reading,
    )
    print("\n".join(_lines(check, everything)))
    if check.silent:
        raise Exit(1)


def _lines(check: "EvolutionCheck", everything: bool) -> Iterator[str]:
    if not check.steps:
        yield "The columns have the same names, order and types: there is nothing to try."
        yield from _notes(check)
        return
    yield "The change"
    shown = check.steps if everything else check.steps[:_STEPS_SHOWN]
    yield from (_wrapped(step, 2) for step in shown)
    if more := len(check.steps) - len(shown):
        yield f"  and {more:,} more"
    yield from ("", *_matrix(check.reads))
    errors = [read for read in check.reads if read.outcome == "error"]
    for title, reads in (("Wrong data with no error", check.silent), ("Errors", errors if everything else [])):
        if reads:
            yield from ("", title, *_cases(reads))
    if everything:
        tried = {read.format for read in check.reads}
        calls = [call for reader in check.readers for format_, call in reader.calls.items() if format_ in tried]
        yield from ("", "The calls; [...] only where one file is read under a schema") if calls else ()
        yield from (_wrapped(call, 2) for call in calls)
    yield from _notes(check)
    counts = Counter(read.outcome for read in check.reads)
    verdict = f"{counts['silent'] or 'None'} of {len(check.reads)} reads would be silently wrong"
    hint = "" if everything else " (--all shows why)"
    yield from ("", _wrapped(verdict + (f"; {len(errors)} would fail{hint}." if errors else "."), 0))


def _notes(check: "EvolutionCheck") -> Iterator[str]:
    for note in check.notes:
        yield from ("", _wrapped(f"Note: {note}", 0))


def _matrix(reads: "list[Evolution]") -> Iterator[str]:
    directions = list(dict.fromkeys(read.direction for read in reads))
    rows: dict[tuple[str, str], list[str]] = {}
    for read in reads:
        rows.setdefault((read.format, read.reader), []).append(_WORDS[read.outcome])
    tops, bottoms = zip(*(direction.split(", ") for direction in directions), strict=True)
    widths = [len(bottom) + 1 for bottom in bottoms]
    yield _row("", "", [f"{top}," for top in tops], widths)
    yield _row("format", "reader", bottoms, widths)
    yield from (_row(format_, reader, outcomes, widths) for (format_, reader), outcomes in rows.items())


def _row(format_: str, reader: str, cells: Sequence[str], widths: Sequence[int]) -> str:
    return (
        f"{format_:<13} {reader:<10}" + "".join(f" {cell:<{width}}" for cell, width in zip(cells, widths, strict=True))
    ).rstrip()


def _cases(reads: "list[Evolution]") -> Iterator[str]:
    """Formats in which a reader goes wrong in the same way share an entry."""
    cases: dict[tuple[str, str, str | None, str | None], list[str]] = {}
    for read in reads:
        cases.setdefault((read.reader, read.direction, read.detail, read.remedy), []).append(read.format)
    for (reader, direction, detail, remedy), formats in cases.items():
        yield _wrapped(f"{reader} on {', '.join(formats)}: {direction}", 2)
        yield _wrapped(detail or "", 6)
        yield _wrapped(f"remedy: {remedy or 'none of those tried gave the right values'}", 6)


def _wrapped(text: str, indent: int) -> str:
    return textwrap.fill(printable(text), _WIDTH, initial_indent=" " * indent, subsequent_indent=" " * (indent + 2))
