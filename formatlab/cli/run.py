"""`formatlab run`."""

import signal
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from formatlab.cli.options import json_or_text, option_group, reading_options, split_list, split_pair
from formatlab.cli.report import present, report_options
from formatlab.errors import FormatlabError, UsageError

_RUNS = Path("reports", "runs")
_REPORT_SECONDS = 2.0
"""What the budget keeps for Python's start and for the report."""
_INTERRUPTED = 130


def _settings(
    formats: Annotated[str | None, Option(metavar="A,B", help="[default: csv,jsonl,seq,avro,parquet,orc]")] = None,
    codecs: Annotated[str | None, Option(metavar="A,B:9", help="[default: none,snappy,gzip,bzip2,zstd]")] = None,
    levels: Annotated[list[str] | None, Option(metavar="zstd=1,9", help="Levels to try for a codec.")] = None,
    option: Annotated[
        list[str] | None, Option(metavar="avro.block_size=A,B", help="Values to try for a write option.")
    ] = None,
    columns: Annotated[list[str] | None, Option(metavar="A,B", help="A projection to time; may be repeated.")] = None,
    where: Annotated[list[str] | None, Option(metavar="FILTER", help="A filter to time; may be repeated.")] = None,
    budget: Annotated[str | None, Option(metavar="30s", help="How long the whole command may take.")] = None,
    full: Annotated[bool, Option("--full", help="Measure every row, however long it takes.")] = False,
    runs: Annotated[int | None, Option(metavar="N", help="How many times to time each cell.")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="Cores for each cell. [default: 1]")] = None,
    cold: Annotated[bool, Option("--cold", help="Read from storage, not the cache, and sync writes.")] = False,
    tune: Annotated[bool | None, Option(help="Add a tuned Parquet cell. [default: yes]")] = None,
    evolution: Annotated[bool | None, Option(help="Try schema changes. [default: yes]")] = None,
    damage: Annotated[bool | None, Option(help="Try damaged files. [default: under --full]")] = None,
    workdir: Annotated[str | None, Option(metavar="FOLDER", help="Where scratch files go.")] = None,
) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {}
    for name, text in (split_pair(pair, "--option") for pair in option or ()):
        format_, dot, key = name.partition(".")
        if not dot:
            raise UsageError(
                f"--option takes format.name=value, as in avro.block_size=65536, and {name!r} has no format"
            )
        value = json_or_text(text)
        options.setdefault(format_, {})[key] = _values(text) if value == text else value
    return {
        "formats": split_list(formats),
        "codecs": split_list(codecs),
        "levels": {name: _values(text) for name, text in (split_pair(p, "--levels") for p in levels or ())} or None,
        "options": options or None,
        "projections": [split_list(names) for names in columns or ()] or None,
        "filters": where or None,
        "budget": budget,
        "full": full or None,
        "runs": runs,
        "threads": threads,
        "cold": cold or None,
        "tune": tune,
        "evolution": evolution,
        "damage": damage,
        "workdir": workdir,
    }


def _values(text: str) -> list[Any]:
    return [json_or_text(each) for each in split_list(text) or ()]


@reading_options
@report_options
@option_group("settings", _settings)
def run(
    settings: dict[str, Any],
    choices: dict[str, Any],
    reading: dict[str, Any],
    data: Annotated[
        list[str] | None, Argument(help="Files of one table, an experiment (.toml), or sample:trades or sample:events.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FOLDER", help="A new or empty folder for the results.")] = None,
) -> None:
    """Measure your data in each format and codec, and say how to store it."""
    started = time.monotonic()
    from formatlab.cli.run_progress import Display
    from formatlab.experiments.running import prepare, run_experiment

    source, experiment = prepare(data or None, settings | {"reading": reading, "readers": choices.get("readers")})
    folder, made = _claim(out)
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    try:
        with Display() as display:
            results = run_experiment(source, experiment, display, started, _REPORT_SECONDS)
        results.save(folder)
    finally:
        signal.signal(signal.SIGTERM, usual)
        (folder / _CLAIM).unlink(missing_ok=True)
        with suppress(OSError):  # it fails, as it should, once the folder holds results
            if made:
                folder.rmdir()
    if not results.method.interrupted and not any(cell.status == "ok" and cell.lossless for cell in results.cells):
        raise FormatlabError(f"no cell gave the data back unchanged; the reasons are in {folder / 'results.json'}")
    decided = present(results, folder, {"readers": tuple(experiment.readers), **choices})
    if results.method.interrupted:
        raise Exit(_INTERRUPTED)
    if not decided:
        raise Exit(1)


_CLAIM = ".running"


def _claim(out: Path | None) -> tuple[Path, bool]:
    """A folder that is this run's alone, and whether it is new. The claim is atomic, so runs never share one."""
    from formatlab.io.failures import naming

    with naming(str(out or _RUNS)):
        if out is None:
            stamp = time.strftime("%Y-%m-%d-%H%M%S")
            for number in count(1):
                with suppress(FileExistsError):
                    (folder := _RUNS / (stamp if number == 1 else f"{stamp}-{number}")).mkdir(parents=True)
                    return folder, True
        assert out
        made = not out.exists()
        with suppress(FileExistsError):
            out.mkdir(parents=True, exist_ok=True)
            if not any(out.iterdir()):
                (out / _CLAIM).touch(exist_ok=False)
                return out, made
        raise UsageError("something is there already, and a run overwrites nothing; name a new or empty folder")
