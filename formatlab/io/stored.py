"""The versioned JSON files that users keep: results and plans."""

from pathlib import Path
from typing import TypeVar

import msgspec

from formatlab.errors import DataError
from formatlab.io.destinations import replacing
from formatlab.io.failures import naming

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    version: int


def save_json(value: object, path: Path) -> None:
    """Write a dataclass, all or nothing."""
    with naming(str(path)), replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n")


def load_json(path: Path, kind: type[T], newest: int) -> T:
    """Read a `kind` of dataclass whose `version` is at most `newest`."""
    with naming(str(path)):
        text = path.read_bytes()
        try:
            if (version := msgspec.json.decode(text, type=_Versioned).version) > newest:
                raise DataError(f"it has version {version}, and this formatlab reads up to {newest}; upgrade formatlab")
            return msgspec.json.decode(text, type=kind)
        except msgspec.MsgspecError as error:
            raise DataError(f"these are not formatlab's {kind.__name__.lower()} data: {error}") from None
