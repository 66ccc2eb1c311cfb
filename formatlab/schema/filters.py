from typing import Any, NamedTuple


class Condition(NamedTuple):
    column: str
    op: str
    value: Any
