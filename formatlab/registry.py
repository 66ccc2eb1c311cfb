"""Named parts that are imported on first use. Other packages add theirs through entry points."""

import pkgutil
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Generic, TypeVar, cast

from formatlab.errors import UsageError, unknown

T = TypeVar("T")


class Registry(Generic[T]):
    """Maps names to `"module:attribute"`. Plug-ins use the entry-point group `formatlab.<kind>s`."""

    def __init__(self, kind: str, built_in: Mapping[str, str], aliases: Mapping[str, str]) -> None:
        self._kind = kind
        self._built_in = built_in
        self._aliases = aliases

    @cached_property
    def _plug_ins(self) -> dict[str, str]:
        from importlib.metadata import entry_points  # slow: it reads every installed package

        points = entry_points(group=f"formatlab.{self._kind}s")
        return {point.name: point.value for point in points if point.name not in self._built_in}

    def names(self) -> list[str]:
        return [*self._built_in, *self._plug_ins]

    def __getitem__(self, name: str) -> T:
        key = self._aliases.get(str(name).lower(), str(name).lower())
        target = self._built_in.get(key) or self._plug_ins.get(key)
        if target is None:
            raise UsageError(unknown(self._kind, name, self.names()))
        try:
            return cast(T, pkgutil.resolve_name(target))
        except ImportError as error:
            raise UsageError(f"the {self._kind} {key!r} cannot be loaded: {error}; install what it needs") from error

    def __iter__(self) -> Iterator[T]:
        """Built-in parts first, so a search that ends among them never looks for plug-ins."""
        yield from (self[name] for name in self._built_in)
        yield from (self[name] for name in self._plug_ins)
