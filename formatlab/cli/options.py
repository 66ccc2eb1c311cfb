"""Flags that several commands share."""

import functools
import inspect
import json
import re
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from formatlab.errors import UsageError

Command = Callable[..., None]

Sources = Annotated[list[str], Argument(help="Files, folders, globs or URLs of one table; - is standard input.")]
Columns = Annotated[str | None, Option(metavar="A,B", help="Only these columns.")]
Where = Annotated[str | None, Option(metavar="FILTER", help="Only such rows, as in \"origin = 'JFK' and month >= 6\".")]


def option_group(name: str, collect: Callable[..., Any]) -> Callable[[Command], Command]:
    """A decorator that gives a command the parameters of `collect` as flags, and its result as the argument `name`."""
    shared = inspect.signature(collect).parameters

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_group(**arguments: Any) -> None:
            collected = collect(**{flag: arguments.pop(flag) for flag in shared})
            command(**arguments, **{name: collected})

        own = [each for each in inspect.signature(command).parameters.values() if each.name != name]
        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*own, *shared.values())]
        with_group.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_group.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_group

    return decorate


def split_list(text: str | None) -> list[str] | None:
    """`a, b` as a list. A comma inside double quotes or brackets, as in `decimal(10,2)`, does not separate."""
    if text is None:
        return None
    items = [item.strip() for item in re.findall(r'(?:"[^"]*"|\([^)]*\)|\[[^\]]*\]|[^,])+', text)]
    return [item[1:-1] if len(item) > 1 and item[0] == item[-1] == '"' else item for item in items if item]


def split_pair(text: str, flag: str) -> tuple[str, str]:
    """`name=value`, where the value may hold `=` inside brackets."""
    if not (pair := re.fullmatch(r"(.+?)=((?:[^=\[{]*[\[{].*|[^=]+))", text, re.DOTALL)):
        raise UsageError(f"{flag} takes name=value, and {text!r} is not that")
    return pair[1].strip(), pair[2]


def json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value


def _reading(
    input_format: Annotated[
        str | None, Option(metavar="NAME", help="The input's format, where neither content nor suffix tells.")
    ] = None,
    types: Annotated[str | None, Option(metavar="zip=string,...", help="Types for some columns.")] = None,
    sheet: Annotated[str | None, Option(help="The workbook's sheet, by name or by number from 1.")] = None,
    encoding: Annotated[str | None, Option(help="The text's encoding, such as cp1252. [default: utf-8]")] = None,
    delimiter: Annotated[str | None, Option(help="The field separator, such as ';' or tab.")] = None,
    header: Annotated[bool | None, Option(help="Whether the table's first row names the columns.")] = None,
    skip: Annotated[int | None, Option(help="The number of lines above the table.")] = None,
    footer: Annotated[int | None, Option(help="Rows to drop from the end, such as totals; 0 keeps all.")] = None,
    decimal: Annotated[str | None, Option(metavar=".|,", help="The decimal mark, which settles 1,234.")] = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy", help="Day or month first.")] = None,
    skip_bad_rows: Annotated[bool, Option("--skip-bad-rows", help="Drop and count rows with extra fields.")] = False,
    no_clean: Annotated[bool, Option("--no-clean", help="Take text as it stands, with no tidying.")] = False,
) -> dict[str, Any]:
    given = {
        "format": input_format,
        "types": dict(split_pair(pair, "--types") for pair in split_list(types) or ()) or None,
        "sheet": sheet,
        "encoding": encoding,
        "delimiter": delimiter,
        "header": header,
        "skip": skip,
        "footer": footer,
        "decimal": decimal,
        "date_order": date_order,
        "skip_bad_rows": skip_bad_rows or None,
        "clean": False if no_clean else None,
    }
    return {name: value for name, value in given.items() if value is not None}


reading_options = option_group("reading", _reading)
"""Adds the flags for loading users' files. The command gets `reading`: keyword arguments for `read`."""
