"""`formatlab tune`, and `convert --plan` after it."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.cli import main


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shop = np.random.default_rng(0).integers(0, 30, 3000)
    columns = {"shop [bold]": shop, 'it\'s "named"': (shop * 7).astype(str), "row": np.arange(3000) // 100}
    fl.write(table := pa.table(columns), "sales.arrow")
    return table


def status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(arguments))
    return stop.value.code


def test_the_printed_code_and_the_saved_plan_write_the_same_file(table, capsys):
    assert status("tune", "sales.arrow", "--reorder", "--where", "row > 3", "--budget", "20s", "--out", "p.json") == 0
    screen = capsys.readouterr().out
    assert max(map(len, screen.splitlines())) <= 80
    assert "plain zstd" in screen
    assert "sorted rows" in screen
    exec(screen[screen.index("import ") : screen.index("Saved as")], {"table": table})
    assert status("convert", "sales.arrow", "sales.parquet", "--plan", "p.json") == 0
    assert Path("sales.parquet").read_bytes() == Path("data.parquet").read_bytes()


def test_out_replaces_only_a_plan(table, capsys):
    Path("notes.json").write_text('{"version": 1}')
    for name in ("sales.arrow", "notes.json"):
        before = Path(name).read_bytes()
        assert status("tune", "sales.arrow", "--out", name) == 1
        assert "is not a plan" in capsys.readouterr().err
        assert Path(name).read_bytes() == before
    assert status("tune", "sales.arrow", "--out", "missing/plan.json") == 1
    assert status("tune", "sales.arrow", "--out", "plan.json") == 0
    assert status("tune", "sales.arrow", "--out", "plan.json", "--reorder") == 0
    assert fl.load_plan("plan.json").sort_by


def test_a_reader_without_parquet_is_refused(table, capsys):
    assert status("tune", "sales.arrow", "--readers", "duckdb,fastavro") == 2
    assert "fastavro has no built-in reader for Parquet" in capsys.readouterr().err


def test_a_plan_for_other_columns(table, capsys):
    fl.tune(table.drop_columns("row")).save("plan.json")
    assert status("convert", "sales.arrow", "sales.parquet", "--plan", "plan.json") == 1
    assert "'row' is new" in capsys.readouterr().err
    assert not Path("sales.parquet").exists()
