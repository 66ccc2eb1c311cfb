"""The command that applies a decision."""

import json
import re
import shlex
from pathlib import Path, PurePath

from formatlab.reports import words
from formatlab.reports.findings import Findings

PLAN_NAME = "plan.json"


def apply_command(findings: Findings, folder: Path) -> list[str]:
    """The parts of one shell command or, for a table that was given in memory, one line of Python."""
    cell, dataset = findings.decision.cell, findings.results.dataset
    if cell is None:
        return []
    plan = str(folder / PLAN_NAME) if findings.decision.plan else None
    stem = re.sub(r"[^\w-]+", "_", PurePath(dataset.name).name.split(".")[0]).strip("-_")[:60] or "data"
    dest = stem + cell.suffix
    if not cell.suffix or dest in (PurePath(source).name for source in dataset.sources):
        dest = f"{stem}-{'tuned' if plan else cell.codec}{cell.suffix}"
    format = {} if cell.suffix else {"format": cell.format}

    if not dataset.sources:
        settings = {**format, "compression": cell.codec, "compression_level": cell.level, **cell.options}
        given = {"plan": plan} if plan else settings
        keywords = ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)
        return [f"formatlab.write(data, {dest!r}, {keywords})"]

    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in dataset.sources]
    parts = ["formatlab convert", *map(quoted, [*paths, dest])]
    parts += [" ".join(map(quoted, dataset.loading_flags))] if dataset.loading_flags else []
    if plan:
        return [*parts, f"--plan {quoted(plan)}"]
    parts += [f"--format {quoted(name)}" for name in format.values()]
    parts.append(f"--codec {quoted(cell.codec if cell.level is None else f'{cell.codec}:{cell.level}')}")
    return parts + [f"--option {quoted(f'{name}={_option_value(value)}')}" for name, value in cell.options.items()]


def wrapped(parts: list[str], width: int) -> list[str]:
    """Lines that a shell joins again. A part is never cut."""
    lines = parts[:1]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) + 3 <= width:
            lines[-1] += f" {part}"
        else:
            lines[-1:] = [f"{lines[-1]} \\", f"  {part}"]
    return lines


def quoted(word: str) -> str:
    """For a POSIX shell. What cannot be shown is spelt by its bytes, so the command survives copy and paste."""
    if words.visible(word) == word:
        return shlex.quote(word)
    data = word.encode(errors="surrogateescape")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\!" else f"\\{b:03o}" for b in data) + "'"


def _option_value(value: object) -> str:
    """`--option` reads JSON where it can, so text that could pass for JSON is quoted as JSON."""
    plain = (
        isinstance(value, str) and value.isidentifier() and value not in ("true", "false", "null", "NaN", "Infinity")
    )
    return str(value) if plain else json.dumps(value).replace("=", "\\u003d")
