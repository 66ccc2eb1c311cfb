import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import formatlab as fl
from formatlab.cli import main
from formatlab.experiments.results import Tuning
from formatlab.reports.choices import Choices
from formatlab.reports.command import apply_command
from formatlab.reports.findings import find
from tests.reports.builder import cell, results, typical

TABLE = pa.table({"zip": ["1", "2", "3"], "a=b c": ["x", "y", "z"]})
needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(capsys):
    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["report", *arguments])
        return ended.value.code, *capsys.readouterr()

    return call


def paste(screen):
    """Run the printed command in a shell."""
    command = re.search(r"^formatlab convert.*?(?=^Report: )", screen, re.MULTILINE | re.DOTALL)[0]
    script = f'formatlab() {{ "$PYTHON" -m formatlab "$@"; }}\n{command}'
    subprocess.run(["bash", "-c", script], check=True, env=os.environ | {"PYTHON": sys.executable})


def test_it_decides_again_from_the_saved_results(report):
    saved = typical().save("run")
    before = saved.read_bytes()
    status, screen, errors = report("run")
    assert (status, errors) == (0, "")
    assert "Use Parquet" in screen
    assert "\x1b" not in screen
    assert screen.endswith(f"Report: {Path('run/report.html')}\n")

    _, screen, _ = report(str(saved), "--goal", "archive", "--total-size", "2TB", "--assume", "disk_latency_ms=7.5")
    text = Path("run/report.md").read_text("utf-8")
    assert "Use Avro bzip2" in screen
    assert all(part in text for part in ("Use Avro bzip2", "modelled, for 2.00 TB", "disk_latency_ms=7.5"))
    assert saved.read_bytes() == before


def test_no_decision_is_a_failure(report):
    results([cell(lossless=False)]).save("run")
    status, screen, _ = report("run")
    assert status == 1
    assert "No cell can win" in screen


def test_readers_all_and_out(report):
    typical().save("run")
    _, screen, _ = report("run", "--goal", "archive", "--readers", "DuckDB, pyarrow", "--all", "--out", "other")
    assert "Use Parquet zstd" in screen
    assert "x Avro bzip2" in screen
    assert Path("other/report.html").exists()
    assert not Path("run/report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "--goal", "fast"], 2, "unknown goal 'fast'"),
        (["run", "--total-size", "5"], 2, "with its unit"),
        (["run", "--readers", "spark"], 2, "no check of it"),
        (["missing"], 1, "no such file"),
        (["run", "--out", "run/results.json"], 1, "run/results.json: "),
    ],
)
def test_mistakes_get_one_line(report, arguments, status, message):
    results([cell()]).save("run")
    code, _, errors = report(*arguments)
    assert (code, errors.count("\n")) == (status, 1)
    assert message in errors


def test_a_terminal_gets_styles_and_names_as_they_are(report, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    results([cell()], dataset={"name": "[red]x[/red] :smile: \x1b[2J"}).save("run")
    _, screen, _ = report("run")
    assert "\x1b[1" in screen
    assert "[red]x[/red] :smile: \\x1b[2J" in screen


@needs_bash
@pytest.mark.parametrize("name", ["it's $(touch made) `x`; y.csv", "-dash.csv", "two\nlines é\x1b.csv"])
def test_the_printed_command_applies_the_decision(report, name):
    Path(name).write_text("zip;a=b c\n1;x\n2;y\n3;z\n")
    source = {"name": name, "sources": [name], "loading_flags": ["--delimiter", ";", "--types", "zip=string"]}
    results([cell(codec="gzip", level=9, options={"row_group_size": 2})], dataset=source).save("run")
    paste(report("run")[1])
    (made,) = set(Path().iterdir()) - {Path(name), Path("run")}
    layout = pq.read_metadata(made)
    assert (layout.num_row_groups, layout.row_group(0).column(0).compression) == (2, "GZIP")
    assert fl.read(made).equals(TABLE)


@needs_bash
def test_options_that_name_columns_reach_the_writer(report):
    fl.write(TABLE, "trips.seq")
    winner = cell("sequencefile", "none", suffix=".seq", options={"key": "zip", "value": "a=b c"})
    results([winner], dataset={"sources": ["trips.seq"]}).save("run")
    paste(report("run")[1])
    assert fl.read("trips-none.seq").columns == TABLE.columns


@needs_bash
def test_a_tuned_winner_is_applied_through_its_plan(report):
    fl.write(TABLE, "trips.arrow")
    plan = fl.tune(TABLE).to_dict() | {"compression": "brotli", "compression_level": 4}
    tuning = Tuning(plan=plan, rows=3, steps=[], confirmed=True)
    results([cell(tuned=True)], dataset={"sources": ["trips.arrow"]}, tuning=tuning).save("my run")
    paste(report("my run")[1])
    assert pq.read_metadata("trips.parquet").row_group(0).column(0).compression == "BROTLI"
    assert fl.read("trips.parquet").equals(TABLE)


def test_a_table_in_memory_gets_a_python_call():
    run = results([cell(codec="gzip", level=1, options={"row_group_size": 1})], dataset={"sources": []})
    (call,) = apply_command(find(run, Choices()), Path())
    eval(call, {"formatlab": fl, "data": TABLE})
    assert pq.read_metadata("trips.parquet").num_row_groups == 3
