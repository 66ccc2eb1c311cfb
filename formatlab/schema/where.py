"""Filters as people type them: `origin = 'JFK' and month >= 6`."""

import re
from decimal import Decimal

from formatlab.errors import UsageError
from formatlab.schema.filters import Condition

_VALUE = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|[^\s,()'"<>=!]+"""
_CONDITION = re.compile(
    rf"""\s*(?P<column>"(?:[^"]|"")*"|`[^`]*`|[^\s<>=!'"`]+)\s*
    (?: (?P<compare><=|>=|<>|!=|==|=|<|>)\s*(?P<value>{_VALUE})
      | (?<=\s)(?P<member>not\s+in|in)\s*\(\s*(?P<values>(?:{_VALUE})(?:\s*,\s*(?:{_VALUE}))*)\s*\)
      | (?<=\s)(?P<null>is\s+not|is)\s+null )
    (?:\s+and\s+(?=\S)|\s*$)""",
    re.VERBOSE | re.IGNORECASE,
)


def parse_where(text: str) -> tuple[Condition, ...]:
    """Conditions joined by `and`. Names with spaces go in double quotes, and text in single ones."""
    conditions: list[Condition] = []
    at = 0
    while at < len(text) or not conditions:
        if not (match := _CONDITION.match(text, at)):
            raise UsageError(
                f"cannot read the filter at {text[at:]!r}; join conditions such as a = 'x', b >= 6, "
                "c in (1, 2) or d is not null with 'and'"
            )
        op = " ".join((match["compare"] or match["member"] or match["null"]).lower().split())
        values = [_literal(token) for token in re.findall(_VALUE, match["values"] or match["value"] or "")]
        value = values if match["member"] else next(iter(values), None)
        conditions.append(Condition(_unquoted(match["column"]), {"<>": "!=", "==": "="}.get(op, op), value))
        at = match.end()
    return tuple(conditions)


def _unquoted(token: str) -> str:
    return token[1:-1].replace(token[0] * 2, token[0]) if token[0] in "'\"`" else token


def _literal(token: str) -> object:
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", token, re.IGNORECASE):
        return int(token) if token.lstrip("+-").isdigit() else Decimal(token)
    return {"true": True, "false": False, "null": None}.get(token.lower(), _unquoted(token))
