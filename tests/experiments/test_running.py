import sys
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.experiments import built_in, loading, meters, probes, sizing, stages, timing
from formatlab.experiments.bench import Bench
from formatlab.experiments.matrix import plan_cells
from formatlab.experiments.operations import Ask, count_reads, first_difference, write_file
from formatlab.experiments.running import prepare
from formatlab.experiments.spool import spool
from tests.support import ROOT

QUICK = {"runs": 1, "tune": False, "evolution": False, "damage": False}


def test_every_defined_cell_is_lossless_on_nested_data(tmp_path):
    results = fl.run(built_in.events(300), full=True, workdir=tmp_path, **QUICK)
    good = [cell for cell in results.cells if cell.lossless and cell.status == "ok"]
    assert (len(results.cells), len(good)) == (30, 28)
    assert all(cell.size_margin == 0 and cell.projection.bytes_read and cell.filter.seconds for cell in good)
    assert not list(tmp_path.iterdir())
    assert fl.load_results(results.save(tmp_path).parent) == results
    assert "web-" not in (tmp_path / "results.json").read_text()


def test_a_failed_cell_stops_no_other():
    options = {"sequencefile": {"key": "absent", "value": "price"}}
    results = fl.run(built_in.trades(100), formats=["seq", "avro"], codecs="none", options=options, **QUICK)
    assert [cell.status for cell in results.cells] == ["failed", "ok"]


def test_ctrl_c_keeps_what_was_measured(monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    monkeypatch.setattr(timing.Timer, "round", interrupt)
    results = fl.run(built_in.trades(100), formats="parquet", codecs="zstd", **QUICK)
    assert results.method.interrupted
    assert results.cells[0].size_bytes
    assert results.cells[0].read is None


@pytest.mark.parametrize("reached", [0, 1])
def test_cells_that_ctrl_c_kept_from_starting_have_not_failed(monkeypatch, tmp_path, reached):
    def interrupt(bench, entries, pilot=stages.pilot_cells):
        pilot(bench, entries[:reached])
        raise KeyboardInterrupt

    monkeypatch.setattr(stages, "pilot_cells", interrupt)
    results = fl.run(built_in.trades(100), formats=["avro", "parquet"], codecs="zstd", **QUICK)
    assert [cell.status for cell in results.cells] == ["ok"] * reached
    assert f"every figure of {2 - reached} of 2 cells: the run was interrupted" in results.skipped
    fl.report(results, tmp_path)
    assert "interrupted" in (tmp_path / "report.md").read_text()


def test_a_changed_or_missing_row_is_noticed(tmp_path):
    table = built_in.trades(100)
    rows = spool(tmp_path / "rows", table.schema, [table])
    assert first_difference(rows, table.to_batches(7)) is None
    assert "99 rows" in first_difference(rows, table.slice(0, 99).to_batches())
    assert "more than" in first_difference(rows, table.to_batches() * 2)
    assert "other values" in first_difference(rows, built_in.trades(100, seed=1).to_batches())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_counted_bytes_agree_with_the_systems(tmp_path):
    table, ask = built_in.trades(30_000), Ask(columns=["price"])
    for cell in plan_cells(prepare(None, {"codecs": "snappy"})[1]):
        write_file(path := tmp_path / f"t{cell.suffix}", cell, table.schema, [table])
        count_reads(path, cell, table.schema, ask)
        before = [meters.process_figure("io", name) for name in ("rchar", "syscr")]
        size, calls = count_reads(path, cell, table.schema, ask)
        after = [meters.process_figure("io", name) for name in ("rchar", "syscr")]
        assert size == pytest.approx(after[0] - before[0], abs=1000)  # reading /proc counts too
        assert calls == pytest.approx(after[1] - before[1], abs=6)


@pytest.mark.parametrize("codec", ["none", "gzip"])
def test_a_small_text_file_is_fetched_once(tmp_path, codec):
    table = built_in.trades(500)
    for cell in plan_cells(prepare(None, {"formats": ["csv", "jsonl"], "codecs": codec})[1]):
        size = write_file(path := tmp_path / f"t{cell.suffix}", cell, table.schema, [table])
        assert size <= count_reads(path, cell, table.schema, Ask())[0] <= size + 64


def test_a_columnar_cell_with_time_for_few_rows_is_not_overstated(monkeypatch):
    def plan(self, entry):
        source = self._source(entry)
        return source.spread(len(source) // 4, 1) if entry.cell.codec == "gzip" else source

    monkeypatch.setattr(sizing.Sizer, "_plan", plan)
    monkeypatch.setattr(Bench, "lanes", 1)
    random = np.random.default_rng(0)
    table = pa.table({"key": random.random(40_000)[random.integers(40_000, size=400_000)]})  # a large dictionary
    cell = fl.run(table, formats="parquet", codecs=["gzip", "zstd"], full=True, **QUICK).cells[0]
    true = fl.write(table, pa.MockOutputStream(), format="parquet", compression="gzip").bytes
    assert (cell.codec, cell.rows_measured) == ("gzip", 100_000)
    assert cell.size_bytes == pytest.approx(true, rel=min(cell.size_margin, 0.02))


def test_long_rows_that_lie_together_are_sized_rightly(monkeypatch):
    def plan(self, entry):
        return self._source(entry).spread(4_000, 1)

    monkeypatch.setattr(sizing.Sizer, "_plan", plan)
    random = np.random.default_rng(0)
    dumps = [random.bytes(20_000).hex() if 8_000 <= row < 8_150 else None for row in range(20_000)]
    table = pa.table({"id": np.arange(20_000), "dump": dumps})
    for cell in fl.run(table, formats=["csv", "parquet"], codecs="zstd", **QUICK).cells:
        true = fl.write(table, pa.MockOutputStream(), format=cell.format, compression="zstd").bytes
        assert cell.rows_measured == 4_000
        assert cell.size_bytes == pytest.approx(true, rel=min(cell.size_margin, 0.05))


def test_a_run_says_when_it_saw_only_some_rows_of_a_text_file(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_SAMPLE_BYTES", 1 << 17)
    monkeypatch.setattr(loading, "ROW_GROUP_BYTES", 1 << 17)
    fl.write(built_in.trades(50_000), path := tmp_path / "t.csv")
    with pytest.warns(fl.Note, match="types were inferred from the sampled rows"):
        assert fl.run(path, formats="avro", codecs="none", **QUICK).dataset.notes


def test_a_stopwatch_reads_both_clocks(monkeypatch):
    monkeypatch.setattr(probes.time, "perf_counter", iter([10.0, 12.5]).__next__)
    monkeypatch.setattr(probes.time, "process_time", iter([1.0, 3.0]).__next__)
    lap = probes.clocked(list)
    monkeypatch.undo()
    assert lap == (2.5, 2.0)


@pytest.mark.parametrize(("name", "cells"), [("standard", 30), ("zstd-levels", 15), ("block-sizes", 10)])
def test_ready_made_experiments(name, cells):
    data, experiment = prepare([ROOT / "experiments" / f"{name}.toml", "mine.csv"], {"full": True})
    assert (data, experiment.seconds, len(plan_cells(experiment))) == (["mine.csv"], None, cells)
    assert replace(experiment, full=False).seconds == 30


def test_a_misspelt_key_gets_a_suggestion(tmp_path):
    (path := tmp_path / "e.toml").write_text('codex = ["zstd"]')
    with pytest.raises(fl.UsageError, match=r"e\.toml: .*did you mean 'codecs'"):
        fl.run(path)


def test_string_views_are_spooled_at_their_true_size(tmp_path):
    table = pa.table({"text": pa.array([f"{n:0100}" for n in range(100_000)], pa.string_view())})
    rows = spool(tmp_path / "rows", table.schema, [table])
    assert rows.row_bytes < 120
    assert first_difference(rows, table.to_batches()) is None
    assert probes.shuffling_ratio(plan_cells(prepare(None, {"formats": "avro", "codecs": "zstd"})[1])[0], rows) > 1
