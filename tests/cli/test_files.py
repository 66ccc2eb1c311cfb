"""cat, inspect, convert and formats."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.cli import main
from tests.support import WRITABLE, assert_same, file_name

TABLE = pa.table({"k": [1, 2, 3], "unit price": [0.5, None, 2.25], "zip": ["00501", "", "x"]})
FORMATLAB = [sys.executable, "-m", "formatlab"]


@pytest.fixture
def call(capfd, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return (stopped.value.code, *capfd.readouterr())

    return call


@pytest.mark.parametrize("name", WRITABLE)
def test_every_format_is_printed_inspected_and_converted(name, call):
    fl.write(TABLE, path := file_name(name))
    assert [json.loads(line) for line in call("cat", path)[1].splitlines()] == TABLE.to_pylist()
    assert (
        call("cat", path, "--csv", "-n", 1, "--columns", "unit price, k", "--where", "k > 2")[1]
        == "unit price,k\n2.25,3\n"
    )
    found = json.loads(call("inspect", path, "--json")[1])
    assert (found["format"], found["rows"]) == (name, 3)
    assert [(column["name"], column["type"]) for column in found["columns"]][1] == ("unit price", "double")
    assert call("convert", path, "out.parquet", "--codec", "zstd:9", "--option", "row_group_size=1")[0] == 0
    assert_same(TABLE, fl.read("out.parquet"))
    assert {"codec       zstd", "blocks      3"} <= set(call("inspect", "out.parquet")[1].splitlines())


def test_loading_flags_and_notes(call, tmp_path):
    (tmp_path / "t.csv").write_text("Sales\n\nday;n;price\n03/04/2024;1;1,50\n")
    status, out, err = call("cat", "t.csv", "--date-order", "dmy", "--types", "n=string, price=decimal(4,2)")
    assert (status, json.loads(out)) == (0, {"day": "2024-04-03", "n": "1", "price": 1.5})
    assert "note: " in err


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["cat", "absent.csv"], 1, "no such file"),
        (["cat", "empty.jsonl"], 1, "empty.jsonl: no row"),
        (["cat", "t.avro", "--columns", "zap"], 2, "formatlab: t.avro: unknown column 'zap'; did you mean 'zip'"),
        (["cat", "t.avro", "--where", "k ="], 2, "cannot read the filter"),
        (["cat", "t.avro", "--types", "k"], 2, "name=value"),
        (["cat", "t.avro", "--types", "zip=int"], 1, "'zip'"),
        (["cat", "t.avro", "--sheet", "1"], 2, "unknown Avro option"),
        (["convert", "t.avro", "t.avro", "--overwrite"], 2, "is the source"),
        (["convert", "t.avro", "t.orc", "--codec", "bzip2"], 2, "ORC has no bzip2"),
        (["convert", "t.avro", "absent/t.orc"], 1, "no such file or folder"),
    ],
)
def test_a_mishap_is_one_line(arguments, status, message, call):
    fl.write(TABLE, "t.avro")
    Path("empty.jsonl").touch()
    found, _, err = call(*arguments)
    assert (found, err.count("\n")) == (status, 1)
    assert message in err


def test_a_name_cannot_steer_the_terminal(call):
    fl.write(pa.table({"\x1b[2J[red]": [1]}), "t.parquet")
    assert "\\x1b[2J[red]" in call("inspect", "t.parquet")[1]


def test_formats_shows_which_pairs_exist(call):
    header, *rows = (line.split() for line in call("formats")[1].split("\n\n")[0].splitlines())
    pairs = {row[0]: dict(zip(header, row[1:], strict=True)) for row in rows}
    assert (pairs["avro"]["bzip2"], pairs["parquet"]["bzip2"]) == ("x", "-")


def test_pipes_work_and_a_closed_one_is_quiet(tmp_path):
    fl.write(pa.table({"n": np.arange(1_000_000)}), path := tmp_path / "t.parquet")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*FORMATLAB, "cat", "-"], **pipes) as process:
        process.stdin.write(path.read_bytes())
        process.stdin.close()
        assert process.stdout.readline() == b'{"n":0}\n'
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize(
    ("code", "slow"),
    [
        ("import formatlab.cli", {"pyarrow", "numpy", "rich"}),
        ("import formatlab as fl; fl.read('t.parquet'); fl.inspect('t.parquet')", {"numba", "pandas", "polars"}),
    ],
)
def test_slow_libraries_load_only_when_needed(code, slow, tmp_path):
    fl.write(TABLE, tmp_path / "t.parquet")
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.split()
    assert not slow.intersection(loaded)
