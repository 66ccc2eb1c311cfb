"""From what a caller names (paths, folders, globs, URLs, open files) to the files of one table."""

import bz2
import glob
import gzip
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, TypeAlias
from urllib.parse import unquote

import pyarrow as pa

from formatlab.errors import DataError, FileError, UsageError, note
from formatlab.formats import Span
from formatlab.io.failures import naming
from formatlab.schema.resolver import Resolver

REPORTS_LEDGER = ".formatlab-reports"
"""The digest of each report in a folder. It is only appended to, so a crash or a second writer loses none."""
_UNPACKING = (gzip.GzipFile, bz2.BZ2File, lzma.LZMAFile, zipfile.ZipExtFile)
"""These can seek, but only by unpacking from the start again."""
_COMPANION = re.compile(r"(readme|licen[cs]e)(\.txt|\.rst)?|.*\.(md|crc)", re.IGNORECASE)
_TABLE_LOG = re.compile(r"_delta_log|\.hoodie|(v\d+|\d{5}-[\da-f-]{36})(\.gz)?\.metadata\.json")


@dataclass(frozen=True)
class Piece:
    """A file, or a stretch of one. Those from `splits` can be pickled, and `read` takes them like a path."""

    name: str
    path: str = ""
    filesystem: Any = None
    """An fsspec file system, or None for the local one."""
    file: Any = None
    """An open, seekable file in place of a path."""
    partition: Mapping[str, str | None] = field(default_factory=dict)
    """The `key=value` folders above it."""
    span: Span | None = None
    format: str | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    schema: pa.Schema | None = field(default=None, repr=False)
    """The schema of the whole table, where `splits` has settled it."""
    in_union: bool = False
    """Whether that schema is the union of several files, so that this one may lack a column."""
    resolver: Resolver | None = field(default=None, repr=False)
    """The renames and defaults that lead to that schema, if there are any."""

    @contextmanager
    def open(self) -> Iterator[pa.NativeFile]:
        if self.file is not None:
            yield self.file if isinstance(self.file, pa.NativeFile) else pa.PythonFile(self.file, "r")
        elif self.filesystem is not None:
            with self.filesystem.open(self.path, "rb") as remote:
                yield pa.PythonFile(remote, "r")
        else:
            with pa.OSFile(self.path) as local:
                yield local

    def size(self) -> int:
        with naming(self.name), self.open() as file:
            return int(file.size())


Location: TypeAlias = str | os.PathLike[str] | IO[bytes] | pa.NativeFile
Source: TypeAlias = Location | Piece | list[Any] | tuple[Any, ...]


def is_url(location: object) -> bool:
    return isinstance(location, str) and re.match(r"(\w+::)*[a-zA-Z][\w+]+://", location) is not None


def find_pieces(source: Source, storage_options: Mapping[str, Any] | None = None) -> list[Piece]:
    """The files that `source` names, in order. `-` is standard input."""
    if isinstance(source, Piece):
        return [source]
    if isinstance(source, list | tuple):
        if not source:
            raise UsageError("the list of sources is empty; name at least one file")
        return [piece for each in source for piece in find_pieces(each, storage_options)]
    if not isinstance(source, str | os.PathLike):
        return [_from_file(source, str(getattr(source, "name", "the open file")))]
    name = os.fspath(source)
    if name == "-":
        return [_from_file(sys.stdin.buffer, "standard input")]
    with naming(name):
        pieces = _remote(name, storage_options or {}) if is_url(name) else _local(os.path.expanduser(name))  # noqa: PTH111
        if not pieces:
            raise FileError("no data files are there; check the path")
    return pieces


def _from_file(file: Any, name: str) -> Piece:
    if not hasattr(file, "read") or isinstance(file.read(0), str):
        remedy = "call its collect() first" if hasattr(file, "collect") else "give a path, a URL or a binary file"
        raise UsageError(f"cannot read from this {type(file).__name__}; {remedy}")
    with naming(name):
        whole = hasattr(file, "seekable") and file.seekable() and file.tell() == 0
        whole = whole and not isinstance(file, _UNPACKING)
        return Piece(name, file=file if whole else spool(file))


def spool(stream: Any) -> IO[bytes]:
    """A seekable copy on disk, which vanishes with its last reference."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(stream, copy, 1 << 20)
    copy.seek(0)
    return copy


def _local(name: str) -> list[Piece]:
    path = Path(name)
    if path.is_dir():
        return _below(name, _walk(name))
    if path.is_file():
        return [Piece(name, str(path.absolute()))]
    if path.exists() or not glob.has_magic(name):
        with path.open("rb") as pipe:
            return [Piece(name, file=spool(pipe))]
    matches = glob.glob(name, recursive=True)  # noqa: PTH207
    return _below(
        _root(name), {file for match in matches for file in (_walk(match) if Path(match).is_dir() else [match])}
    )


def _walk(folder: str) -> list[str]:
    def fail(error: OSError) -> None:  # an unreadable folder must not pass for an empty one
        raise error

    def is_alias(path: Path) -> bool:  # a link such as `latest` would give its rows twice
        return path.is_symlink() and path.resolve().is_relative_to(top)

    files, top = [], Path(folder).resolve()
    for root, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        _refuse_table_log(folders)
        if root != folder and {REPORTS_LEDGER, "results.json"} <= set(names):
            note("skipped the folder of a formatlab run", root)
            folders.clear()
            continue
        folders[:] = [name for name in folders if not _is_hidden(name) and not is_alias(Path(root, name))]
        files += [os.path.join(root, name) for name in names]  # noqa: PTH118
    return files


def _remote(url: str, storage_options: Mapping[str, Any]) -> list[Piece]:
    filesystem, path = url_to_filesystem(url, storage_options)
    if filesystem.isfile(path):
        return [Piece(path, path, filesystem)]
    matches = filesystem.glob(path) if glob.has_magic(path) else [path]
    pieces = _below(_root(path) if glob.has_magic(path) else path, {f for m in matches for f in filesystem.find(m)})
    return [replace(piece, path=piece.name, filesystem=filesystem) for piece in pieces]


def url_to_filesystem(url: str, storage_options: Mapping[str, Any]) -> tuple[Any, str]:
    import fsspec

    try:
        filesystem, path = fsspec.url_to_fs(url, **storage_options)
    except (ImportError, ValueError) as error:
        raise UsageError(str(error)) from None
    return filesystem, path


def _root(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    return re.split(r"[*?[]", pattern)[0].rpartition("/")[0]


def _is_hidden(name: str) -> bool:
    """`~$` starts the lock file of an open workbook."""
    return name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name) or name.endswith("_$folder$")


def _refuse_table_log(names: Iterable[str]) -> None:
    if any(map(_TABLE_LOG.fullmatch, names)):
        raise DataError(
            "this is a Delta, Iceberg or Hudi table, whose folder also holds deleted and replaced rows; "
            "export it with its own library, or name the files to read"
        )


def _below(root: str, files: Any) -> list[Piece]:
    """The data files under `root`, `part-2` before `part-10`, each with its `key=value` folders."""
    pieces = []
    for file in sorted(
        files, key=lambda name: [int(s) if i % 2 else s for i, s in enumerate(re.split(r"(\d+)", name))]
    ):
        parts = Path(file[len(root) :].lstrip("/\\")).parts
        _refuse_table_log(parts)
        if any(map(_is_hidden, parts)):
            continue
        if _COMPANION.fullmatch(Path(file).name):
            note("skipped a read-me, licence or checksum file; name it to read it", file)
        else:
            pairs = (map(unquote, folder.split("=", 1)) for folder in parts[:-1] if "=" in folder)
            partition = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
            pieces.append(Piece(file, str(Path(file).absolute()), partition=partition))
    return pieces
