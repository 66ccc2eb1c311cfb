"""`formatlab inspect`."""

import json
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from formatlab.cli.console import printable
from formatlab.cli.options import Sources, reading_options

if TYPE_CHECKING:
    from formatlab.io.inspecting import Inspection


@reading_options
def inspect(
    files: Sources, reading: dict[str, Any], as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False
) -> None:
    """Show a file's schema, codec, blocks and size per column."""
    from formatlab.io import inspecting

    found = inspecting.inspect(files, **reading)
    if as_json:
        print(json.dumps(_as_json(found), indent=1, ensure_ascii=False))
    else:
        print(*map(printable, _as_lines(found)), sep="\n")


def _as_json(found: "Inspection") -> dict[str, Any]:
    sizes = found.column_bytes or {}
    columns = [
        {"name": field.name, "type": str(field.type), "nullable": field.nullable, "bytes": sizes.get(field.name)}
        for field in found.schema
    ]
    facts = {name: value for name, value in vars(found).items() if name not in ("schema", "column_bytes")}
    return {**facts, "columns": columns}


def _as_lines(found: "Inspection") -> list[str]:
    facts = {
        "format": found.format,
        "codec": found.codec,
        "files": f"{found.files:,}" if found.files > 1 else None,
        "bytes": f"{found.bytes:,}",
        "rows": f"{found.rows:,}",
        "blocks": None if found.blocks is None else f"{found.blocks:,}",
        "splittable": "yes" if found.splittable else "no",
        **found.details,
    }
    width = max(map(len, facts))
    lines = [f"{name:{width}}  {value}" for name, value in facts.items() if value is not None]
    sizes = found.column_bytes or {}
    rows = [("column", "type", "bytes" if sizes else "")]
    for field in found.schema:
        size = f"{sizes[field.name]:,}" if field.name in sizes else ""
        rows.append((field.name, f"{field.type}{'' if field.nullable else ' not null'}", size))
    names, types, counts = (min(max(map(len, cells)), 32) for cells in zip(*rows, strict=True))
    return [*lines, "", *(f"{name:{names}}  {type_:{types}}  {size:>{counts}}".rstrip() for name, type_, size in rows)]
