"""Which format and codec a file has: by its first bytes where they tell, and otherwise by its name."""

import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import pyarrow as pa

from formatlab.codecs import CODECS, Codec
from formatlab.codecs.streams import open_reader
from formatlab.errors import DataError, LimitError
from formatlab.formats import FORMATS, Format, Input, Reader
from formatlab.io.failures import naming
from formatlab.io.sources import Piece, spool
from formatlab.limits import MAX_BLOCK_BYTES, MAX_EXPANSION

_HEAD = 64
_ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


@dataclass(frozen=True)
class Opened:
    format: Format
    input: Input
    reader: Reader
    unpacked: bool
    """Whether the reader sees a copy from inside an archive, so that its offsets are not the file's."""


def by_name(name: str) -> tuple[Format | None, Codec | None]:
    """The format and codec that the suffixes of `name` stand for."""
    suffixes = [suffix.lower() for suffix in PurePath(name).suffixes]
    if not suffixes:
        return None, None
    if format_ := _format_with(suffixes[-1]):
        return format_, None
    codec = next((codec for codec in CODECS if codec.suffix == suffixes[-1]), None)
    return _format_with(suffixes[-2]) if codec and len(suffixes) > 1 else None, codec


def _format_with(suffix: str) -> Format | None:
    return next((format_ for format_ in FORMATS if suffix in format_.suffixes), None)


def is_blank(piece: Piece) -> bool:
    """Whether a file is empty, compressed or not. Jobs leave such parts."""
    with naming(piece.name), piece.open() as file:
        if (size := file.size()) > _HEAD:
            return False
        stream = file.get_stream(0, size)
        with suppress(DataError):  # the reader will say what is wrong
            start = bytes(open_reader(by_name(piece.name)[1] or CODECS["none"], stream).read(_HEAD + 1))
            return len(start) <= _HEAD and not start.removeprefix(b"\xef\xbb\xbf").strip(b"\r\n")
        return not size


@contextmanager
def open_piece(piece: Piece, format_name: str | None, options: Mapping[str, object]) -> Iterator[Opened]:
    """A reader for `piece`. The caller names the file in errors."""
    format_name = format_name or piece.format
    with piece.open() as file:
        source = Input(piece.name, file, file.size(), CODECS["none"])
        format_, inner = _recognise(source, FORMATS[format_name] if format_name else None)
        reader = format_.reader(inner, format_.options(format_.read_options, {**piece.options, **options}))
        yield Opened(format_, inner, reader, inner.file is not file)


def _recognise(source: Input, asked: Format | None) -> tuple[Format, Input]:
    head = source.read(0, _HEAD).to_pybytes()
    if head.startswith(_ZIP) and (member := _only_member(source)):
        source, head = member, member.read(0, _HEAD).to_pybytes()
    named, codec = by_name(source.name)
    named = asked or named
    if named and named.magic and head.startswith(named.magic):
        return named, source
    if not _is_text(head):
        if not asked and (found := _by_magic(head)):
            return found, source
        codec = next((each for each in CODECS if each.magic and head.startswith(each.magic)), codec)
    elif codec and codec.magic and not head.startswith(codec.magic):
        codec = None  # unpacked already, by a browser or `gzip.open`
    if codec and (not asked or asked.magic):
        head = bytes(open_reader(codec, source.file.get_stream(0, source.size)).read(_HEAD))
    format_ = asked or (not _is_text(head) and _by_magic(head)) or named or _by_first_character(head)
    if format_.magic and not head.startswith(format_.magic):
        cause = f"it does not start as {format_.title} files do" if head else "the file is empty"
        raise DataError(f"{cause}; if it is of another format, correct its suffix or name the format")
    if codec and not format_.row_file:
        return format_, _copy(source.name, open_reader(codec, source.file.get_stream(0, source.size)), source.size)
    return format_, replace(source, codec=codec or source.codec)


def _is_text(head: bytes) -> bool:
    """Keeps a CSV file whose header starts with `ORCID` from passing for ORC."""
    return re.search(rb"[\x00-\x08\x0e-\x1f]|^BZh\d1AY&SY", head) is None


def _by_magic(head: bytes) -> Format | None:
    return next((format_ for format_ in FORMATS if format_.magic and head.startswith(format_.magic)), None)


def _by_first_character(head: bytes) -> Format:
    start = re.sub(rb"\s|^\xef\xbb\xbf", b"", head)
    return FORMATS["jsonl" if start.startswith(b"{") else "json" if start.startswith(b"[{") else "csv"]


def _only_member(source: Input) -> Input | None:
    """The one table in a zip archive. None for a workbook, which is a zip too."""
    try:
        with zipfile.ZipFile(source.file) as archive:
            if _WORKBOOK_PARTS & set(archive.namelist()):
                return None
            files = [info.filename for info in archive.infolist() if not info.is_dir()]
            files = [name for name in files if not re.search(r"(^|/)(\.|__MACOSX)", name)]
            # A read-me or a licence beside the table is no table.
            tables = [name for name in files if (format_ := by_name(name)[0]) and format_.name != "lines"] or files
            if len(tables) != 1:
                raise DataError(f"the zip holds {len(tables)} tables, not one; unpack it and name the files to read")
            with archive.open(tables[0]) as member:
                return _copy(tables[0], member, source.size)
    except (zipfile.BadZipFile, RuntimeError, EOFError, zipfile.zlib.error) as error:  # type: ignore[attr-defined]
        raise DataError(f"the zip cannot be unpacked: {error}") from None


def _copy(name: str, stream: Any, packed_size: int) -> Input:
    room = max(MAX_BLOCK_BYTES, MAX_EXPANSION * packed_size)

    def read(count: int) -> bytes:
        nonlocal room
        data: bytes = stream.read(count)
        if (room := room - len(data)) < 0:
            raise LimitError(f"it unpacks to over {MAX_EXPANSION} times its size, which is the limit; unpack it first")
        return data

    file = pa.PythonFile(spool(SimpleNamespace(read=read)), "r")
    return Input(name, file, file.size(), CODECS["none"])
