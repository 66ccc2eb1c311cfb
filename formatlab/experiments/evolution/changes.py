"""A schema change: two versions, and which field of one is which field of the other."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.experiments.readers.stored import FieldPath, field_paths
from formatlab.schema.convert import dotted
from formatlab.schema.resolver import Resolver
from formatlab.schema.types import children, kind
from formatlab.schema.unify import unify

DIRECTIONS = {
    "old files, new schema": ("old",),
    "new files, old schema": ("new",),
    "folder, old file first": ("old", "new"),
    "folder, new file first": ("new", "old"),
}
"""The versions of the files that are read."""


@dataclass(frozen=True)
class Version:
    """A schema, with what an Avro schema can declare besides: see `Ask`."""

    schema: pa.Schema
    defaults: Mapping[FieldPath, Any] = field(default_factory=dict)
    aliases: Mapping[FieldPath, str] = field(default_factory=dict)
    implied_nulls: bool = True

    @cached_property
    def fields(self) -> dict[FieldPath, pa.Field]:
        return field_paths(self.schema)


@dataclass(frozen=True)
class Change:
    name: str
    old: Version
    new: Version
    former: Mapping[FieldPath, str] = field(default_factory=dict)
    """The old name of each renamed field, by its new path."""
    mild: frozenset[FieldPath] = frozenset()
    """The new paths of changed fields that are to hold only values that fit both versions."""

    def version(self, which: str) -> Version:
        return self.old if which == "old" else self.new

    def links(self, which: str) -> dict[FieldPath, FieldPath]:
        """For each field of one version that the other has too, its path there."""
        return self._to_old if which == "new" else {old: new for new, old in self._to_old.items()}

    @cached_property
    def _to_old(self) -> dict[FieldPath, FieldPath]:
        links: dict[FieldPath, FieldPath] = {(): ()}
        taken = {(*path[:-1], name) for path, name in self.former.items()}
        for path in self.new.fields:
            if path[:-1] in links and (path in self.former or path not in taken):
                old = (*links[path[:-1]], self.former.get(path, path[-1]))
                if old in self.old.fields:
                    links[path] = old
        del links[()]
        return links

    def other_names(self, which: str) -> dict[FieldPath, str]:
        """For each renamed field of one version, its name in the other."""
        return {path: other[-1] for path, other in self.links(which).items() if path[-1] != other[-1]}

    @cached_property
    def untouched(self) -> set[str]:
        """The columns that are the same in both versions."""
        old = self.old.fields
        return {
            each.name
            for each in self.new.schema
            if self._to_old.get(path := (each.name,)) == path and old[path] == each
        }

    def retyped(self) -> dict[FieldPath, tuple[object, ...]]:
        """The new paths of the fields whose type or nullability changes, each with what it changes from and to."""
        pairs = {path: (self.old.fields[old], self.new.fields[path]) for path, old in self._to_old.items()}
        shapes = {path: tuple((_outline(each.type), each.nullable) for each in pair) for path, pair in pairs.items()}
        return {path: shape for path, shape in shapes.items() if shape[0] != shape[1]}

    @cached_property
    def union(self) -> pa.Schema:
        """A schema for the files of both versions, under the new names."""
        renames = {dotted((*path[:-1], name)): dotted(path) for path, name in self.former.items()}
        try:
            return unify([self.new.schema, pa.schema(Resolver(renames).renamed(self.old.schema))])
        except SchemaError:
            return self.new.schema

    def steps(self) -> Iterator[str]:
        """The differences, in words."""
        links, kept = self._to_old, self.links("old")
        for path, new in self.new.fields.items():
            name = repr(dotted(path))
            if path not in links:
                if len(path) == 1 or path[:-1] in links:
                    yield f"add {name} ({new.type})"
                continue
            old = self.old.fields[links[path]]
            if old.name != new.name:
                yield f"rename {dotted(links[path])!r} to {name}"
            if _outline(old.type) != _outline(new.type):
                yield f"change {name} from {old.type} to {new.type}"
            if old.nullable != new.nullable:
                yield f"make {name} {'nullable' if new.nullable else 'required'}"
        for path in self.old.fields:
            if path not in kept and (len(path) == 1 or path[:-1] in kept):
                yield f"drop {dotted(path)!r}"
        if list(kept) != [path for path in self.old.fields if path in kept]:
            yield "reorder the columns"


def _outline(type_: pa.DataType) -> object:
    """A type without the members of its structs, which have steps of their own."""
    if kind(type_) == "list":
        return type(type_), children(type_)[0].nullable, _outline(children(type_)[0].type)
    return "struct" if kind(type_) == "struct" else type_
