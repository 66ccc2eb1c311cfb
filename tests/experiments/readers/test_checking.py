import datetime as dt
import time

import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.experiments.readers import check_readers, chosen_libraries, installed, readable
from formatlab.experiments.readers.base import Ask
from formatlab.experiments.readers.judging import Written, attempt
from formatlab.experiments.readers.stored import as_stored
from formatlab.experiments.results import Cell
from formatlab.experiments.workers import Workers
from tests.support import WRITABLE, file_name

KEY, VALUE, TEXT = 'k"; DROP TABLE t; --', "^v.*$", "two words"
PLAIN = pa.table({KEY: ["a", "b", "a"], VALUE: [1, 2, 4], TEXT: ["to be", "or not", "to be so"]})
PAIRS = [(each, name) for each in installed.usual_libraries() for name in WRITABLE if each.reads(name)]


@pytest.fixture(scope="module")
def workers():
    with Workers(formats=(), modules=["pandas", "formatlab.experiments.readers"]) as started:
        yield started


def cell(name, codec="none"):
    return Cell(format=name, codec=codec, suffix=file_name(name, codec).removeprefix("table"), status="ok")


def by_reader(checked):
    return {check.reader: check for check in checked.readers}


@pytest.mark.parametrize(("kind", "name"), PAIRS, ids=[f"{each.name}-{name}" for each, name in PAIRS])
def test_every_call_works_when_nothing_is_hard(kind, name, tmp_path):
    """Otherwise a mistake in our call would be reported as the library's."""
    table = PLAIN.append_column("day", pa.array([dt.date(2024, 3, 1)] * 3).cast(pa.timestamp("s")))
    if (kind.name, name) == ("polars", "csv"):  # it leaves a header's doubled quotes doubled
        table = table.drop_columns([KEY])
    (folder := tmp_path / "it's [1] *").mkdir()
    fl.write(table, path := folder / file_name(name), compression="none")
    library = kind(tmp_path)
    for schema in (None, table.schema):
        ask = Ask(name, (str(path),), schema=schema)
        ask = as_stored(ask, table.schema) if kind.stock else ask
        answer = attempt(library, lambda: library.scan(ask))  # noqa: B023
        assert answer.error is None
        assert Written(table, name).fault(answer.columns) is None


def test_each_reader_is_judged_and_no_value_is_quoted(workers, tmp_path):
    table = pa.table({"zip": ["00501", "02134"], "id": [9007199254740993, None]})
    cells = [
        cell("csv"),
        cell("parquet", "zstd"),
        cell("avro"),
        Cell(format="orc", codec="bzip2", status="unsupported"),
    ]
    (csv, parquet, avro, orc), readers, skipped = check_readers(table, cells, workers, tmp_path, None)
    assert by_reader(csv)["pandas"].reason == "column 'zip': text was taken for another type, which changed it"
    assert by_reader(parquet)["pandas"].reason == "column 'id': a number changed"
    assert by_reader(parquet)["duckdb"].outcome == by_reader(avro)["fastavro"].outcome == "correct"
    assert by_reader(avro)["duckdb"].outcome == "cannot"
    assert [reader.name for reader in readers] == ["pyarrow", "pandas", "duckdb", "fastavro", "polars"]
    assert not any(digits in repr([csv, parquet, avro]) for digits in ("501", "2134", "900719"))
    assert (orc.readers, skipped, list(tmp_path.iterdir())) == ([], [], [])


def test_a_library_error_is_not_quoted(workers, tmp_path):
    table = pa.table({"at": pa.array([86_399_123_456_789], pa.time64("ns"))})
    (checked,), _, _ = check_readers(table, [cell("parquet")], workers, tmp_path, None)
    assert by_reader(checked)["pandas"].reason == "it raised ArrowInvalid"


def test_the_chosen_readers_are_timed_and_agree(workers, tmp_path):
    asked = ["pyarrow", "pandas", "duckdb", "polars", "fastavro", "formatlab"]
    checked, _, skipped = check_readers(PLAIN, [cell("parquet"), cell("avro")], workers, tmp_path, None, asked)
    able = [check for each in checked for check in each.readers if check.outcome != "cannot"]
    assert (len(able), skipped) == (8, [])
    for check in able:
        assert {task: len(runs) for task, runs in check.seconds.items()} == {"read": 3, "group_by": 3, "word_count": 3}
        assert (check.rows, check.answers_agree) == (3, True)


def test_an_answer_that_differs_is_noticed(workers, tmp_path):
    table = pa.table({"code": ["NA", "FR", "NA"], "n": [1, 2, 3]})
    (checked,), _, _ = check_readers(table, [cell("csv")], workers, tmp_path, None, ["pandas", "duckdb"])
    assert [by_reader(checked)[name].answers_agree for name in ("pandas", "duckdb", "polars")] == [False, True, None]


def test_what_the_deadline_cuts_off_is_listed(workers, tmp_path):
    (checked,), _, skipped = check_readers(PLAIN, [cell("parquet")], workers, tmp_path, time.monotonic())
    assert list(by_reader(checked)) == ["fastavro"]
    assert skipped == ["4 of 5 checks of who can read each file: the time ran out"]


def test_duckdb_may_read_wide_json_as_a_map(tmp_path):
    table = pa.table({f"c{number}": [number if number % 2 else str(number), None] for number in range(300)})
    fl.write(table, path := tmp_path / "t.jsonl")
    assert readable(path, table, ["duckdb"])


def test_readable(tmp_path):
    fl.write(PLAIN, path := tmp_path / "t.parquet")
    assert readable(path, PLAIN, ["duckdb", "polars", "fastavro"])
    assert not readable(path, PLAIN.set_column(1, VALUE, pa.array([1, 2, 5])), ["duckdb"])


def test_duckdb_fetches_no_extension(tmp_path):
    library = installed.LIBRARIES["duckdb"](tmp_path)
    settings = (
        "SELECT current_setting('autoinstall_known_extensions') a, current_setting('autoload_known_extensions') b"
    )
    assert library.collect(library.scan(Ask("csv", ()))._replace(sql=settings, parameters={})).to_pylist() == [
        {"a": False, "b": False}
    ]


def test_a_reader_that_is_misspelt_or_missing(monkeypatch):
    with pytest.raises(fl.UsageError, match="did you mean 'duckdb'"):
        chosen_libraries(["dukdb"])
    monkeypatch.setattr(installed, "find_spec", lambda name: None if name == "fastavro" else name)
    assert "fastavro" not in [each.name for each in installed.usual_libraries()]
    with pytest.raises(fl.UsageError, match="not installed; run: pip install fastavro"):
        chosen_libraries(["fastavro"])
