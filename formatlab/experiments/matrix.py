"""The cells that an experiment asks for."""

from collections.abc import Mapping
from dataclasses import fields
from itertools import product
from typing import Any

from formatlab.codecs import CODECS, Codec, parse_codec
from formatlab.errors import UnsupportedError, UsageError
from formatlab.experiments.experiment import Experiment
from formatlab.experiments.results import Cell
from formatlab.formats import FORMATS, Format


def plan_cells(experiment: Experiment) -> list[Cell]:
    """Each format by each combination of its options by each codec and level, once. Nothing is measured yet."""
    experiment.check_all_used()
    axes = {FORMATS[name].name: options for name, options in experiment.options.items()}
    levels = {CODECS[name].name: asked for name, asked in experiment.levels.items()}
    formats = [FORMATS[name] for name in experiment.formats]
    codecs = [parse_codec(spelling) for spelling in experiment.codecs]
    compressions = [
        (codec, codec.at(each).level)
        for codec, level in codecs
        for each in (level is None and levels.get(codec.name)) or (level,)
    ]
    cells: list[Cell] = []
    for format_ in formats:
        given = axes.get(format_.name, {})
        for values in product(*(value if isinstance(value, list) else [value] for value in given.values())):
            for codec, level in compressions:
                if (cell := make_cell(format_, codec, level, dict(zip(given, values, strict=True)))) not in cells:
                    cells.append(cell)
    if not any(cell.status == "ok" for cell in cells):
        raise UsageError(f"there is nothing to measure: {cells[0].reason if cells else 'an option has no values'}")
    return cells


def make_cell(format_: Format, codec: Codec, level: int | None, options: Mapping[str, Any]) -> Cell:
    settings = format_.options(format_.write_options, options)
    reason = None
    try:
        level = format_.compression(codec, level).level
    except UnsupportedError as error:
        reason = str(error).partition(";")[0]
        level = None if level == codec.default_level else level
    own_codec = "formatlab" in format_.libraries and codec.name != "none"
    return Cell(
        format=format_.name,
        codec=codec.name,
        level=level,
        options=dict(options),
        settings={option.name: getattr(settings, option.name) for option in fields(settings)},
        libraries=list(dict.fromkeys([*format_.libraries, *[codec.library] * own_codec])),
        suffix=format_.suffixes[0] + (codec.suffix if format_.row_file else ""),
        columnar=format_.columnar,
        container=not format_.row_file,
        status="unsupported" if reason else "ok",
        reason=reason,
        splittable=None if reason else format_.splittable(codec),
    )
