"""Our files in other tools, and theirs in ours."""

import gzip
import shutil
import struct
import subprocess
import zlib

import cramjam
import duckdb
import pandas as pd
import polars as pl
import pytest
import zstandard

from formatlab.codecs import CODECS
from formatlab.codecs.deflate import RAW
from formatlab.codecs.framing import unpack
from formatlab.errors import DataError, LimitError
from tests.codecs.test_every_codec import LIMIT, TEXT, compressed_file, read_file

CHUNKS = [b"n,text\n", TEXT, TEXT[:100_001], TEXT[100_001:], TEXT]
READERS = {
    "pandas": (pd.read_csv, ["gzip", "bzip2", "zstd", "xz"]),
    "duckdb": (lambda path: duckdb.connect().read_csv(str(path)).fetchnumpy(), ["gzip", "zstd"]),
    "polars": (pl.read_csv, ["gzip", "zstd", "deflate"]),
}


def run(tool, *arguments, data):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    return subprocess.run([tool, *arguments], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize(("reader", "name"), [(reader, name) for reader in READERS for name in READERS[reader][1]])
def test_libraries_read_every_chunk(tmp_path, reader, name):
    path = tmp_path / f"rows.csv{CODECS[name].suffix}"
    path.write_bytes(compressed_file(CODECS[name], CHUNKS))
    assert list(READERS[reader][0](path)["n"]) == list(range(25_000)) * 3


@pytest.mark.parametrize("name", ["gzip", "bzip2", "zstd", "xz", "brotli"])
@pytest.mark.parametrize("chunks", [CHUNKS, []], ids=["chunks", "empty"])
def test_the_command_line_tool_reads_every_chunk(name, chunks):
    assert run(name, "-dc", data=compressed_file(CODECS[name], chunks)) == b"".join(chunks)


@pytest.mark.parametrize("name", ["gzip", "bzip2", "zstd", "xz", "brotli", "lz4"])
def test_we_read_the_command_line_tool(name):
    file = run(name, "-c", "-1", data=TEXT)
    assert read_file(CODECS[name], file) == TEXT
    with pytest.raises(DataError):
        read_file(CODECS[name], file[:-1])
    if name != "brotli":
        assert read_file(CODECS[name], file * 2) == TEXT * 2


def test_a_deflate_file_is_one_stream():
    assert zlib.decompress(compressed_file(CODECS["deflate"], CHUNKS)) == b"".join(CHUNKS)


@pytest.mark.parametrize("compress", [cramjam.snappy.compress, cramjam.snappy.compress_raw])
def test_snappy_outside_hadoop(compress):
    file = bytes(compress(TEXT))
    assert read_file(CODECS["snappy"], file) == TEXT
    with pytest.raises(DataError):
        read_file(CODECS["snappy"], file[:-1])


def test_snappy_in_hadoops_framing():
    assert read_file(CODECS["snappy"], bytes.fromhex("00000004 00000006 040c6b0a310a")) == b"k\n1\n"


@pytest.mark.parametrize("name", ["snappy", "lz4", "lzo"])
def test_blocks_of_several_chunks(name):
    codec = CODECS[name]
    chunks = [bytes(codec.at().compress(TEXT[start : start + 50_000])) for start in range(0, len(TEXT), 50_000)]
    block = struct.pack(">i", len(TEXT)) + b"".join(struct.pack(">i", len(chunk)) + chunk for chunk in chunks)
    data = (block + bytes(4)) * 3
    assert bytes(unpack(codec, data, LIMIT)) == read_file(codec, data) == TEXT * 3


def test_zstd_frames_hold_a_checksum():
    assert zstandard.get_frame_parameters(CODECS["zstd"].at().compress(TEXT)).has_checksum


@pytest.mark.parametrize("frames", [1, 2])
@pytest.mark.parametrize("data", [TEXT, bytes(5 << 20)], ids=["text", "zeros"])
def test_zstd_frames_without_a_size(frames, data):
    stored = zstandard.ZstdCompressor(write_content_size=False).compress(data) * frames
    assert bytes(CODECS["zstd"].decompress(stored, len(data) * frames)) == data * frames
    with pytest.raises(LimitError):
        CODECS["zstd"].decompress(stored, len(data) * frames - 1)
    with pytest.raises(DataError):
        CODECS["zstd"].decompress(stored[:-1], LIMIT)


def test_gzip_with_padding():
    data = gzip.compress(TEXT) + bytes(500)
    assert bytes(CODECS["gzip"].decompress(data, LIMIT)) == read_file(CODECS["gzip"], data) == TEXT


@pytest.mark.parametrize("data", [TEXT, bytes(5 << 20)], ids=["text", "zeros"])
def test_raw_deflate_ignores_the_remains_of_a_checksum(data):
    assert bytes(RAW.decompress(zlib.compress(data)[2:-1], LIMIT)) == data
