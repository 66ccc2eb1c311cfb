import json

import fastavro
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.cli import main


@pytest.fixture
def evolve(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fl.write(pa.table({"price": pa.array([3], "int32"), "name": ["secret"]}), "old.parquet")
    fl.write(pa.table({"price": [3.5], "name": ["secret"]}), "new.parquet")
    fl.write(pa.table({"price": pa.array([3], "int32"), "ti\x1btle": ["secret"]}), "renamed.parquet")

    def call(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["evolve", *arguments])
        out, err = capsys.readouterr()
        assert max(map(len, out.split("\n"))) <= 80
        assert "secret" not in out
        assert "\x1b" not in out
        return ended.value.code, out + err

    return call


def test_a_silent_reader_fails_the_check_with_an_example_and_a_remedy(evolve):
    status, shown = evolve("old.parquet", "new.parquet", "--readers", "duckdb,pyarrow", "--all")
    assert status == 1
    assert "'price': expected 30.7, got 31\n      remedy: union_by_name = true" in shown
    assert "1 of 8 reads would be silently wrong; 2 would fail." in shown


def test_errors_alone_pass_and_a_likely_rename_is_pointed_out(evolve):
    status, shown = evolve("old.parquet", "renamed.parquet", "--readers", "pyarrow", "--directions", "old")
    assert (status, "--rename" in shown) == (0, True)
    status, shown = evolve("old.parquet", "renamed.parquet", "--readers", "pyarrow", "--rename", "name=ti\x1btle")
    assert (status, "4 of 4 reads" in shown) == (1, True)


def test_a_format_that_no_stock_reader_tried_does_not_look_safe(evolve):
    _, shown = evolve("old.parquet", "new.parquet", "--formats", "sequencefile", "--directions", "old")
    assert "no stock reader tried SequenceFile" in shown


def test_mishaps_get_one_line(evolve, tmp_path):
    (tmp_path / "bad.avsc").write_text("{")
    (tmp_path / "header.csv").write_text("price,name\n")
    assert evolve("old.parquet", "old.parquet")[0] == 0
    assert evolve("old.parquet", "new.parquet", "--readers", "panda") == (
        2,
        "formatlab: unknown reader 'panda'; did you mean 'pandas'?\n",
    )
    for name, cause in (
        ("gone.parquet", "no such file"),
        ("gone.avsc", "no such file"),
        ("bad.avsc", "no Avro schema"),
        ("header.csv", "holds no values"),
    ):
        status, shown = evolve("old.parquet", name)
        assert (status, shown.count("\n"), name in shown, cause in shown) == (1, 1, True, True)


@pytest.mark.parametrize(("in_map", "path"), [(False, "suit"), (True, "suit.value")])
def test_changed_enum_symbols_do_not_pass_for_no_change(evolve, tmp_path, in_map, path):
    def schema(*symbols):
        enum = {"type": "enum", "name": "Suit", "symbols": list(symbols)}
        kind = {"type": "map", "values": enum} if in_map else enum
        return {"type": "record", "name": "Card", "fields": [{"name": "suit", "type": ["null", kind]}]}

    with (tmp_path / "old.avro").open("wb") as file:
        fastavro.writer(file, schema("CLUBS", "HEARTS"), [{"suit": None}])
    (tmp_path / "new.avsc").write_text(json.dumps(schema("CLUBS", "SPADES")))
    assert f"the enum in '{path}' changes its symbols (HEARTS, SPADES)" in " ".join(
        evolve("old.avro", "new.avsc")[1].split()
    )
    assert "enum" not in evolve("new.avsc", "new.avsc")[1]
