"""`run`: measure a table in every format and codec."""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

from formatlab.errors import UsageError, unknown
from formatlab.experiments import built_in, meters
from formatlab.experiments.bench import Bench
from formatlab.experiments.budget import Budget
from formatlab.experiments.columns import check_names, choose_filter, choose_projection, selectivity
from formatlab.experiments.command import command, filter_text
from formatlab.experiments.compiling import compile_seconds
from formatlab.experiments.doubts import doubts
from formatlab.experiments.environment import describe_environment
from formatlab.experiments.experiment import Experiment, is_experiment_file, load_settings, overridden
from formatlab.experiments.loading import Loaded, load
from formatlab.experiments.matrix import plan_cells
from formatlab.experiments.operations import Ask
from formatlab.experiments.progress import Progress
from formatlab.experiments.readers import chosen_libraries
from formatlab.experiments.results import Filter, Method, Results
from formatlab.experiments.spool import without_views
from formatlab.experiments.stages import Stages
from formatlab.experiments.workers import Workers
from formatlab.formats import FORMATS
from formatlab.io.failures import naming

_PLANNED = 0.85
"""The share of the budget that the stages plan for. A last step can run over, and the budget is a promise."""
_PRELOADED = ("pandas", "pyarrow.dataset", "duckdb", "fastavro", "formatlab.experiments.stages")
_READ_ARGUMENTS = ("format", "schema", "types", "renames", "defaults", "head", "storage_options")


def run(data: Any = None, **settings: Any) -> Results:
    """Write and read `data` in each format and codec, check every value, and return what was measured.

    Args:
        data: A source as for `read`, a DataFrame, an Arrow table or stream, an experiment file (`.toml`), or
            `sample:trades` (the default) or `sample:events`.
        settings: The keys of an experiment file, such as `formats`, `codecs`, `columns`, `filter`, `budget`, `full`
            and `threads`, and the options of `read`, such as `delimiter`.

    After Ctrl-C it returns what it has, with `method.interrupted` set.
    """
    return run_experiment(*prepare(data, settings), Progress(), time.monotonic())


def prepare(data: Any, settings: dict[str, Any]) -> tuple[Any, Experiment]:
    """The data and the experiment. Data and settings that are given take the place of an experiment file's."""
    known = {"columns", "filter", *(each.name for each in fields(Experiment))}
    for_read = {*_READ_ARGUMENTS, *(option.name for each in FORMATS for option in fields(each.read_options))}
    for name in settings.keys() - known - for_read:
        raise UsageError(unknown("setting", name, sorted(known | for_read)))
    reading = {name: settings[name] for name in settings.keys() & for_read} | dict(settings.get("reading") or {})
    reading = {name: value for name, value in reading.items() if value is not None}
    settings = {name: settings[name] for name in settings.keys() & known} | {"reading": reading}
    if isinstance(data, list | tuple | str | Path):
        given = list(data) if isinstance(data, list | tuple) else [data]
        data, files = [each for each in given if not is_experiment_file(each)], list(filter(is_experiment_file, given))
        if len(files) > 1:
            raise UsageError("a run takes one experiment file; run the others after it")
        if files:
            own_data, own_settings = load_settings(files[0])
            data, settings = data or own_data, overridden(own_settings, settings)
    return built_in.DEFAULT if data is None else data, Experiment.of(settings)


def run_experiment(
    data: Any, experiment: Experiment, progress: Progress, started: float, reserved_seconds: float = 0.0
) -> Results:
    """The budget counts from `started`, and keeps `reserved_seconds` for what the caller does afterwards."""
    cells = plan_cells(experiment)
    chosen_libraries(experiment.readers)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(_scratch(experiment.workdir or gettempdir()))).absolute()
        formats = list(dict.fromkeys(cell.format for cell in cells))
        workers = cleanup.enter_context(Workers(experiment.threads, formats, _PRELOADED))
        compiled = compile_seconds()
        progress.stage("Loading")
        loaded = load(data, experiment, folder)
        progress.loaded(loaded.dataset)
        method, projections, filters = _method(loaded, experiment)
        workers.wait()
        seconds = experiment.seconds and max(_PLANNED * experiment.seconds - reserved_seconds, experiment.seconds / 2)
        # Both sides compile at the same time, so the longer of the two is what the run lost.
        budget = Budget(seconds, started, lambda: max(compile_seconds() - compiled, workers.compile_seconds))
        bench = Bench(workers, budget, progress, folder, loaded.sample, loaded.spread, loaded.stretch)
        for cell in cells:
            bench.add(cell)
        stages = Stages(bench, experiment, projections, filters)
        try:
            stages.run()
        except KeyboardInterrupt:
            method = replace(method, interrupted=True)
        return _results(loaded, replace(method, elapsed_seconds=round(budget.elapsed(), 2)), stages)


def _scratch(workdir: str) -> TemporaryDirectory[str]:
    with naming(workdir):
        if (parent := Path(workdir).expanduser()).is_file():
            raise UsageError("this is a file; give --workdir a folder")
        parent.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(prefix="formatlab-", dir=parent, ignore_cleanup_errors=True)


def _method(loaded: Loaded, experiment: Experiment) -> tuple[Method, list[Ask], list[Ask]]:
    """How the run measures, with the projections and the filters to time. A filter reads whole rows."""
    table, columns, name = loaded.sample.table, loaded.dataset.columns, loaded.dataset.name
    projections = experiment.projections or [choose_projection(table, columns)]
    for names in projections:
        check_names(names, table.schema)
    filters = experiment.filters or [each for each in [choose_filter(without_views(table), columns)] if each]
    described = []
    for each in filters:
        names, share = selectivity(table, each)
        described.append(
            Filter(columns=names, selectivity=share, text=filter_text(each) if experiment.filters else None)
        )
    method = Method(
        command=command(loaded.dataset.sources or [name] * name.startswith(built_in.PREFIX), experiment),
        threads=experiment.threads,
        cold=experiment.cold,
        budget_seconds=experiment.seconds,
        elapsed_seconds=0.0,
        projections=projections,
        projection_chosen=not experiment.projections,
        filters=described,
        readers=experiment.readers,
    )
    return method, [Ask(columns=names) for names in projections], [Ask(filter=each) for each in filters]


def _results(loaded: Loaded, method: Method, stages: Stages) -> Results:
    bench = stages.bench
    cells = [entry.cell for entry in bench.entries if entry.pilot or entry.cell.status != "ok"]
    method = replace(method, cold=any(cell.read and cell.read.cache == "cold" for cell in cells))
    if loaded.sample.from_start:
        bench.warnings.append("only the input's start could be sampled; if later rows differ, use --full")
    return Results(
        dataset=loaded.dataset,
        environment=describe_environment((name for cell in cells for name in cell.libraries), bench.folder),
        method=method,
        cells=cells,
        evolution=stages.evolution,
        stock_readers=stages.stock_readers,
        tuning=stages.tuning,
        reordering=stages.reordering,
        warnings=[*bench.warnings, *doubts(cells, method)],
        skipped=[*bench.skipped, *_unmeasured(bench, method.interrupted)],
    )


def _unmeasured(bench: Bench, interrupted: bool) -> Iterator[str]:
    why = "the run was interrupted" if interrupted else "the time ran out"
    working = bench.working()
    unsized = [entry for entry in working if entry.pilot and not entry.sized]
    lacks = {
        "every figure": sum(not entry.pilot for entry in working),
        "the memory": len(unsized),
        "the close estimate of size": sum(bool(entry.cell.size_margin) for entry in unsized),
    }
    yield from (f"{what} of {count} of {len(working)} cells: {why}" for what, count in lacks.items() if count)
    if meters.process_figure("status", "VmHWM") is None:
        yield "peak memory: this system does not report it for one operation"
