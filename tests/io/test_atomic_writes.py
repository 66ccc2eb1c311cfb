"""A destination is the old file or the whole new one."""

import io
import os
import signal
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import formatlab as fl
from tests.support import WRITABLE, assert_same, file_name

OLD = pa.table({"x": [1.5]})
NEW = pa.table({"x": np.random.default_rng(0).random(200_000)})
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def failing(error):
    def batches():
        yield from NEW.to_batches()
        raise error

    return pa.RecordBatchReader.from_batches(NEW.schema, batches())


@pytest.mark.parametrize("name", WRITABLE)
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_old_file(name, error, tmp_path):
    fl.write(OLD, path := tmp_path / file_name(name))
    with pytest.raises(error):
        fl.write(failing(error), path)
    assert list(tmp_path.iterdir()) == [path]
    assert_same(OLD, fl.read(path))


def test_a_failed_write_to_a_url_leaves_the_old_file():
    fl.write(OLD, url := "memory://atomic/t.parquet")
    with pytest.raises(RuntimeError):
        fl.write(failing(RuntimeError), url)
    assert_same(OLD, fl.read("memory://atomic"))


def test_a_failed_write_to_an_open_file_gets_no_footer():
    with pytest.raises(RuntimeError):
        fl.write(failing(RuntimeError), file := io.BytesIO(), format="parquet", row_group_size=1_000)
    with pytest.raises(fl.DataError):
        fl.read(io.BytesIO(file.getvalue()))


def test_a_caught_failure_does_not_let_half_a_table_through(tmp_path):
    writer = fl.open_writer(tmp_path / "t.parquet", OLD.schema)
    writer.write(OLD)
    with pytest.raises(fl.SchemaError, match="columns"):
        writer.write(pa.table({"y": [1]}))
    with pytest.raises(fl.UsageError, match="not written"):
        writer.close()
    assert not list(tmp_path.iterdir())


def python(code, *arguments):
    start = "import formatlab as fl, numpy as np, os, pyarrow as pa, resource, sys\n"
    start += "table = pa.table({'x': np.random.default_rng(0).random(300_000)})\n"
    return subprocess.run([sys.executable, "-c", start + code, *arguments], capture_output=True, text=True)


@posix
def test_a_killed_write_leaves_the_old_file_and_a_retry_no_duplicates(tmp_path):
    fl.write(OLD, path := tmp_path / "t.parquet")
    code = "w = fl.open_writer(sys.argv[1], table.schema, row_group_size=1000); w.write(table); os.kill(os.getpid(), 9)"
    assert python(code, path).returncode == -signal.SIGKILL
    assert_same(OLD, fl.read(tmp_path))
    fl.write(NEW, path)
    assert_same(NEW, fl.read(tmp_path))


@posix
def test_a_disk_that_takes_no_more_leaves_the_old_files(tmp_path):
    paths = [tmp_path / file_name(name) for name in WRITABLE]
    for path in paths:
        fl.write(OLD, path)
    code = """
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
for path in sys.argv[1:]:
    try: fl.write(table, path)
    except fl.FileError as error: print(error)
"""
    done = python(code, *paths)
    assert [line.split(": ")[0] for line in done.stdout.splitlines()] == list(map(str, paths)), done.stderr
    assert sorted(tmp_path.iterdir()) == sorted(paths)
    for path in paths:
        assert_same(OLD, fl.read(path))


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="needs /dev/full")
@pytest.mark.parametrize("name", WRITABLE)
def test_a_full_disk_is_named(name):
    with pytest.raises(fl.FileError, match="the disk is full"):
        fl.write(NEW, "/dev/full", format=name)


@posix
def test_replacing_keeps_permissions_and_links(tmp_path):
    fl.write(OLD, real := tmp_path / "real.parquet")
    real.chmod(0o600)
    (link := tmp_path / "link.parquet").symlink_to(real)
    fl.write(NEW, link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert_same(NEW, fl.read(real))


def test_convert_replaces_only_when_asked_and_never_its_source(tmp_path):
    fl.write(NEW, source := tmp_path / "new.parquet")
    fl.write(OLD, dest := tmp_path / "old.orc")
    with pytest.raises(fl.FileError, match="--overwrite"):
        fl.convert(source, dest)
    for alias in (source, tmp_path / "." / "new.parquet"):
        with pytest.raises(fl.UsageError, match="is the source"):
            fl.convert(tmp_path, alias, overwrite=True)
    with source.open("rb") as file, pytest.raises(fl.UsageError, match="is the source"):
        fl.convert(file, source, overwrite=True)
    assert_same(OLD, fl.read(dest))
    assert fl.convert(source, dest, overwrite=True).rows == NEW.num_rows
    assert_same(NEW, fl.read(dest))
